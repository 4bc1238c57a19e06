"""Any extractive question-answering checkpoint, with no training."""
