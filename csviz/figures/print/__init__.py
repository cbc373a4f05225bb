"""These modules draw figures with matplotlib. Only `artists`, `page` and `on_axes` import it."""
