"""Cost tables in files and pastes."""
