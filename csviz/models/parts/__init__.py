"""Fitting the parts that several models share. The parts themselves are in `csviz.runtime`."""
