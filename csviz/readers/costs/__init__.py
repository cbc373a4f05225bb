"""Reading and writing cost tables: `cells` parses one cost, `grid` finds the table, and `files` joins the two."""
