"""Training and predicting with any reader, and the folder in which a trained model is kept."""
