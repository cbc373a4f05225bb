"""Drawing figures to files with matplotlib."""
