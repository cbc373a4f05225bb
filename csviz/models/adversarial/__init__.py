"""The adversarial cost-sensitive classifier, which decides by a zero-sum game at every point.

`entry` lists it, `fitting` trains it on the `features` that `tuning` may choose, and `model` is the result.
"""
