"""Reading and writing cost tables.

`formats` reads a file's rows, `grid` finds the table among them, `cells` parses one cost, and `files` makes the sheet.
"""
