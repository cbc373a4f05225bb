"""Deciding every row of a file with a trained model, a block of rows at a time.

`score_file` is the entry point. It reads and decides blocks (`deciding`, with `column_matching` and `column_checks`),
applies any capacities (`capacity`), writes the rows with new columns (`added_columns`, `writers`), and sums them up
(`summary`, `drift`, `plans`, and in words `sentences`).
"""
