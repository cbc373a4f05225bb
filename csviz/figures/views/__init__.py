"""A view is a function that turns a `Scene` into a `Figure`. `catalog` lists them all by name."""
