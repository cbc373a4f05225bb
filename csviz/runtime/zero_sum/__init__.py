"""Solvers for many small zero-sum games at once. Start at `games`, which chooses among the others."""
