"""From state to frames, off the GUI thread."""
