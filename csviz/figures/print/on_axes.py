"""One figure on a caller's own matplotlib axes, with matplotlib's own legend, so that they can go on working on it."""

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
from matplotlib.legend_handler import HandlerTuple
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from csviz.figures.figure import Figure, Key
from csviz.figures.print.artists import DASHES, MARKERS, draw_layers, literal
from csviz.figures.print.files import SCREEN_FONT_PIXELS
from csviz.figures.print.page import dress

_INCHES = (6.4, 5.6)
_LETTERS_AN_EM = 2.1  # of the small font
_EMS_A_KEY = 11


class _ShownPage(Page):
    """A notebook shows it although pyplot does not know of it."""

    def _repr_png_(self) -> bytes:
        self.savefig(stream := io.BytesIO(), format="png")
        return stream.getvalue()


def new_axes() -> Axes:
    """From pyplot only where the caller uses it, because on a desktop it would load Qt."""
    pyplot = sys.modules.get("matplotlib.pyplot")
    return (pyplot.figure if pyplot else _ShownPage)(figsize=_INCHES, layout="constrained").add_subplot()


def size_in_points(axes: Axes) -> tuple[float, float]:
    box, dpi = axes.get_window_extent(), axes.figure.dpi
    return box.width * 72 / dpi, box.height * 72 / dpi


def draw_on(axes: Axes, figure: Figure) -> None:
    em = rcParams["font.size"]
    across, down = (side / em for side in size_in_points(axes))
    draw_layers(axes, figure.layers, em / SCREEN_FONT_PIXELS, em, raster=True)
    dress(axes, figure, across, down)
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_aspect("equal" if figure.equal_scales else "auto")
    texts = [axes.set_title(literal(figure.title)), axes.xaxis.label, axes.yaxis.label]
    texts += [*axes.get_xticklabels(), *axes.get_yticklabels()]
    if bar := figure.colour_bar:
        colours = ScalarMappable(Normalize(*bar.span), LinearSegmentedColormap.from_list("", list(bar.colours)))
        texts.append(axes.figure.colorbar(colours, ax=axes, label=literal(bar.label)).ax.yaxis.label)
    if figure.legend or figure.note:
        legend = axes.legend(
            [_handle(key) for key in figure.legend] or [Patch(visible=False)],
            [literal(key.label) for key in figure.legend] or [""],
            title=textwrap.fill(literal(figure.note), max(round(across * _LETTERS_AN_EM), 20)),
            handler_map={tuple: HandlerTuple(ndivide=None, pad=0)},
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            borderaxespad=4 if figure.x.visible else 0.5,
            ncols=max(int(across // _EMS_A_KEY), 1),
            fontsize="small",
            title_fontsize="small",
            frameon=False,
        )
        texts += [legend.get_title(), *legend.get_texts()]
    for text in texts:
        text.set_parse_math(False)


def _handle(key: Key) -> Artist | tuple[Any, ...]:
    if key.dash:
        return Line2D([], [], color=key.colour, linestyle=DASHES[key.dash])
    if key.shape:
        fill = "none" if key.hollow else key.colour
        return Line2D([], [], linestyle="none", marker=MARKERS[key.shape][0], color=key.colour, markerfacecolor=fill)
    if key.hatched:
        return Patch(fill=False, hatch="////", edgecolor=key.colour, linewidth=0)
    return tuple(Patch(facecolor=colour) for colour in key.bands or [key.colour])
