"""`csviz explain`: which columns matter, where the cost falls, and whether the probabilities can be trusted."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from csviz.cli import options, plot, train
from csviz.cli.terminal import Reply
from csviz.common.progress import report
from csviz.explain.wording import HIDING, breakdown_sentence, importance_sentence, reliability_sentence
from csviz.export.explanation import Explanation
from csviz.export.table_formats import format_rows
from csviz.figures.scene import Scene
from csviz.storage.outputs import (
    FIGURE,
)

_VIEWS = ("columns", "reliability", "groups")
_MOST_COLUMNS = 30


def add_arguments(parser: ArgumentParser) -> None:
    options.add_training(parser, "a data or experiment file")
    group = parser.add_argument_group("figure")
    options.add_output(
        group, "--out", FIGURE, metavar="FIGURE", help="also draw the three views, as .png, .svg or .pdf"
    )
    plot.add_explaining(group)
    plot.add_page(group)


def execute(arguments: Namespace) -> Reply:
    page = plot.page_of(arguments, len(_VIEWS))
    document = options.document_from(arguments)
    viewpoint = replace(document.viewpoint, step=None, **plot.explaining(arguments, document.experiment))
    result = train.trained(document)
    report("Explaining")
    found = Explanation.of(result, viewpoint.rows, viewpoint.by)
    if arguments.out:
        plot.write_figure(Scene(result, viewpoint, plot.style_of(arguments)), _VIEWS, page, arguments.out)
    rows, sampled = result.rows_phrase(viewpoint.rows), found.importance.rows < len(result.outcome(viewpoint.rows))
    parts = [
        f"Which columns matter, on {f'{found.importance.rows:,} of the ' * sampled}{rows}",
        format_rows(found.column_rows(_MOST_COLUMNS), "text"),
        f"{importance_sentence(found.importance)} {HIDING}\n",
        "Where the cost falls, with 95% intervals",
        format_rows(found.group_rows(), "text"),
        f"{breakdown_sentence(found.breakdown)}\n",
        "Whether the probabilities can be trusted" if found.reliability.has_probabilities else "How the scores rank",
        format_rows(found.reliability_rows(), "text"),
        reliability_sentence(found.reliability),
    ]
    return Reply("\n".join(parts), {"rows": len(result.outcome(viewpoint.rows)), **found.facts()})
