"""What the readers on torch share. reader.py and settings.py import no torch, so that listing is quick."""
