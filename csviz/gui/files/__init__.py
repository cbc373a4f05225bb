"""Moves files and clipboard text into and out of the window, in the background."""
