"""Readers on torch. Each reader's own module imports none of it, so that listing them stays quick."""
