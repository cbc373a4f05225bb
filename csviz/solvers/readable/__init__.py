"""The searches for a small tree and for an additive model, both on rows whose columns have been binned."""
