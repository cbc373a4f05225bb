"""Files and the clipboard, in and out of the window."""
