"""The papers' experiments, and the report."""
