"""A Gaussian mixture for each class. `entry` lists it, `fitting` trains it, and `model` is the result."""
