"""The largest inputs that csviz accepts. Anything larger is refused before any slow work."""

MAX_ROWS = 5_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 200_000_000  # rows × columns
MAX_CLASSES = 100
MAX_ACTIONS = 120  # the classes and the extra actions together
MAX_FILE_BYTES = 2 * 1024**3
MAX_RANGES = 400  # cells of a cost table that are ranges
MAX_FORMULA_LENGTH = 1000  # characters
MAX_FORMULA_DEPTH = 20  # nested brackets
MAX_COST = 1e100  # in magnitude; sums of squares of larger costs overflow
