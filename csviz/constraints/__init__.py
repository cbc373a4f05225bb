"""Finding the costs to act on. Whatever is asked for, the answer is a plain model whose costs carry surcharges."""
