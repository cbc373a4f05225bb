"""File formats. Each turns a file into a `Table` of cells; what the cells mean is decided elsewhere."""
