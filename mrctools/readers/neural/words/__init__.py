"""What the readers that work on words, with no pretrained encoder, have in common."""
