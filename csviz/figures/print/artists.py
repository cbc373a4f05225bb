"""A figure's layers as matplotlib's artists."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from csviz.figures.figure import HALO, Boxes, Image, Layer, Line, Points, Text

# Each shape's marker, and the size that makes it look as large as a circle.
MARKERS = {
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
DASHES: dict[str, Any] = {"solid": "solid", "dashed": (0, (4, 3)), "dotted": (0, (1.2, 2.2))}
_UNWRITABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff]")  # XML cannot hold these


def literal(text: str) -> str:
    return _UNWRITABLE.sub("\ufffd", text)


def draw_layers(axes: Axes, layers: Sequence[Layer], pixel: float, font_size: float, raster: bool) -> None:
    """`pixel` is one screen pixel in points."""
    for order, layer in enumerate(layers):
        z = 1 + order / len(layers)
        match layer:
            case Image():
                blur = "antialiased" if raster else "none"
                axes.imshow(
                    layer.rgba, aspect="auto", interpolation=blur, origin="lower", extent=layer.region, zorder=z
                )
            case Line():
                width, dashes = layer.width * pixel, DASHES[layer.dash]
                if layer.halo:
                    axes.plot(layer.x, layer.y, color=layer.halo, lw=HALO * width, solid_capstyle="butt", zorder=z)
                axes.plot(layer.x, layer.y, color=layer.colour, lw=width, ls=dashes, solid_capstyle="butt", zorder=z)
            case Points():
                marker, size = MARKERS[layer.shape]
                axes.plot(
                    layer.x,
                    layer.y,
                    linestyle="none",
                    marker=marker,
                    markersize=layer.size * size * pixel * (1.08 if layer.edge else 1),
                    markerfacecolor="none" if layer.hollow else layer.colour,
                    markeredgecolor=layer.colour if layer.hollow else layer.edge or "none",
                    markeredgewidth=(1.4 if layer.hollow else 0.6) * pixel,
                    zorder=z,
                )
            case Boxes():
                corners = np.reshape(layer.regions, (-1, 4))[:, [[0, 2], [1, 2], [1, 3], [0, 3]]]
                fills, edge = [fill or "none" for fill in layer.fills], layer.edge or "none"
                boxes = PolyCollection(list(corners), facecolors=fills, edgecolors=edge, lw=layer.width * pixel)
                boxes.set_zorder(z)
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
                    zorder=z,
                    in_layout=False,
                    parse_math=False,
                    bbox={"facecolor": layer.backing, "edgecolor": "none"} if layer.backing else None,
                )
