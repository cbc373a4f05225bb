"""The numerical methods of training, which take arrays and return arrays.

`adversarial` solves the convex program that trains the adversarial classifier. `mixtures` fits Gaussian mixtures, and
trains them on costs. Each module beside those is one self-contained method. What a fitted model also needs to predict,
such as the game solvers, is in `csviz.runtime`.
"""
