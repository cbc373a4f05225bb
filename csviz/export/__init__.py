"""The ways in which results leave: tables, scored rows, Python, commands and the report."""
