"""Training Gaussian mixture classifiers.

`em` fits a mixture by maximum likelihood, and `descent` moves it to lower the training cost. With few rows,
`distillation` does that with the help of a richer `teacher`. `csviz.runtime.gaussians` evaluates a mixture.
"""
