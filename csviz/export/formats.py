"""The formats in which a model runs without csviz, which models each can hold, and `export_model`.

A format's writer is imported only when it is used.
"""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from csviz.common.errors import InputError
from csviz.common.files import PathLike
from csviz.common.text import joined
from csviz.experiment.table_model import TableModel
from csviz.runtime.rules.blend import Blend
from csviz.runtime.rules.blend_game import BlendGameRule
from csviz.runtime.rules.forest import ForestRule
from csviz.runtime.rules.game import GameRule
from csviz.runtime.rules.linear import LogisticRule
from csviz.runtime.rules.mixture import MixtureRule
from csviz.runtime.rules.scorecard import Scorecard
from csviz.runtime.rules.scores import ScoreRule
from csviz.runtime.rules.tree import QuestionTree
from csviz.storage.model_file import check_training_rows, plain_model, savable_name
from csviz.storage.model_preview import as_table_model

_TABULAR_RULES = (Scorecard, QuestionTree, ScoreRule)


def _fits_workbook(model: TableModel) -> bool:
    """Return whether a workbook can hold a model. Exact types count, since a subclass decides in its own way."""
    return type(model.estimator.rule_) in _TABULAR_RULES


def _fits_sql(model: TableModel) -> bool:
    """Return whether SQL can hold a model."""
    rule = model.estimator.rule_
    if type(rule) is MixtureRule:
        return not rule.mixture.is_full
    return type(rule) in (*_TABULAR_RULES, LogisticRule)


def _fits_onnx(model: TableModel) -> bool:
    """Return whether ONNX can hold a model."""
    rule = model.estimator.rule_
    if type(rule) in (GameRule, BlendGameRule):
        return not model.costs.columns
    return type(rule) in (*_TABULAR_RULES, LogisticRule, MixtureRule, ForestRule, Blend)


@dataclass(frozen=True)
class ExportFormat:
    """A format, with its writer as "module:function". All writers but Python's return notes on using the file."""

    title: str  # as it stands in a sentence
    suffix: str
    writer: str
    can_hold: Callable[[TableModel], bool]

    def __str__(self) -> str:
        return f"{self.title} ({self.suffix})"


SQL = ExportFormat("SQL", ".sql", "csviz.export.sql.query:export_sql", _fits_sql)
WORKBOOK = ExportFormat("a workbook", ".xlsx", "csviz.export.workbook.book:export_workbook", _fits_workbook)
ONNX = ExportFormat("ONNX", ".onnx", "csviz.export.onnx.model:export_onnx", _fits_onnx)
PYTHON = ExportFormat("Python", ".py", "csviz.export.python.module:export_python", lambda model: True)
FORMATS = (PYTHON, SQL, WORKBOOK, ONNX)


class FormatCannotHoldModel(InputError):
    """The refusal of a model by a format. `reason` says which formats can, in words that suit the window too."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"{reason} Train one with --model scorecard.")
        self.reason = reason


def format_of(path: PathLike) -> ExportFormat:
    """Return the format that a file's suffix picks. A name without one is Python."""
    suffix = Path(path).suffix.lower() or PYTHON.suffix
    for export_format in FORMATS:
        if export_format.suffix == suffix:
            return export_format
    raise InputError(f"A model cannot be exported as {suffix}. It can be {joined([*map(str, FORMATS)], 'or')}.")


def export_model(
    model: Any,
    path: PathLike,
    *,
    dialect: str | None = None,
    table: str | None = None,
    with_training_rows: bool = False,
) -> list[str]:
    """Write a fitted model in the format that the suffix of `path` picks, and return notes on using the file.

    `dialect` and `table` are for SQL.
    """
    export_format = format_of(path)
    if export_format is not SQL and (dialect is not None or table is not None):
        raise InputError(f"--dialect and --from are only for SQL, but {path} would be {export_format.title}.")
    if export_format is PYTHON:
        resolve_name(PYTHON.writer)(model, path, with_training_rows=with_training_rows)
        return []
    model = plain_model(model)
    savable_name(model)  # raises for a model that cannot be stored
    table_model = as_table_model(model)
    check_format(table_model, export_format)
    check_training_rows(table_model.estimator, with_training_rows)
    options = {"dialect": dialect, "table": table} if export_format is SQL else {}
    return list(resolve_name(export_format.writer)(table_model, path, **options))


def check_format(model: TableModel, export_format: ExportFormat) -> None:
    """Raise `InputError` unless a format can hold a model, and what writes that format is installed."""
    if not export_format.can_hold(model):
        able = joined([str(other) for other in FORMATS if other.can_hold(model)], "or")
        raise FormatCannotHoldModel(
            f"The model {model.name!r}{_obstacle(model, export_format)} cannot be exported as {export_format.title}. "
            f"It can be exported as {able}. A scorecard fits every format."
        )
    if export_format is ONNX and find_spec("onnx") is None:
        raise InputError('Exporting as ONNX needs the extra "onnx". In a clone of csviz: pip install ".[onnx]"')


def _obstacle(model: TableModel, export_format: ExportFormat) -> str:
    """Return the words for what keeps a model out of a format that holds others of its kind, or ""."""
    rule = model.estimator.rule_
    if export_format is SQL and type(rule) is MixtureRule:
        return " with full covariances"
    if export_format is ONNX and type(rule) in (GameRule, BlendGameRule):
        return " with costs that differ by row"
    return ""
