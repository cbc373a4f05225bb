"""The rules: all that each kind of fitted model decides by.

A rule is a frozen dataclass with two methods. `evaluate` does the work that needs no costs, such as estimating class
probabilities, and `decide` turns its result and the costs into a `Response`.
"""
