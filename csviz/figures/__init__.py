"""Plain descriptions of plots, and drawing them to files."""
