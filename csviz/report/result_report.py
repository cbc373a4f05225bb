"""The report's sections, in the order that a sceptic asks for them."""

from collections.abc import Callable
from dataclasses import replace
from html import escape
from string import Template

from csviz import __version__
from csviz.common.files import PathLike, atomic_write, bundled
from csviz.common.progress import report
from csviz.evaluation.comparison_results import Comparison
from csviz.figures.palette import Style
from csviz.figures.scene import Scene
from csviz.report import answer, background, evidence, limits, ranges
from csviz.report.subject import Subject

# Each gives the markup that goes under its heading, or "" to be left out.
SECTIONS: dict[str, Callable[[Subject], str]] = {
    "What it saves": answer.savings,
    "The limits that it keeps": limits.limits,
    "How other models do": evidence.comparison,
    "What drives it": evidence.drivers,
    "Where the cost falls": evidence.groups,
    "Which mistakes it makes": evidence.mistakes,
    "What was checked": evidence.checks,
    "The costs": background.costs,
    "What the ranges leave open": ranges.ranges,
    "The model": background.model,
    "The data": background.data,
    "Remake these numbers": background.remake,
}


def write_report(
    scene: Scene, path: PathLike, experiment_path: PathLike | None = None, comparison: Comparison | None = None
) -> None:
    """It shows the finished model and its rounded decisions, in the light style, whatever the window was showing."""
    result = scene.final or scene.result
    scene = Scene(result, replace(scene.viewpoint, step=None, randomised=False), Style(), pins=scene.pins)
    subject, sections = Subject(scene, comparison, experiment_path), []
    for number, (heading, write) in enumerate(SECTIONS.items()):
        report("Writing the report", number / len(SECTIONS))
        if markup := write(subject):
            sections.append(f"<section>\n<h2>{heading}</h2>\n{markup}\n</section>")
    page = Template((bundled("resources") / "report.html").read_text(encoding="utf-8")).substitute(
        name=escape(result.data.name),
        headline=answer.headline(subject),
        sections="\n".join(sections),
        version=__version__,
    )
    with atomic_write(path) as stream:
        stream.write(page.encode("utf-8", "replace"))
