"""The examples that the window opens ready."""
