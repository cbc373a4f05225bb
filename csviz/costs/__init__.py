"""Cost matrices, their normal form, and what a set of decisions costs."""
