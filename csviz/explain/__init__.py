"""Explanations of a fitted model. They only call the model, so they work for every kind of model.

- `importance`: which columns matter, by permutation importance measured in cost.
- `breakdown`: the cost, error rate and actions within each group of a column's values.
- `reliability`: calibration curves, decision thresholds, and what recalibration would save.
- `reasons`: the columns that most support each row's decision.
- `row_explanation`: one row's decision, probabilities, costs and reasons, in sentences.
- `row_listing`: the rows of a result as a table that can be searched and sorted.
"""
