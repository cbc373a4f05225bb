"""A model as expressions over one row, which the SQL, workbook and ONNX writers each put into their own language.

    cells  ->  columns.py  ->  rules.py  ->  probabilities  ->  decision.py, with costs.py  ->  the action

`nodes.py` defines the expressions. Each writer supplies `columns.Cells`, which says how its format reads a cell.
"""
