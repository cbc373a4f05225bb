"""The cost-trained Gaussian mixture, and all that is its alone."""
