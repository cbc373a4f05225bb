"""The blend: unlike learners, each judged on held-out rows, pooled into calibrated class probabilities."""
