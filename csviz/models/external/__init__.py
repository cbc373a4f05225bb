"""Models that rest on another system's work: its `scores`, or a `wrapped` scikit-learn classifier.

Both are calibrated by `curves`. `on_table` and `trained_columns` give a classifier its columns in the form it expects.
"""
