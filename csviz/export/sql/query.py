"""Writing a model as one SELECT, which adds the column `decision` to the columns of a table."""

import re
import textwrap

from sqlglot import Dialect, Dialects, exp

from csviz import __version__
from csviz.common.errors import InputError
from csviz.common.files import PathLike, write_text
from csviz.common.text import joined, shortened
from csviz.experiment.table_model import TableModel
from csviz.export.expressions.decision import RowModel
from csviz.export.sql.cells import SqlCells
from csviz.export.sql.stages import Stages

DEFAULT_TABLE = "new_rows"
TESTED_DIALECTS = ("sqlite", "duckdb", "postgres")

_NOT_DATABASES = {"", "dax", "prql", "tableau"}
_ALIASES = {"postgresql": "postgres", "sqlserver": "tsql", "mssql": "tsql", "mariadb": "mysql"}

# People's own text never goes into a comment.
_HEADER = """\
A cost-sensitive classifier ({title}), exported by csviz {version}. The query gives every column of the table, and \
"decision", which is NULL for a row that cannot be decided. {remarks} The stages csviz_read_* read the cells: \
a state is 0 for a number or a date, 1 for a blank and 2 for a cell that cannot be read, and a category is -2 for a \
blank and -1 for a new one. Some literals there are a tab, a no-break space or a zero-width space. \
The stages csviz_rule_* decide."""


def export_sql(model: TableModel, path: PathLike, dialect: str | None = None, table: str | None = None) -> list[str]:
    """Write a model as a query on `table`, and return notes on using it."""
    dialect = _checked_dialect(dialect)
    source = _table(DEFAULT_TABLE if table is None else table, dialect)
    is_tested = dialect in (None, *TESTED_DIALECTS)
    cells = SqlCells(model.reader, may_be_sqlite=dialect in (None, "sqlite"), can_tell_text=is_tested)
    query = Stages(RowModel.of(model, cells), dialect).text(source)

    notes = _notes(model, dialect)
    engines = "It runs on SQLite, DuckDB and PostgreSQL." if dialect is None else f"It is written for {dialect}."
    header = _HEADER.format(title=model.kind.title.lower(), version=__version__, remarks=" ".join([engines, *notes]))
    comment = textwrap.fill(header, 120, initial_indent="-- ", subsequent_indent="-- ")
    write_text(path, f"{comment}\n{query}\n")
    return notes


def _notes(model: TableModel, dialect: str | None) -> list[str]:
    """Return what a person should know before running the query. None of it is their own text."""
    notes = []
    if dialect not in (None, *TESTED_DIALECTS):
        notes.append(f"The dialect {dialect} is untested: compare its decisions with those of csviz predict.")
        if any(feature.is_number and model.reader.decimal_of(feature.name) == "," for feature in model.inputs):
            notes.append("It takes the point in a plain 1.250 for a decimal point, so store numbers as numbers.")
    if any(feature.is_date for feature in model.inputs):
        notes.append("Store dates as dates, or as text such as 2024-03-31 or 31/3/2024.")
    return notes


def _checked_dialect(name: str | None) -> str | None:
    """Return sqlglot's name for a dialect, or raise `InputError`."""
    if name is None:
        return None
    known = sorted({dialect.value for dialect in Dialects} - _NOT_DATABASES)
    dialect = _ALIASES.get(name.lower(), name.lower())
    if dialect not in known:
        raise InputError(f"There is no SQL dialect {shortened(name, 40)!r}. The dialects are {joined(known)}.")
    return dialect


def _table(name: str, dialect: str | None) -> exp.Table:
    """Return a table by its name. Points part a schema from it, and anything but plain or quoted parts is one name."""
    if not name.strip() or "\0" in name:
        raise InputError("The table needs a name.")
    part = r'(?:[A-Za-z_][A-Za-z0-9_]*|"[^"]+")'
    if not re.fullmatch(rf"{part}(?:\.{part}){{0,2}}", name):
        return exp.Table(this=exp.to_identifier(name, quoted=True))
    keywords = Dialect.get_or_raise("duckdb").generator_class.RESERVED_KEYWORDS  # much the same as PostgreSQL's
    identifiers = []
    for text in re.findall(part, name):
        # A plain name is left for the engine to fold, unless it could be a keyword such as "order".
        may_be_keyword = text.lower() in keywords or (text.islower() and dialect in (None, *TESTED_DIALECTS))
        is_quoted = text.startswith('"') or may_be_keyword
        identifiers.append(exp.to_identifier(text.strip('"'), quoted=is_quoted))
    return exp.Table(**dict(zip(["this", "db", "catalog"], reversed(identifiers), strict=False)))
