"""The two models that a person can read and apply by hand: the scorecard and the small tree.

Labels are too noisy to grow a small rule on, so both are distilled from the blend.

| file | job |
| --- | --- |
| `teaching` | real and synthetic rows, labelled with the blend's probabilities |
| `binning` | cutting each column at round numbers, and merging those bins into a rule's bands |
| `scorecard`, `tree` | the fit functions, which call the searches in `csviz.solvers.readable` |
| `wording` | a rule as text |
| `model`, `entry` | the fitted models, and their entries in the catalog |
"""
