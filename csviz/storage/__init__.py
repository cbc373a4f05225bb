"""Model and experiment files: their container, their content, their older versions, and the guard on every output."""
