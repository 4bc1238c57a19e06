"""Readers: the contract that each fulfils, what they share, and one folder for each that is built in."""
