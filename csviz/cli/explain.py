"""`csviz explain`: which columns matter, where the cost falls, and whether the probabilities can be trusted."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from csviz.cli import options, plot, train
from csviz.cli.terminal import Reply
from csviz.common.progress import report
from csviz.explain.breakdown import breakdown_sentence
from csviz.explain.importance import CORRELATED_COLUMNS_CAVEAT, importance_sentence
from csviz.explain.reliability import reliability_sentence
from csviz.export.explanation import Explanation
from csviz.export.table_formats import format_rows
from csviz.figures.scene import Scene
from csviz.storage.outputs import FIGURE

_VIEWS = ("columns", "reliability", "groups")
_MAX_LISTED_COLUMNS = 30


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `csviz explain`."""
    options.add_training(parser, "a data or experiment file", without=["scenarios"])
    group = parser.add_argument_group("figure")
    options.add_output(
        group, "--out", FIGURE, metavar="FIGURE", help="also draw the three views, as .png, .svg or .pdf"
    )
    plot.add_explaining(group)
    plot.add_page(group)


def execute(arguments: Namespace) -> Reply:
    """Train the model and explain it, and draw the three views if `--out` is given."""
    page = plot.page_of(arguments, len(_VIEWS))
    document = options.document_from(arguments)
    viewpoint = replace(document.viewpoint, step=None, **plot.explaining(arguments, document.experiment))
    result = train.trained(document)
    report("Explaining")
    explanation = Explanation.of(result, viewpoint.rows, viewpoint.by)
    if arguments.out:
        plot.write_figure(Scene(result, viewpoint, plot.style_of(arguments)), _VIEWS, page, arguments.out)
    n_rows = len(result.outcome(viewpoint.rows))
    rows = result.rows_phrase(viewpoint.rows)
    if explanation.importance.rows < n_rows:
        rows = f"{explanation.importance.rows:,} of the {rows}"
    return Reply(_text(explanation, rows), {"rows": n_rows, **explanation.facts()})


def _text(explanation: Explanation, rows: str) -> str:
    """Return the three explanations as tables and sentences. `rows` says which rows the importances are from."""
    is_calibrated = explanation.reliability.is_calibrated
    parts = [
        f"Which columns matter, on {rows}",
        format_rows(explanation.column_rows(_MAX_LISTED_COLUMNS), "text"),
        f"{importance_sentence(explanation.importance)} {CORRELATED_COLUMNS_CAVEAT}\n",
        f"{explanation.costs.wording.where}, with 95% intervals",
        format_rows(explanation.group_rows(), "text"),
        f"{breakdown_sentence(explanation.breakdown)}\n",
        "Whether the probabilities can be trusted" if is_calibrated else "How the scores rank",
        format_rows(explanation.reliability_rows(), "text"),
        reliability_sentence(explanation.reliability),
    ]
    return "\n".join(parts)
