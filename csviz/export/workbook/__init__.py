"""A model as a workbook, whose formulas decide the rows that are pasted into it."""
