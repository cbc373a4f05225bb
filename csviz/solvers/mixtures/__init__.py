"""Training Gaussian mixture classifiers.

`gaussians` evaluates a mixture, `em` fits one by maximum likelihood, and `descent` moves it to lower the training
cost. With few rows, `distillation` does that with the help of a richer `teacher`.
"""
