"""Sentences and words, for Chinese and English."""
