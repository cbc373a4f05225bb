"""The scikit-learn estimators, and the table that lists them."""
