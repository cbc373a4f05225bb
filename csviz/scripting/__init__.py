"""An experiment as a command or a script states it."""
