"""An experiment as a value, running it, and the sweeps and comparisons built on runs."""
