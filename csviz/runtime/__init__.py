"""Everything that applies a fitted model to new rows, in numpy and the standard library alone.

csviz runs these modules, and an exported Python file is the parts of them that its model needs, joined end to end. So:

- They must run on Python 3.10, and import nothing else from csviz.
- They import from one another only by `from ... import name`, at the top of the file and without `as`.
- They call a method by its name as an attribute, never through `getattr`.
- No two of them define the same top-level name, even a private one.

The fields of the dataclasses here are the keys of model files, and cannot be renamed. A `check` method is called when
its dataclass is read from a file. The code that fits these classes is in `csviz.models` and `csviz.data`.
"""
