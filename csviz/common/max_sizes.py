"""The most that csviz takes. Input past a limit is refused before any slow work."""

MAX_ROWS = 5_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 200_000_000
MAX_CLASSES = 100
MAX_ACTIONS = 120
MAX_FILE_BYTES = 2 * 1024**3
MAX_RANGES = 400  # among the costs
MAX_FORMULA_LENGTH = 1000  # characters
MAX_FORMULA_DEPTH = 20  # brackets within brackets
MAX_COST = 1e100  # in size; sums of squares of larger costs overflow
