"""Logistic regression on word overlap."""
