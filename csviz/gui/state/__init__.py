"""What the window holds: the experiment, its history, and the person's preferences."""
