"""Laying the steps of a model out as one SELECT.

The steps are grouped into stages, each a named subquery that adds columns to the stage before: first those that read
the cells, and then those of the rule. Plain SQL cannot select all of a table's columns but a few, so by default the
stages work on one row, in a subquery that gives only its decision. For an engine that has `* EXCEPT`, they work on the
whole table, since most of those engines restrict what a subquery may do with an outer row.
"""

import re
from collections.abc import Iterator, Sequence

from sqlglot import ErrorLevel, exp, parse_one
from sqlglot.errors import SqlglotError

from csviz.common.errors import InputError
from csviz.export.expressions.decision import RowModel
from csviz.export.expressions.nodes import Expression, apply, name_of, steps_of
from csviz.export.names import UniqueNames
from csviz.export.sql.syntax import REPEATS_OPERANDS, Node, Syntax, word_list
from csviz.runtime.reading.cells import MISSING_IN_NUMBERS, MISSING_IN_TEXT

_DIALECTS_WITH_EXCEPT = {"bigquery", "clickhouse", "databricks", "duckdb", "snowflake"}
_MAX_COLUMNS = 1600  # in one stage; PostgreSQL allows few more
_MAX_NAME_LENGTH = 50  # with a prefix and a number, this is within PostgreSQL's limit
_MAX_TABLE_LINE = 200
_ROW = "scored"  # the table's name within the query


class Stages:
    """The steps that lead to a decision, grouped so that each uses only those of earlier stages."""

    def __init__(self, model: RowModel, dialect: str | None) -> None:
        self._dialect = dialect
        self._is_by_row = dialect not in _DIALECTS_WITH_EXCEPT
        self._decision = apply("ONLY IF", ~model.is_undecided, model.action())
        steps = list(filter(_needs_column, steps_of([self._decision], REPEATS_OPERANDS)))

        unique = UniqueNames(taken=model.columns)
        prefix = "" if self._is_by_row else "csviz_"  # there the steps stand beside the table's own columns
        self._names: dict[object, str] = {}
        for step in steps:
            words = re.findall(r"[a-z0-9]+", name_of(step).lower())
            self._names[step] = unique.add(prefix + "_".join(words)[-_MAX_NAME_LENGTH:])
        self._word_lists = []
        for label, blanks in [("blank_numbers", MISSING_IN_NUMBERS), ("blank_texts", MISSING_IN_TEXT)]:
            self._word_lists.append(word_list(sorted(blanks)))
            self._names[self._word_lists[-1]] = self._names[tuple(sorted(blanks))] = unique.add(prefix + label)
        self._syntax = Syntax(self._names, _ROW if self._is_by_row else None, is_portable=dialect is None)

        reading = _parts_of([result for column in model.columns.values() for result in column.results])
        reading_groups = self._grouped([step for step in steps if step in reading]) or [[]]
        reading_groups[0] += self._word_lists
        rule_groups = self._grouped([step for step in steps if step not in reading])
        self._stages = {f"csviz_read_{number}": group for number, group in enumerate(reading_groups, start=1)}
        self._stages |= {f"csviz_rule_{number}": group for number, group in enumerate(rule_groups, start=1)}

    def text(self, source: exp.Table) -> str:
        """Return the whole query on a table. It has no semicolon, so that it can be part of another."""
        decision = self._syntax.reference(self._decision)
        if not self._is_by_row:
            working = [self._syntax.reference(step) for group in self._stages.values() for step in group]
            query = exp.select(exp.Star(except_=working), _named(decision, "decision"))
            return self._written(self._after_stages(query, source), pretty=True)

        of_one_row = self._after_stages(exp.select(decision), None)
        every_column = exp.Column(this=exp.Star(), table=exp.to_identifier(_ROW, quoted=True))
        query = exp.select(every_column, _named(exp.Subquery(this=of_one_row), "decision"))
        query = query.from_(exp.alias_(source, _ROW, table=True, quoted=True), copy=False)
        if self._dialect is None:  # DuckDB would otherwise reorder the rows
            query = query.order_by(parse_one("ROW_NUMBER() OVER ()"), copy=False)
        return self._written(query, pretty=True)

    def _after_stages(self, query: exp.Select, source: exp.Table | None) -> exp.Select:
        """Make a query read from the stages. The first reads `source`, or without one the row of an outer query."""
        earlier: Node = source
        for (name, group), carried in zip(self._stages.items(), self._carried(), strict=True):
            columns = [_named(self._laid_out(step), self._names[step]) for step in group]
            stage = (
                exp.select(*columns) if earlier is None else exp.select(*carried, *columns).from_(earlier, copy=False)
            )
            if self._is_by_row:  # a limit keeps the engine from copying each step into every place that uses it
                stage = stage.limit(1, copy=False)
            query = query.with_(name, as_=stage, copy=False)
            earlier = name
        return query.from_(earlier, copy=False)

    def _carried(self) -> Iterator[list[Node]]:
        """Yield what each stage takes over: everything or, if that is too many columns, only what is still needed."""
        groups = list(self._stages.values())
        if not self._is_by_row or sum(map(len, groups)) <= _MAX_COLUMNS:
            yield from ([exp.Star()] for _ in groups)
            return
        for index, group in enumerate(groups):
            later = [self._decision, *(step for later_group in groups[index + 1 :] for step in later_group)]
            needed = {used for step in later for used in self._steps_used(step)} | set(self._word_lists)
            carried = [step for earlier_group in groups[:index] for step in earlier_group if step in needed]
            if len(carried) + len(group) > _MAX_COLUMNS:
                raise InputError(
                    f"This model needs more than {_MAX_COLUMNS:,} working columns, which is more than a database "
                    "allows. Train it on fewer columns, or export it as ONNX (.onnx) or Python (.py)."
                )
            yield [self._syntax.reference(step) for step in carried]

    def _steps_used(self, expression: Expression) -> Iterator[Expression]:
        """Yield the steps that an expression's definition may refer to."""
        for part in expression.operands:
            if part in self._names:
                yield part
            else:
                yield from self._steps_used(part)

    def _grouped(self, steps: Sequence[Expression]) -> list[list[Expression]]:
        """Return some steps in groups, each in the first group that follows those of them which it uses."""
        depths: dict[Expression, int] = {}
        groups: list[list[Expression]] = []
        for step in steps:
            depths[step] = 1 + max((depths.get(used, -1) for used in self._steps_used(step)), default=-1)
            if depths[step] == len(groups):
                groups.append([])
            groups[depths[step]].append(step)
        return groups

    def _laid_out(self, step: Expression) -> Node:
        """Return a step's definition, which goes on one line unless it is a long table."""
        definition = self._syntax.definition(step)
        line = self._written(definition)
        is_long_table = step.operation in ("lookup", "count", "match") and len(line) > _MAX_TABLE_LINE
        return definition if is_long_table or "\n" in line else exp.Var(this=line)

    def _written(self, node: Node, pretty: bool = False) -> str:
        """Return a syntax tree as text, or raise `InputError` if the dialect cannot say it."""
        dialect = self._dialect or "sqlite"
        try:
            return str(node.sql(dialect, pretty=pretty, max_text_width=100, unsupported_level=ErrorLevel.RAISE))
        except SqlglotError as error:
            raise InputError(f"This model cannot be written in the dialect {dialect}: {error}") from error


def _needs_column(step: Expression) -> bool:
    """Return whether a step gets a column. Cheap functions are repeated, and a lookup does its own counting."""
    return bool(step.label) or step.operation not in ("LTRIM", "SUBSTRING", "count")


def _parts_of(expressions: Sequence[Expression]) -> set[Expression]:
    """Return some expressions, and all that they are made of."""
    found = set()
    pending = list(expressions)
    while pending:
        expression = pending.pop()
        if expression not in found:
            found.add(expression)
            pending += expression.operands
    return found


def _named(value: Node, name: str) -> Node:
    """Return a value with a quoted alias."""
    return exp.Alias(this=value, alias=exp.to_identifier(name, quoted=True))
