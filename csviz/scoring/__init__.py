"""Deciding every row of a file with a trained model, a batch at a time."""
