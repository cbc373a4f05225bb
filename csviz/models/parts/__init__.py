"""The pieces that fitted models are built from. Each evaluates, stores and exports itself."""
