"""Predictions: the layouts that we know, one a module, and reading any other by dotted paths."""
