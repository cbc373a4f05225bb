"""scikit-learn's interface to the models: thin adapters over the fit functions of `csviz.models`."""
