"""The largest inputs that csviz accepts. Anything larger is refused before any slow work."""

from csviz.runtime.checks import MAX_CELLS as MAX_CELLS
from csviz.runtime.checks import MAX_COST as MAX_COST
from csviz.runtime.checks import MAX_FORMULA_LENGTH as MAX_FORMULA_LENGTH

MAX_ROWS = 5_000_000
MAX_COLUMNS = 10_000
MAX_CLASSES = 100
MAX_ACTIONS = 120  # the classes and the extra actions together
MAX_FILE_BYTES = 2 * 1024**3
MAX_RANGES = 400  # cells of a cost table that are ranges
MAX_ASSUMPTIONS = 30
MAX_RANGED_ASSUMPTIONS = 6  # every combination of their ends is tried
MAX_RANGES_WITH_ASSUMPTIONS = 10  # assumptions and cells together, once an assumption is a range
MAX_FORMULA_DEPTH = 20  # nested brackets
MAX_SEED = 2**32 - 1  # the largest that scikit-learn takes
