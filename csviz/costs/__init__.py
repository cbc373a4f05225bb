"""Costs, and what a set of decisions costs.

`matrix.CostMatrix` is what estimators take. `sheet.CostSheet` is the table that a person edits, whose cells may be
ranges or depend on the data. `outcome.Outcome` prices decisions. Every table here is indexed `[action, actual]`.
"""
