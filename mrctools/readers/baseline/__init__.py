"""The official CAIL2020 baseline."""
