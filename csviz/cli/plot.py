"""`csviz plot`: views of a result as one figure, or as an animation."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace, _ArgumentGroup
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from csviz.cli import options, train
from csviz.cli.terminal import Reply
from csviz.common.errors import InputError
from csviz.common.progress import report
from csviz.common.text import listed
from csviz.evaluation.changes import kept_results
from csviz.evaluation.model_pair import DEFAULT_PAIR
from csviz.experiment.experiment import Experiment
from csviz.explain.breakdown import groupings
from csviz.figures.maps.section_line import is_segment
from csviz.figures.palette import Style
from csviz.figures.print.animation import (
    ANIMATIONS,
    DEFAULT_FRAMES,
    animation_files,
    check_animation,
    check_frames,
    describe_files,
    save_animation,
)
from csviz.figures.print.files import FigureOptions, save_figures
from csviz.figures.print.panels import draw_panels
from csviz.figures.scene import LAYERS, Scene, surface_names
from csviz.figures.views.catalog import GAME_VIEWS, VIEW_GROUPS, VIEWS, view_names
from csviz.report.interactive_page import write_interactive_page
from csviz.storage.container import file_kind
from csviz.storage.experiment_file import Document
from csviz.storage.outputs import ANIMATION, FIGURE, PAGE, Output

_DEFAULT_VIEWS = ("predictor", "adversary")
_RULE_ENLARGEMENT = 1.6  # a rule is mostly text, and needs a larger page than a plot does
_UNITS_PER_INCH = {"in": 1.0, "cm": 2.54, "mm": 25.4}


def add_arguments(parser: ArgumentParser) -> None:
    """Add the arguments of `csviz plot`."""
    options.add_training(parser, "a data file, or an experiment file with its saved view and kept results")
    group = parser.add_argument_group("figure")
    options.add_output(
        group, "--out", _figure_files, metavar="FIGURE", required=True, help="the suffix picks .png, .svg or .pdf"
    )
    group.add_argument(
        "--view",
        dest="views",
        metavar="NAME",
        action="append",
        help=f"a panel; repeatable: {', '.join([*VIEWS, *VIEW_GROUPS])} (default: {' and '.join(_DEFAULT_VIEWS)})",
    )
    plane = group.add_mutually_exclusive_group()
    plane.add_argument("--axes", nargs=2, metavar=("X", "Y"), help="the names of the two features to plot")
    plane.add_argument("--principal", action="store_true", help="plot the first two principal components")
    group.add_argument("--cell", nargs=2, metavar=("PREDICTED", "ACTUAL"), help="the cost to mark and to sweep")
    group.add_argument(
        "--layer", dest="layers", choices=LAYERS, action="append", help="also show this on the maps; repeatable"
    )
    group.add_argument(
        "--line", nargs=4, metavar=("X1", "Y1", "X2", "Y2"), type=float, help="the ends of the cross-section's line"
    )
    group.add_argument(
        "--pair",
        nargs=2,
        metavar=("LEFT", "RIGHT"),
        help=f"the models side by side (default: {' '.join(DEFAULT_PAIR)})",
    )
    add_explaining(group, class_help="the class or action that the maps, the section and the reliability diagram show")
    add_page(group)
    group.add_argument(
        "--animate",
        choices=ANIMATIONS,
        help="the marked cost rising, or training; to .gif, numbered frames to .png, or a page with a slider to .html",
    )
    group.add_argument("--slider", metavar="NAME", default="", help="for a page: move this assumption, and not a cost")
    group.add_argument("--with-rows", action="store_true", help="for a page: draw a file's own rows on the maps")
    group.add_argument("--frames", metavar="N", type=int, default=DEFAULT_FRAMES, help="at most (default: %(default)s)")


def add_explaining(group: _ArgumentGroup, class_help: str = "the class of the reliability diagram") -> None:
    """Add the flags that choose the rows, the grouping column and the class of the explanations."""
    group.add_argument("--rows", choices=("train", "test"), help="the rows that are drawn and counted (default: test)")
    group.add_argument("--by", metavar="COLUMN", help="break the cost down by this (default: where it differs most)")
    group.add_argument("--class", dest="checked_class", metavar="NAME", help=class_help)


def add_page(group: _ArgumentGroup) -> None:
    """Add the flags for a figure's size and style."""
    group.add_argument("--width", metavar="LENGTH", type=_parse_length, help="of the page, such as 7in or 18cm")
    group.add_argument("--height", metavar="LENGTH", type=_parse_length)
    group.add_argument("--dpi", metavar="N", type=float, default=FigureOptions.dpi, help="(default: %(default)g)")
    group.add_argument(
        "--font-size", metavar="POINTS", type=float, default=FigureOptions.font_size, help="(default: %(default)g)"
    )
    group.add_argument("--columns", metavar="N", type=int, help="panels in a row")
    group.add_argument("--dark", action="store_true", help="light on dark")
    group.add_argument("--greyscale", action="store_true", help="for printing without colour")


def _is_page(arguments: Namespace) -> bool:
    """Return whether `--out` names a web page."""
    return arguments.out.lower().endswith(PAGE.suffixes)


def _figure_files(arguments: Namespace) -> list[Output]:
    """Return the figure that `--out` names, or with `--animate` the GIF or the numbered frames."""
    if _is_page(arguments):
        if arguments.animate != "cost" or arguments.views:
            raise InputError("A page shows both maps as a cost moves. Give --animate cost, and no --view.")
        check_frames(arguments.frames)
        return [Output(arguments.out, PAGE)]
    if arguments.slider or arguments.with_rows:
        raise InputError("--slider and --with-rows are for a page: --animate cost --out NAME.html.")
    if arguments.animate:
        check_animation(arguments.out, arguments.frames)
        return [Output(path, ANIMATION) for path in animation_files(arguments.out, arguments.frames)]
    if arguments.out.lower().endswith(".gif"):
        raise InputError("A GIF is an animation. Say of what, with --animate cost or --animate training.")
    return [Output(arguments.out, FIGURE)]


def execute(arguments: Namespace) -> Reply:
    """Train the model, and write the figure or the animation."""
    default_views = ANIMATIONS[arguments.animate].default_views if arguments.animate else _DEFAULT_VIEWS
    names = view_names(arguments.views or default_views)
    page = page_of(arguments, len(names))
    if "rule" in names and not (page.width or page.height):
        page = replace(page, width=_RULE_ENLARGEMENT * page.size(len(names))[0])
    document = options.document_from(arguments, model=_implied_model(arguments))
    viewpoint = replace(document.viewpoint, **_viewpoint_changes(arguments, document.experiment, names))
    for layer in arguments.layers or ():
        viewpoint = viewpoint.with_layer(layer)
    if arguments.cell:
        viewpoint = viewpoint.with_layer("rings")
    scene = scene_of(replace(document, viewpoint=viewpoint))
    scene = replace(scene, style=style_of(arguments))
    if _is_page(arguments):
        write_interactive_page(scene, arguments.out, arguments.slider, arguments.frames, with_rows=arguments.with_rows)
        return Reply(f"Wrote {arguments.out}.", {"out": arguments.out, "views": _DEFAULT_VIEWS})
    if arguments.animate:
        written = save_animation(scene, arguments.animate, names, arguments.out, page, arguments.frames)
        files = list(map(str, written))
        return Reply(f"Wrote {describe_files(files)}.", {"out": arguments.out, "views": names, "files": files})
    write_figure(scene, names, page, arguments.out)
    return Reply(f"Wrote {arguments.out}.", {"out": arguments.out, "views": names})


def _implied_model(arguments: Namespace) -> str | None:
    """Return the model that was named or, for a data file, the one that a view of the game or of a rule needs."""
    shows_the_game = arguments.animate == "training" or not set(arguments.views or ()).isdisjoint(GAME_VIEWS)
    is_data_file = arguments.data is not None and file_kind(arguments.data) == "data"
    if not is_data_file or arguments.model is not None or arguments.scores:
        return arguments.model
    if shows_the_game:
        return "adversarial"
    return "scorecard" if {"rule", "size"} & set(arguments.views or ()) else None


def page_of(arguments: Namespace, n_panels: int) -> FigureOptions:
    """Return the page that the flags ask for, so that a bad size is refused before any slow work."""
    page = FigureOptions(arguments.width, arguments.height, arguments.dpi, arguments.font_size, arguments.columns)
    page.size(n_panels)  # raises if the page cannot hold them
    return page


def style_of(arguments: Namespace) -> Style:
    """Return the colour style that the flags ask for."""
    return Style(arguments.dark, arguments.greyscale)


def write_figure(scene: Scene, names: Sequence[str], page: FigureOptions, out: str) -> None:
    """Draw the named views of a scene on one page, and write it to `out`."""
    report("Drawing")
    save_figures(draw_panels(scene, names, page), out, page, scene.style)


def explaining(arguments: Namespace, experiment: Experiment, class_names: Sequence[str] = ()) -> dict[str, Any]:
    """Return the changes to a viewpoint that the flags of `add_explaining` ask for.

    `class_names` are those that `--class` may give, which by default are the classes.
    """
    data = experiment.data
    by = arguments.by
    checked = arguments.checked_class
    if by is not None and by not in groupings(data):
        raise InputError(f"--by needs the name of a column: {listed(groupings(data), 30)}; got {by!r}.")
    class_names = class_names or data.classes
    if checked is not None and checked not in class_names:
        raise InputError(f"--class needs one of {listed(class_names, 30)}; got {checked!r}.")
    given = {"rows": arguments.rows, "by": by, "checked_class": checked}
    return {name: value for name, value in given.items() if value is not None}


def scene_of(document: Document) -> Scene:
    """Run the document's experiment and its kept results, and return them ready to draw."""
    result = train.trained(document)
    return Scene(result, document.viewpoint, pins=tuple(kept_results(result, document.pins)))


def _viewpoint_changes(arguments: Namespace, experiment: Experiment, views: Sequence[str]) -> dict[str, Any]:
    """Return the fields of the viewpoint that the flags set, by name."""
    surfaces = surface_names(experiment.costs)
    has_reliability = "reliability" in views
    changes = explaining(arguments, experiment, () if has_reliability else surfaces)
    # Beside a reliability diagram the maps still show every class, unless a view of one class is there too.
    if arguments.checked_class is not None and (not has_reliability or "probability" in views or "section" in views):
        changes |= {"surface": "alone", "alone": surfaces.index(arguments.checked_class)}
    axes = arguments.axes
    if axes:
        if not set(axes) <= set(experiment.features) or axes[0] == axes[1]:
            raise InputError(f"--axes needs two of the features {listed(experiment.features, 30)}; got {listed(axes)}.")
        changes["axes"] = tuple(axes)
    if axes or arguments.principal:
        changes |= {"principal": arguments.principal, "region": None, "probe": None, "probe_pinned": False}
        changes["section"] = None
    if arguments.line:
        if not is_segment(arguments.line):
            raise InputError("--line needs two different points, each as two finite numbers.")
        changes["section"] = tuple(arguments.line)
    if arguments.pair:
        if not set(arguments.pair) <= set(experiment.kinds) or len(set(arguments.pair)) < 2:
            models = listed(experiment.kinds, 30)
            raise InputError(f"--pair needs two of the models {models}; got {listed(arguments.pair)}.")
        changes["pair"] = tuple(arguments.pair)
    if arguments.cell:
        costs = experiment.costs
        action, actual = arguments.cell
        if action not in costs.actions or actual not in costs.classes:
            raise InputError(f"--cell needs one of {listed(costs.actions)}, and then one of {listed(costs.classes)}.")
        changes["cell"] = costs.actions.index(action), costs.classes.index(actual)
    return changes


def _parse_length(text: str) -> float:
    """Return a length such as `18cm` in inches. A bare number is in inches already."""
    unit = text[-2:] if text[-2:] in _UNITS_PER_INCH else "in"
    number = text.removesuffix(unit)
    try:
        return float(number) / _UNITS_PER_INCH[unit]
    except ValueError:
        raise ArgumentTypeError(f"expected a length such as 7in or 18cm; got {text!r}") from None
