"""From the cells of new rows to the numbers that a rule takes. Start at `new_rows`, and then `encoding`."""
