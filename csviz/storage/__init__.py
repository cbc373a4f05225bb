"""Model and experiment files, and the other ways in which results leave the app."""
