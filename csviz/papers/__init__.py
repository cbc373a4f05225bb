"""Reruns the experiments of the two papers that csviz implements, for `csviz reproduce`."""
