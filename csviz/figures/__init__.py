"""This package describes plots as plain values, and draws them to files."""
