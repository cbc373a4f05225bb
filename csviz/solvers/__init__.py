"""The numerical methods, which take arrays and return arrays.

- `zero_sum` solves many small zero-sum games at once.
- `adversarial` solves the convex program that trains the adversarial classifier.
- `mixtures` fits Gaussian mixtures, and trains them on costs.

Each module beside those is one self-contained method.
"""
