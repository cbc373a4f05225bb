"""A figure's layers as matplotlib's artists."""

import logging
import re
import warnings
from collections.abc import Sequence
from functools import cache

import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.ft2font import FT2Font

from csviz.figures.figure import Boxes, Image, Layer, Line, Points, Text

# Each shape's marker, and the size that makes it look as large as a circle.
_MARKERS = {
    "circle": ("o", 1.0),
    "square": ("s", 0.88),
    "triangle": ("^", 1.1),
    "diamond": ("D", 0.85),
    "wedge": ("v", 1.1),
    "pentagon": ("p", 1.12),
    "star": ("*", 1.5),
    "hexagon": ("h", 1.1),
    "cross": ("X", 1.15),
    "plus": ("P", 1.1),
}
_DASHES = {"solid": "solid", "dashed": (0, (4, 3)), "dotted": (0, (1.2, 2.2))}
_UNWRITABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff]")  # XML cannot hold these
_OWN_FONT = "DejaVu Sans"  # ships with matplotlib

# A fallback font often has no bold, which is no news to anyone.
logging.getLogger("matplotlib.font_manager").addFilter(lambda record: "font weight" not in str(record.msg))


def literal(text: str) -> str:
    return _UNWRITABLE.sub("\ufffd", text)


def font_families(text: str) -> list[str]:
    """matplotlib's own font, then installed ones for the characters that it lacks."""
    families = [_OWN_FONT]
    for character in sorted(set(literal(text)) - set(map(chr, range(128)))):
        if not any(_has(family, character) for family in families):
            found = next((family for family in _installed() if _has(family, character)), None)
            if found:
                families.append(found)
            else:  # it is drawn as a box, and an SVG keeps it for a reader who has the font
                warnings.filterwarnings("ignore", rf"Glyph {ord(character)} .*missing from")
    return [*families, "sans-serif"]


def draw_layers(axes: Axes, layers: Sequence[Layer], pixel: float, font_size: float, raster: bool) -> None:
    """`pixel` is one screen pixel in points."""
    for order, layer in enumerate(layers):
        depth = 1 + order / len(layers)
        match layer:
            case Image():
                resampling = "antialiased" if raster else "none"
                axes.imshow(
                    layer.rgba,
                    origin="lower",
                    extent=layer.region,
                    aspect="auto",
                    interpolation=resampling,
                    zorder=depth,
                )
            case Line():
                width, dashes = layer.width * pixel, _DASHES[layer.dash]
                axes.plot(
                    layer.x, layer.y, color=layer.colour, lw=width, ls=dashes, solid_capstyle="butt", zorder=depth
                )
            case Points():
                marker, size = _MARKERS[layer.shape]
                axes.plot(
                    layer.x,
                    layer.y,
                    linestyle="none",
                    marker=marker,
                    markersize=layer.size * size * pixel * (1.08 if layer.edge else 1),
                    markerfacecolor="none" if layer.hollow else layer.colour,
                    markeredgecolor=layer.colour if layer.hollow else layer.edge or "none",
                    markeredgewidth=(1.4 if layer.hollow else 0.6) * pixel,
                    zorder=depth,
                )
            case Boxes():
                corners = np.reshape(layer.regions, (-1, 4))[:, [[0, 2], [1, 2], [1, 3], [0, 3]]]
                fills, edge = [fill or "none" for fill in layer.fills], layer.edge or "none"
                boxes = PolyCollection(list(corners), facecolors=fills, edgecolors=edge, lw=layer.width * pixel)
                boxes.set_zorder(depth)
                axes.add_collection(boxes, autolim=False)
            case Text():
                axes.text(
                    layer.x,
                    layer.y,
                    literal(layer.text),
                    color=layer.colour,
                    ha=("left", "center", "right")[round(2 * layer.anchor[0])],
                    va=("bottom", "center", "top")[round(2 * layer.anchor[1])],
                    multialignment="center",
                    weight="bold" if layer.bold else "normal",
                    size=font_size * layer.scale,
                    zorder=depth,
                    in_layout=False,
                )


@cache
def _installed() -> list[str]:
    """Upright families of normal weight, the plainest first."""
    fonts = font_manager.fontManager.ttflist
    names = {font.name for font in fonts if font.style == "normal" and font.weight in (400, "normal")}
    usable = (name for name in names if not re.search("Last ?Resort|Emoji", name))
    return sorted(usable, key=lambda name: (not re.search("Sans|Gothic|Hei", name), name))


@cache
def _has(family: str, character: str) -> bool:
    try:
        path = font_manager.findfont(font_manager.FontProperties(family=[family]), fallback_to_default=False)
        return bool(FT2Font(path).get_char_index(ord(character)))
    except (ValueError, OSError, RuntimeError):  # uninstalled since matplotlib listed it, or unreadable
        return False
