"""Writing a model as one SELECT, which adds the column `decision` to the columns of a table.

The steps of the model are grouped into stages, each a named subquery that adds columns to the stage before. Plain SQL
cannot select all of a table's columns but a few, so by default the stages work on one row, in a subquery that gives
only its decision. For an engine that has `* EXCEPT`, they work on the whole table, which is quicker.
"""

import re
import textwrap
from collections.abc import Sequence

from sqlglot import Dialects, ErrorLevel, exp, parse_one
from sqlglot.errors import SqlglotError

from csviz import __version__
from csviz.common.errors import InputError
from csviz.common.files import PathLike, write_text
from csviz.common.text import joined, shortened
from csviz.experiment.table_model import TableModel
from csviz.export.expressions.decision import RowModel
from csviz.export.expressions.nodes import Expression, apply, steps_of
from csviz.export.names import UniqueNames
from csviz.export.sql.cells import SqlCells
from csviz.export.sql.syntax import REPEATS_OPERANDS, Node, Syntax, word_list
from csviz.runtime.reading.cells import MISSING_IN_NUMBERS, MISSING_IN_TEXT

DEFAULT_TABLE = "new_rows"
TESTED_DIALECTS = ("sqlite", "duckdb", "postgres")

_DIALECTS_WITH_EXCEPT = {"bigquery", "clickhouse", "databricks", "duckdb", "snowflake"}
_NOT_DATABASES = {"", "dax", "prql", "tableau"}
_ALIASES = {"postgresql": "postgres", "sqlserver": "tsql", "mssql": "tsql", "mariadb": "mysql"}
_MAX_STEPS = 1600  # PostgreSQL's largest number of columns
_MAX_NAME_LENGTH = 28  # with a number to keep it unique, this fits the shortest limit, which is Oracle's
_ROW = "scored"  # the table's name within the query

# People's own text never goes into a comment.
_HEADER = """\
A cost-sensitive classifier ({title}), exported by csviz {version}. The query gives every column of the table, and \
"decision", which is NULL for a row that cannot be decided. {remarks} The first stages read the cells: a state is 0 \
for a number or a date, 1 for a blank and 2 for a cell that cannot be read, and a category is -2 for a blank and -1 \
for a new one. The last stages are the rule."""


def export_sql(model: TableModel, path: PathLike, dialect: str | None = None, table: str | None = None) -> list[str]:
    """Write a model as a query on `table`, and return notes on using it."""
    dialect = _checked_dialect(dialect)
    notes = _notes(model, dialect)
    engines = "It runs on SQLite, DuckDB and PostgreSQL." if dialect is None else f"It is written for {dialect}."
    header = _HEADER.format(title=model.kind.title.lower(), version=__version__, remarks=" ".join([engines, *notes]))
    comment = textwrap.fill(header, 120, initial_indent="-- ", subsequent_indent="-- ")
    write_text(path, f"{comment}\n{_query_text(model, dialect, DEFAULT_TABLE if table is None else table)}\n")
    return notes


def _query_text(model: TableModel, dialect: str | None, table: str) -> str:
    """Return the query. It has no semicolon, so that it can be part of another."""
    source = _table(table, dialect)
    row_model = RowModel.of(model, SqlCells(model.reader, may_be_sqlite=dialect in (None, "sqlite")))
    decision = apply("ONLY IF", ~row_model.is_undecided, row_model.action())
    return _text(_Stages(decision, dialect, model).query(source), dialect, pretty=True)


def _notes(model: TableModel, dialect: str | None) -> list[str]:
    """Return what a person should know before running the query. None of it is their own text."""
    notes = []
    if dialect not in (None, *TESTED_DIALECTS):
        notes.append(f"The dialect {dialect} is untested: compare its decisions with those of csviz predict.")
    if any(feature.is_number and model.reader.decimal_of(feature.name) == "," for feature in model.inputs):
        notes.append("The query takes the point in a plain 1.250 for a decimal point, so store numbers as numbers.")
    if any(feature.is_date for feature in model.inputs):
        notes.append("Store dates as dates, or as text in the form 2024-03-31.")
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


class _Stages:
    """The steps that lead to a decision, grouped so that each uses only those of earlier stages."""

    def __init__(self, decision: Expression, dialect: str | None, model: TableModel) -> None:
        self._decision = decision
        self._dialect = dialect
        self._is_by_row = dialect not in _DIALECTS_WITH_EXCEPT
        steps = steps_of([decision], REPEATS_OPERANDS)
        if len(steps) > _MAX_STEPS:
            raise InputError(
                f"This model needs {len(steps):,} working columns in SQL, and a database allows about {_MAX_STEPS:,}. "
                "Train it on fewer columns, or export it as ONNX (.onnx) or Python (.py)."
            )

        unique = UniqueNames(taken=[feature.name for feature in model.inputs])
        prefix = "" if self._is_by_row else "csviz_"  # there the steps stand beside the table's own columns
        self._names: dict[object, str] = {}
        for step in steps:
            words = re.findall(r"[a-z0-9]+", step.label.lower())
            self._names[step] = unique.add(prefix + ("_".join(words)[-_MAX_NAME_LENGTH:] or "step"))
        self._stages = _grouped_by_depth(steps)

        if not self._stages:
            self._stages.append([])
        for label, blanks in [("blank_numbers", MISSING_IN_NUMBERS), ("blank_texts", MISSING_IN_TEXT)]:
            listing = word_list(sorted(blanks))
            self._names[listing] = self._names[tuple(sorted(blanks))] = unique.add(prefix + label)
            self._stages[0].append(listing)
        self._syntax = Syntax(self._names, _ROW if self._is_by_row else None, is_portable=dialect is None)

    def query(self, source: exp.Table) -> exp.Select:
        """Return the whole query on a table."""
        decision = self._syntax.reference(self._decision)
        stage_names = [f"csviz_stage_{number + 1}" for number in range(len(self._stages))]
        if not self._is_by_row:
            working = [exp.column(self._names[step], quoted=True) for stage in self._stages for step in stage]
            result = exp.select(exp.Star(except_=working), _named(decision, "decision"))
            return self._with_stages(result.from_(stage_names[-1], copy=False), stage_names, source)

        of_one_row = exp.select(decision).from_(stage_names[-1], copy=False)
        of_one_row = self._with_stages(of_one_row, stage_names, None)
        every_column = exp.Column(this=exp.Star(), table=exp.to_identifier(_ROW, quoted=True))
        query = exp.select(every_column, _named(exp.Subquery(this=of_one_row), "decision"))
        query = query.from_(exp.alias_(source, _ROW, table=True, quoted=True), copy=False)
        if self._dialect is None:  # DuckDB would otherwise reorder the rows
            query = query.order_by(parse_one("ROW_NUMBER() OVER ()"), copy=False)
        return query

    def _with_stages(self, query: exp.Select, stage_names: Sequence[str], source: exp.Table | None) -> exp.Select:
        """Put the stages before a query. The first reads `source`, or without one the row of an outer query."""
        earlier: Node = source
        for name, steps in zip(stage_names, self._stages, strict=True):
            columns = [_named(self._laid_out(step), self._names[step]) for step in steps]
            if earlier is None:
                stage = exp.select(*columns)
            else:
                stage = exp.select(exp.Star(), *columns).from_(earlier, copy=False)
            if self._is_by_row:  # a limit keeps the engine from copying each step into every place that uses it
                stage = stage.limit(1, copy=False)
            query = query.with_(name, as_=stage, copy=False)
            earlier = name
        return query

    def _laid_out(self, step: Expression) -> Node:
        """Return a step's definition, on one line unless it is a table that people may want to read."""
        definition = self._syntax.definition(step)
        if step.operation in ("lookup", "count", "match"):
            return definition
        line = _text(definition, self._dialect)
        return definition if "\n" in line else exp.Var(this=line)


def _grouped_by_depth(steps: Sequence[Expression]) -> list[list[Expression]]:
    """Return the steps in groups, each step in the first group that follows all the steps that it uses."""
    depths: dict[Expression, int] = {}

    def first_free_depth(expression: Expression) -> int:
        """Return the first depth at which all that an expression uses is known."""
        parts = expression.operands
        return max((depths[part] + 1 if part in depths else first_free_depth(part) for part in parts), default=0)

    groups: list[list[Expression]] = []
    for step in steps:
        depths[step] = first_free_depth(step)
        if depths[step] == len(groups):
            groups.append([])
        groups[depths[step]].append(step)
    return groups


def _named(value: Node, name: str) -> Node:
    """Return a value with a quoted alias."""
    return exp.Alias(this=value, alias=exp.to_identifier(name, quoted=True))


def _table(name: str, dialect: str | None) -> exp.Table:
    """Return a table by its name. Points part a schema from it, and anything but plain or quoted parts is one name."""
    if not name.strip() or "\0" in name:
        raise InputError("The table needs a name.")
    part = r'(?:[A-Za-z_][A-Za-z0-9_]*|"[^"]+")'
    if not re.fullmatch(rf"{part}(?:\.{part}){{0,2}}", name):
        return exp.Table(this=exp.to_identifier(name, quoted=True))
    identifiers = []
    for text in re.findall(part, name):
        # A plain name is left for the engine to fold, unless it could be a keyword such as "order".
        is_quoted = text.startswith('"') or (text.islower() and dialect in (None, *TESTED_DIALECTS))
        identifiers.append(exp.to_identifier(text.strip('"'), quoted=is_quoted))
    return exp.Table(**dict(zip(["this", "db", "catalog"], reversed(identifiers), strict=False)))


def _text(node: Node, dialect: str | None, pretty: bool = False) -> str:
    """Return a syntax tree as text, or raise `InputError` if the dialect cannot say it."""
    try:
        return node.sql(dialect or "sqlite", pretty=pretty, max_text_width=100, unsupported_level=ErrorLevel.RAISE)
    except SqlglotError as error:
        raise InputError(f"This model cannot be written in the dialect {dialect}: {error}") from error
