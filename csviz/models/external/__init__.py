"""Models that a person brings: columns of another system's scores, or an estimator of their own."""
