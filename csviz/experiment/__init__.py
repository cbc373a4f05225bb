"""An experiment as an immutable value, and the pipeline that leads to its result.

Start at `run.run`. It takes an `Experiment`, has `Stages` split, encode and fit, and returns a `Result`.
"""
