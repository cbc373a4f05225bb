"""This module lays figures out as the panels of a page, and renders the page with matplotlib.

Lengths are in points, and an `em` is the font size. The page is a grid of equal cells. Each holds a plot with its
labels and has a footer under it, and a shared footer comes last.
"""

import io
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from threading import Lock
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis as MatplotlibAxis
from matplotlib.backend_bases import RendererBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as Page
from matplotlib.font_manager import FontProperties, get_font_names
from matplotlib.ticker import MaxNLocator

from csviz.common.errors import InputError
from csviz.common.progress import checkpoint
from csviz.common.text import abridged
from csviz.costs.sheet import CostSheet
from csviz.figures.figure import SCREEN_FONT_PIXELS, Axis, Figure, Layer, Region, Text
from csviz.figures.palette import Palette, Style
from csviz.figures.print.artists import draw_layers, printable
from csviz.figures.print.footers import Typesetter, split_footers

Margins = tuple[float, float, float, float]  # left, right, bottom, top

POINTS_PER_INCH = 72

_TITLE_SCALE = 1.08
_MIN_LABEL_LENGTH = 12  # in ems, of a line of an axis's label
_ROOMY_PLOT_SIDE = 4  # in ems
_MIN_PLOT_SIDE = 2
_SHORT_LABEL_LENGTH = 45  # in letters
_HEADING_SCALE = 1.25
# Files carry no date, so that the same figure always gives the same bytes.
_METADATA: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
# matplotlib takes each character from the first of these that has it. It ships with the first.
_FONTS = ("DejaVu Sans", "Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic", "Nirmala UI")

_rc_lock = Lock()  # matplotlib's settings are global


@dataclass(frozen=True)
class PageSetup:
    """A page's options, with every default filled in."""

    size: tuple[float, float]  # the width and the height, in inches
    grid: tuple[int, int]  # the number of columns and of rows
    dpi: float
    font_size: float
    heading: str


def render_page(figures: Sequence[Figure], setup: PageSetup, style: Style, format: str) -> bytes:
    """Return the contents of a PNG, SVG or PDF file with the figures on one page."""
    palette = Palette(style, CostSheet.zero_one(["any"]))  # only its neutral colours are used
    stream = io.BytesIO()
    warnings.filterwarnings("ignore", "Glyph .*missing from")  # it is drawn as a box, and an SVG keeps it as text
    with _rc_lock, matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_rc_params(setup.font_size, palette))
        is_raster = format == "png"
        try:
            page = _laid_out_page(figures, setup, palette, is_raster, _ROOMY_PLOT_SIDE)
        except InputError:  # a page cannot grow, so as a last resort long labels give way to the plots
            page = _laid_out_page(list(map(_with_short_labels, figures)), setup, palette, is_raster, _MIN_PLOT_SIDE)
        checkpoint()
        page.savefig(stream, format=format, dpi=setup.dpi, metadata=_METADATA.get(format))
    return stream.getvalue()


def _laid_out_page(
    figures: Sequence[Figure], setup: PageSetup, palette: Palette, is_raster: bool, min_side: float
) -> Page:
    """Return the page with all drawn on it. Raise `InputError` if a plot's side would be under `min_side` ems."""
    page = Page(figsize=setup.size, dpi=POINTS_PER_INCH, facecolor=palette.paper)
    layout = _PageLayout(page, figures, setup, palette, min_side)
    layout.draw_plots(is_raster)
    layout.draw_footers_and_heading(is_raster)
    return page


def _with_short_labels(figure: Figure) -> Figure:
    """Return the figure with the middle cut out of a long title, axis label or key."""
    return replace(
        figure,
        title=abridged(figure.title, _SHORT_LABEL_LENGTH),
        x=replace(figure.x, label=abridged(figure.x.label, _SHORT_LABEL_LENGTH)),
        y=replace(figure.y, label=abridged(figure.y.label, _SHORT_LABEL_LENGTH)),
        legend=[replace(key, label=abridged(key.label, _SHORT_LABEL_LENGTH)) for key in figure.legend],
    )


def render_layers(layers: Sequence[Layer], region: Region, side: int, density: float) -> bytes:
    """Return a square WebP picture of a region of the layers, with no axes and a clear background.

    `side` is in screen pixels, and the picture has `density` pixels for each.
    """
    stream = io.BytesIO()
    with _rc_lock, matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_rc_params(SCREEN_FONT_PIXELS, Palette(Style(), CostSheet.zero_one(["any"]))))
        page = Page(figsize=(side / POINTS_PER_INCH, side / POINTS_PER_INCH))
        axes = page.add_axes((0, 0, 1, 1))
        draw_layers(axes, layers, SCREEN_FONT_PIXELS, is_raster=True)
        axes.axis(region)
        axes.set_axis_off()
        page.savefig(stream, format="webp", dpi=POINTS_PER_INCH * density, transparent=True)
    return stream.getvalue()


def _rc_params(font_size: float, palette: Palette) -> Any:
    """Return the settings that differ from matplotlib's defaults."""
    installed_fonts = set(get_font_names())
    tick_params = {
        "labelsize": 0.88 * font_size,
        "color": palette.grid,
        "labelcolor": palette.muted,
        "major.size": font_size / 3,
    }
    return {
        "font.family": [*(font for font in _FONTS if font in installed_fonts), "sans-serif"],
        "font.size": font_size,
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
        "axes.labelsize": 0.92 * font_size,
        "axes.titlesize": _TITLE_SCALE * font_size,
        "axes.titlepad": 0.7 * font_size,
        "axes.spines.top": False,
        "axes.spines.right": False,
        **{f"{axis}tick.{name}": value for axis in "xy" for name, value in tick_params.items()},
    }


class _PageLayout:
    """Divides a page into cells, and draws the figures in them. Vertical positions are measured from the top."""

    def __init__(
        self, page: Page, figures: Sequence[Figure], setup: PageSetup, palette: Palette, min_side: float
    ) -> None:
        self._page = page
        self._min_side = min_side  # of a plot, in ems
        self._figures = figures
        self._heading = setup.heading
        self._palette = palette
        self._em = setup.font_size
        self._gap = 0.7 * self._em
        self._renderer = FigureCanvasAgg(page).get_renderer()
        self._typesetter = Typesetter(cache(self._text_width), self._em, palette)
        self._footers, self._shared_footer = split_footers(figures)

        self._width, self._height = page.get_size_inches() * POINTS_PER_INCH
        self._n_columns, n_rows = setup.grid
        self._inner_width = self._width - 2 * self._gap
        self._cell_width = (self._width - self._gap) / self._n_columns - self._gap
        self._column_lefts = self._gap + np.arange(self._n_columns) * (self._cell_width + self._gap)

        # The heading and the footers take the height that they need, and the rows of cells share the rest.
        self._heading_height = self._gap + (2 * self._em if setup.heading else 0)
        shared_height = self._typesetter.height(self._shared_footer, self._inner_width)
        footer_heights = [
            max(self._typesetter.height(footer, self._cell_width) for footer in self._footers[self._row_slice(row)])
            for row in range(n_rows)
        ]
        free_height = self._height - self._heading_height - shared_height - sum(footer_heights)
        self._cell_height = free_height / n_rows - self._gap
        row_heights = [self._cell_height + self._gap + footer_height for footer_height in footer_heights]
        self._row_tops = self._heading_height + np.cumsum([0, *row_heights])  # the last is the shared footer's

    def draw_plots(self, is_raster: bool) -> None:
        """Draw each figure in its cell, with margins that fit its labels and that line up with its neighbours'."""
        em = self._em
        all_axes = []
        needed = np.zeros((len(self._figures), 4))  # each figure's margins
        for index, figure in enumerate(self._figures):
            checkpoint()
            axes = self._page.add_axes((0, 0, 1, 1))
            self._position(axes, index, (3 * em, em, 2 * em, em))
            draw_layers(axes, figure.layers, em, is_raster)
            configure_axes(axes, figure, self._cell_width / em, self._cell_height / em)
            self._wrap_axis_labels(axes, figure)
            # Long names at the side narrow the plot, and so the room for its title and ticks. Hence a second pass.
            margins = _fit_labels(axes, self._renderer, em, title_lines=[])
            self._position(axes, index, margins)
            left, right, _, _ = margins
            self._wrap_axis_labels(axes, figure)
            title_width = self._cell_width - max(left - right, 3 * em)
            title_lines = self._typesetter.wrap(figure.title, title_width, _TITLE_SCALE * em)
            needed[index] = _fit_labels(axes, self._renderer, em, title_lines)
            all_axes.append(axes)

        # Plots in a row line up, and so do those in a column where that wastes little.
        for index, axes in enumerate(all_axes):
            row, column = divmod(index, self._n_columns)
            lefts, rights, _, _ = needed[column :: self._n_columns].T
            _, _, bottoms, tops = needed[self._row_slice(row)].T
            left = lefts[lefts <= needed[index, 0] + 2.5 * em].max()
            self._position(axes, index, (left, rights.max(), bottoms.max(), tops.max()))
            if self._figures[index].equal_scales:
                axes.set_aspect("equal")

    def _wrap_axis_labels(self, axes: Axes, figure: Figure) -> None:
        """Break each axis's label into lines that are no longer than the plot's side, or not much."""
        plot = axes.get_window_extent(self._renderer)
        for target, axis, length in ((axes.xaxis, figure.x, plot.width), (axes.yaxis, figure.y, plot.height)):
            lines = self._typesetter.wrap(axis.label, max(length, _MIN_LABEL_LENGTH * self._em), 0.85 * self._em)
            target.set_label_text(printable("\n".join(lines)))

    def draw_footers_and_heading(self, is_raster: bool) -> None:
        """Draw the legends, the notes and the heading, on invisible axes that cover the whole page."""
        typesetter = self._typesetter
        shared_top = self._row_tops[-1] - self._gap / 2
        layers: list[Layer] = typesetter.layers(self._shared_footer, self._gap, shared_top, self._inner_width)
        for index, footer in enumerate(self._footers):
            row, column = divmod(index, self._n_columns)
            top = self._row_tops[row] + self._cell_height
            layers += typesetter.layers(footer, self._column_lefts[column], top, self._cell_width)
        if self._heading:
            bold_width = self._text_width(self._heading, 1.15 * self._em)  # bold type is about this much wider
            scale = min(_HEADING_SCALE, self._inner_width / bold_width)
            x = self._width / 2
            y = self._heading_height / 2
            layers.append(Text(x, y, self._heading, self._palette.ink, bold=True, scale=scale))
        overlay = self._page.add_axes((0, 0, 1, 1))
        overlay.set_axis_off()
        draw_layers(overlay, layers, self._em, is_raster)
        overlay.set(xlim=(0, self._width), ylim=(self._height, 0))

    def _position(self, axes: Axes, index: int, margins: Margins) -> None:
        """Move the axes into the cell with this index, inside the given margins."""
        left, right, bottom, top = margins
        width = self._cell_width - left - right
        height = self._cell_height - bottom - top
        if min(width, height) < self._min_side * self._em:
            raise InputError("The plots do not fit. Make the figure larger, the font smaller, or the views fewer.")
        row, column = divmod(index, self._n_columns)
        x = self._column_lefts[column] + left
        y = self._height - self._row_tops[row] - self._cell_height + bottom  # matplotlib measures from the bottom
        axes.set_position((x / self._width, y / self._height, width / self._width, height / self._height))

    def _row_slice(self, row: int) -> slice:
        """Return the indices of the figures in one row of the grid."""
        return slice(row * self._n_columns, (row + 1) * self._n_columns)

    def _text_width(self, text: str, font_size: float) -> float:
        """Measure the width of a line of text."""
        if not text:
            return 0
        font = FontProperties(size=font_size)
        width, _, _ = self._renderer.get_text_width_height_descent(printable(text), font, ismath=False)
        return width


def configure_axes(axes: Axes, figure: Figure, width_in_ems: float, height_in_ems: float) -> None:
    """Give matplotlib's axes the figure's limits, labels and ticks. Their size decides how many ticks fit."""
    axes.set(xlim=figure.x.span, ylim=figure.y.span)
    _configure_axis(axes.xaxis, figure.x, max_intervals=width_in_ems / 4.5)
    _configure_axis(axes.yaxis, figure.y, max_intervals=height_in_ems / 3.5)
    axes.spines["bottom"].set_visible(figure.x.visible and not figure.x.on_top)
    axes.spines["left"].set_visible(figure.y.visible and not figure.y.on_top)
    if figure.x.on_top:
        axes.xaxis.set(ticks_position="top", label_position="top")


def _configure_axis(target: MatplotlibAxis, axis: Axis, max_intervals: float) -> None:
    """Copy the label, the ticks and the visibility of one axis to matplotlib's."""
    target.set_label_text(printable(axis.label))
    if axis.ticks is None:
        target.set_major_locator(MaxNLocator(int(np.clip(max_intervals, 2, 8)), steps=[1, 2, 5, 10]))
    else:
        ticks = [(position, text) for position, text in axis.ticks if min(axis.span) <= position <= max(axis.span)]
        target.set_ticks([position for position, _ in ticks], [printable(text) for _, text in ticks])
    target.set_visible(axis.visible)


def _fit_labels(axes: Axes, renderer: RendererBase, em: float, title_lines: Sequence[str]) -> Margins:
    """Set the title, slant the x tick labels if they collide, and return the margins that all the labels need."""
    is_x_on_top = axes.xaxis.get_label_position() == "top"
    tick_labels = axes.get_xticklabels() if axes.xaxis.get_visible() else []
    tick_boxes = [label.get_window_extent(renderer).padded(0.1 * em) for label in tick_labels]
    if any(box.overlaps(next_box) for box, next_box in pairwise(tick_boxes)):
        for label in tick_labels:
            label.set(rotation=45, ha="left" if is_x_on_top else "right", rotation_mode="anchor")

    plot = axes.get_window_extent(renderer)
    axis_boxes = [axis.get_tightbbox(renderer) for axis in (axes.xaxis, axes.yaxis)]
    boxes = [plot, *(box for box in axis_boxes if box is not None)]
    left = plot.x0 - min(box.x0 for box in boxes)
    right = max(box.x1 for box in boxes) - plot.x1
    bottom = plot.y0 - min(box.y0 for box in boxes)
    top = max(box.y1 for box in boxes) - plot.y1 if is_x_on_top else 0.0

    axes.set_title(printable("\n".join(title_lines)), y=1, pad=top + 0.7 * em)
    title_height = (0.6 + 1.25 * _TITLE_SCALE * len(title_lines)) * em
    return left + 0.3 * em, max(0.9 * em, right), bottom + 0.4 * em, top + title_height
