"""Laying figures out on a page with matplotlib. Lengths are in points."""

import io
import warnings
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from threading import Lock
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as Page
from matplotlib.font_manager import FontProperties, get_font_names
from matplotlib.ticker import MaxNLocator

from csviz.common.errors import InputError
from csviz.common.progress import checkpoint
from csviz.costs.sheet import CostSheet
from csviz.figures.figure import Figure, Layer, Text
from csviz.figures.palette import Palette, Style
from csviz.figures.print.artists import draw_layers, literal
from csviz.figures.print.files import SCREEN_FONT_PIXELS, FigureOptions
from csviz.figures.print.footers import Typesetter, share_footers

_settings_lock = Lock()  # matplotlib's settings are global
_UNDATED: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_TITLE_SCALE, _HEADING_SCALE = 1.08, 1.25
# matplotlib takes each character from the first of these that has it. It ships with the first.
_FONTS = ("DejaVu Sans", "Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic", "Nirmala UI")


def render_page(figures: Sequence[Figure], options: FigureOptions, style: Style, format: str) -> bytes:
    palette = Palette(style, CostSheet.zero_one(["any"]))
    stream = io.BytesIO()
    warnings.filterwarnings("ignore", "Glyph .*missing from")  # it is drawn as a box, and an SVG keeps it as text
    with _settings_lock, matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_settings(options.font_size, palette))
        page = Page(figsize=options.size(len(figures)), dpi=72, facecolor=palette.paper)
        _fill(page, figures, options, palette, raster=format == "png")
        checkpoint()
        page.savefig(stream, format=format, dpi=options.dpi, metadata=_UNDATED.get(format))
    return stream.getvalue()


def _settings(size: float, palette: Palette) -> Any:
    ticks = {"labelsize": 0.88 * size, "color": palette.grid, "labelcolor": palette.muted, "major.size": size / 3}
    return {
        "font.family": [*sorted(set(_FONTS) & set(get_font_names()), key=_FONTS.index), "sans-serif"],
        "font.size": size,
        "text.parse_math": False,
        "text.hinting": "no_hinting",  # so that widths measured at one resolution hold at all
        "text.color": palette.ink,
        "svg.fonttype": "none",
        "svg.hashsalt": "csviz",
        "pdf.fonttype": 42,
        "axes.formatter.limits": (-5, 9),  # a power of ten at the axis's end would run into a long label
        "axes.facecolor": "none",
        "axes.edgecolor": palette.grid,
        "axes.labelcolor": palette.ink,
        "axes.labelsize": 0.92 * size,
        "axes.titlesize": _TITLE_SCALE * size,
        "axes.titlepad": 0.7 * size,
        "axes.spines.top": False,
        "axes.spines.right": False,
        **{f"{axis}tick.{name}": value for axis in "xy" for name, value in ticks.items()},
    }


def _fill(page: Page, figures: Sequence[Figure], options: FigureOptions, palette: Palette, raster: bool) -> None:
    renderer, em = FigureCanvasAgg(page).get_renderer(), options.font_size

    @cache
    def measure(text: str, size: float) -> float:
        return renderer.get_text_width_height_descent(literal(text), FontProperties(size=size), False)[0] if text else 0

    typesetter, pixel = Typesetter(measure, em, palette), em / SCREEN_FONT_PIXELS
    (width, height), (columns, rows), gap = page.get_size_inches() * 72, options.grid(len(figures)), 0.7 * em
    footers, shared = share_footers(figures)
    across = (width - gap) / columns - gap
    shared_height = typesetter.height(shared, width - 2 * gap)
    in_row = [range(row * columns, min((row + 1) * columns, len(figures))) for row in range(rows)]
    under = [max(typesetter.height(footers[at], across) for at in row) for row in in_row]
    head = gap + 2 * em * bool(options.heading)
    down = (height - head - shared_height - sum(under)) / rows - gap
    tops = head + np.cumsum([0, *(down + gap + below for below in under)])
    lefts = gap + np.arange(columns) * (across + gap)

    def place(axes: Axes, at: int, margins: Sequence[float]) -> None:
        left, right, bottom, top = margins
        inner = across - left - right, down - bottom - top
        if min(inner) < 2 * em:
            raise InputError("The plots do not fit. Make the figure larger, the font smaller, or the views fewer.")
        corner = lefts[at % columns] + left, height - tops[at // columns] - down + bottom
        axes.set_position((corner[0] / width, corner[1] / height, inner[0] / width, inner[1] / height))

    panels, needed = [], []
    for at, figure in enumerate(figures):
        checkpoint()
        axes = page.add_axes((0, 0, 1, 1))
        place(axes, at, (3 * em, em, 2 * em, em))
        draw_layers(axes, figure.layers, pixel, em, raster)
        dress(axes, figure, across / em, down / em)
        left, right, *_ = margins = _margins(axes, renderer, em, [])
        place(axes, at, margins)  # long names at the side narrow the plot, and so the room for its title and ticks
        title = typesetter.wrapped(figure.title, across - max(left - right, 3 * em), _TITLE_SCALE * em)
        needed.append(_margins(axes, renderer, em, title))
        panels.append(axes)

    # Plots in a row line up, and so do those in a column where that wastes little.
    wanted = np.array(needed)
    for at, axes in enumerate(panels):
        column, row = wanted[at % columns :: columns], wanted[in_row[at // columns]]
        left = column[column[:, 0] <= wanted[at, 0] + 2.5 * em, 0].max()
        place(axes, at, (left, column[:, 1].max(), row[:, 2].max(), row[:, 3].max()))
        if figures[at].equal_scales:
            axes.set_aspect("equal")

    layers: list[Layer] = typesetter.layers(shared, gap, tops[-1] - gap / 2, width - 2 * gap)
    for at, footer in enumerate(footers):
        layers += typesetter.layers(footer, lefts[at % columns], tops[at // columns] + down, across)
    if options.heading:
        scale = min(_HEADING_SCALE, (width - 2 * gap) / measure(options.heading, 1.15 * em))  # bold is wider
        layers.append(Text(width / 2, head / 2, options.heading, palette.ink, bold=True, scale=scale))
    overlay = page.add_axes((0, 0, 1, 1))
    overlay.set_axis_off()
    draw_layers(overlay, layers, pixel, em, raster)
    overlay.set(xlim=(0, width), ylim=(height, 0))


def dress(axes: Axes, figure: Figure, ems_across: float, ems_down: float) -> None:
    axes.set(xlim=figure.x.span, ylim=figure.y.span)
    for axis, wanted, spine, room in (
        (axes.xaxis, figure.x, "bottom", ems_across / 4.5),
        (axes.yaxis, figure.y, "left", ems_down / 3.5),
    ):
        axis.set_label_text(literal(wanted.label))
        if wanted.ticks is None:
            axis.set_major_locator(MaxNLocator(int(np.clip(room, 2, 8)), steps=[1, 2, 5, 10]))
        else:
            shown = [tick for tick in wanted.ticks if min(wanted.span) <= tick[0] <= max(wanted.span)]
            axis.set_ticks([at for at, _ in shown], [literal(text) for _, text in shown])
        axis.set_visible(wanted.visible)
        axes.spines[spine].set_visible(wanted.visible and not wanted.on_top)
    if figure.x.on_top:
        axes.xaxis.set(ticks_position="top", label_position="top")


def _margins(axes: Axes, renderer: Any, em: float, title: Sequence[str]) -> tuple[float, float, float, float]:
    """The room for labels on the left, right, bottom and top. It sets the title's lines, and slants colliding ticks."""
    on_top = axes.xaxis.get_label_position() == "top"
    labels = axes.get_xticklabels() if axes.xaxis.get_visible() else []
    boxes = [label.get_window_extent(renderer).padded(0.1 * em) for label in labels]
    if any(one.overlaps(following) for one, following in pairwise(boxes)):
        for label in labels:
            label.set(rotation=45, ha="left" if on_top else "right", rotation_mode="anchor")
    plot = axes.get_window_extent(renderer)
    taken = [plot, *filter(None, (axis.get_tightbbox(renderer) for axis in (axes.xaxis, axes.yaxis)))]
    left, bottom = min(box.x0 for box in taken), min(box.y0 for box in taken)
    right, heads = max(box.x1 for box in taken) - plot.x1, (max(box.y1 for box in taken) - plot.y1) * on_top
    axes.set_title(literal("\n".join(title)), y=1, pad=heads + 0.7 * em)
    top = heads + (0.6 + 1.25 * _TITLE_SCALE * len(title)) * em
    return plot.x0 - left + 0.3 * em, max(0.9 * em, right), plot.y0 - bottom + 0.4 * em, top
