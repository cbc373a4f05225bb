"""A map shows a model's output across a plane through the feature space. These modules compute the parts of one."""
