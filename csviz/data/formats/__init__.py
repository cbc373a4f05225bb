"""File formats. Each turns a document into a `Table` of cells; what the cells mean is decided elsewhere."""
