"""Lessons: steps that each set up a state of the window, with words that are true of what it shows."""
