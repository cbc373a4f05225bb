"""Why a model decides as it does, and where that goes wrong. All of it works on any model, by asking it."""
