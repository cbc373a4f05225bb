"""An experiment as a value, and the stages that lead to its result."""
