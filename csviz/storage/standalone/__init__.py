"""The code that is copied into an exported Python file. It may use only numpy and the standard library."""
