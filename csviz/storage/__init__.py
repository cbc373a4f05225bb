"""Model and experiment files, and their versions."""
