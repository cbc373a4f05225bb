"""Drawing figures on screen."""
