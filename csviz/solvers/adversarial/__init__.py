"""Solvers for the convex program that trains the adversarial classifier.

`program` states the problem, and `training` chooses a solver and runs it. docs/methods.md compares the solvers.
"""
