"""Readers: the contract that a plugin fulfils, and training and prediction with any of them."""
