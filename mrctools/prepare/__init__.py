"""What is done to data before a reader sees it."""
