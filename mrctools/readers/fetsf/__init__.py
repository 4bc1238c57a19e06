"""FETSF-MRC, the default reader."""
