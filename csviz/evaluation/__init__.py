"""Judging a result: against baselines, against other models, and by checks on its data and its fit.

- `baselines`: reference models on the same rows, such as the cost-blind model and the Bayes rule.
- `current_decisions`: the decisions that the data records, priced as a baseline.
- `savings`: what a result saves against each baseline, in numbers and in sentences.
- `sweep`: how the outcome changes as one cost does.
- `compare_models` runs several models on the same splits, through `parallel`; `comparison_results` ranks the `trials`.
- `game_bound`: the adversarial model's bound on its own cost (Theorem 4).
- `checks`: whether a result's figures can be trusted (held-out rows, duplicates, label leakage...).
- `diagnostics`: all that the user is told about a result, as the `Note` values of `note`.
- `blend_suggestion`: whether the blend would be clearly cheaper than the chosen model.
- `summarise_training`: the training summary that is saved with a model, to detect drift.
"""
