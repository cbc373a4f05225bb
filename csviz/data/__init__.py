"""Labelled rows as a value: generating, editing, encoding and splitting them."""
