"""These functions draw one figure on a caller's matplotlib axes.

They use matplotlib's own legend and colour bar, so that the caller can go on customising the plot.
"""

import io
import sys
import textwrap
from typing import Any

from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure as Page
from matplotlib.legend import Legend
from matplotlib.legend_handler import HandlerTuple
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from csviz.figures.figure import Figure, Key
from csviz.figures.print.artists import LINE_STYLES, MARKERS, draw_layers, printable
from csviz.figures.print.page import POINTS_PER_INCH, configure_axes

_DEFAULT_SIZE = (6.4, 5.6)  # in inches
_SMALL_LETTERS_PER_EM = 2.1
_LEGEND_COLUMN_EMS = 11


class _NotebookPage(Page):
    """A matplotlib figure that a notebook displays, although pyplot does not manage it."""

    def _repr_png_(self) -> bytes:
        """Return the picture for IPython to display."""
        stream = io.BytesIO()
        self.savefig(stream, format="png")
        return stream.getvalue()


def new_axes() -> Axes:
    """Return axes on a new figure. pyplot is used only if it is already imported, as on a desktop it would load Qt."""
    pyplot = sys.modules.get("matplotlib.pyplot")
    make_page = pyplot.figure if pyplot else _NotebookPage
    return make_page(figsize=_DEFAULT_SIZE, layout="constrained").add_subplot()


def size_in_points(axes: Axes) -> tuple[float, float]:
    """Return the width and the height of the axes, in points."""
    box = axes.get_window_extent()
    dpi = axes.figure.dpi
    return box.width * POINTS_PER_INCH / dpi, box.height * POINTS_PER_INCH / dpi


def draw_on(axes: Axes, figure: Figure) -> None:
    """Draw a figure on the axes, with its title, legend and note, at matplotlib's current font size."""
    em = rcParams["font.size"]
    width, height = size_in_points(axes)
    draw_layers(axes, figure.layers, em, is_raster=True)
    configure_axes(axes, figure, width / em, height / em)
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_aspect("equal" if figure.equal_scales else "auto")
    title = axes.set_title(printable(figure.title))

    texts = [title, axes.xaxis.label, axes.yaxis.label, *axes.get_xticklabels(), *axes.get_yticklabels()]
    if bar := figure.colour_bar:
        mappable = ScalarMappable(Normalize(*bar.span), LinearSegmentedColormap.from_list("", list(bar.colours)))
        colour_bar = axes.figure.colorbar(mappable, ax=axes, label=printable(bar.label))
        colour_bar.set_ticks([value for value, _ in bar.ticks], labels=[label for _, label in bar.ticks])
        texts.append(colour_bar.ax.yaxis.label)
    if figure.legend or figure.note:
        legend = _add_legend(axes, figure, width / em)
        texts += [legend.get_title(), *legend.get_texts()]
    for text in texts:
        text.set_parse_math(False)  # a dollar sign in a name or a unit does not start a formula


def _add_legend(axes: Axes, figure: Figure, width_in_ems: float) -> Legend:
    """Add a legend under the axes, with the figure's note as its title. A note alone gets one invisible entry."""
    handles = [_legend_handle(key) for key in figure.legend] or [Patch(visible=False)]
    labels = [printable(key.label) for key in figure.legend] or [""]
    line_length = max(round(width_in_ems * _SMALL_LETTERS_PER_EM), 20)
    return axes.legend(
        handles,
        labels,
        title=textwrap.fill(printable(figure.note), line_length),
        handler_map={tuple: HandlerTuple(ndivide=None, pad=0)},
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        borderaxespad=4 if figure.x.visible else 0.5,
        ncols=max(int(width_in_ems // _LEGEND_COLUMN_EMS), 1),
        fontsize="small",
        title_fontsize="small",
        frameon=False,
    )


def _legend_handle(key: Key) -> Artist | tuple[Any, ...]:
    """Return the artist that stands for a key in a legend. A tuple of patches is drawn side by side."""
    if key.dash:
        return Line2D([], [], color=key.colour, linestyle=LINE_STYLES[key.dash])
    if key.shape:
        marker, _ = MARKERS[key.shape]
        fill = "none" if key.hollow else key.colour
        return Line2D([], [], linestyle="none", marker=marker, color=key.colour, markerfacecolor=fill)
    if key.hatched:
        return Patch(fill=False, hatch="////", edgecolor=key.colour, linewidth=0)
    return tuple(Patch(facecolor=colour) for colour in key.bands or [key.colour])
