"""These functions draw a figure's layers on matplotlib's axes."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from csviz.figures.figure import HALO, SCREEN_FONT_PIXELS, Boxes, Image, Layer, Line, Points, Text

# This gives each shape's marker, and the factor that makes it look as large as a circle.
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
LINE_STYLES: dict[str, Any] = {"solid": "solid", "dashed": (0, (4, 3)), "dotted": (0, (1.2, 2.2))}

_INVALID_IN_XML = re.compile("[\x00-\x09\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Replace control characters, and others that an SVG file cannot hold, with the replacement character."""
    return _INVALID_IN_XML.sub("\ufffd", text)


def draw_layers(axes: Axes, layers: Sequence[Layer], font_size: float, is_raster: bool) -> None:
    """Draw the layers from back to front. Widths and sizes scale with `font_size`, which is in points."""
    points_per_pixel = font_size / SCREEN_FONT_PIXELS
    for index, layer in enumerate(layers):
        zorder = 1 + index / len(layers)
        match layer:
            case Image():
                _draw_image(axes, layer, is_raster, zorder)
            case Line():
                _draw_line(axes, layer, points_per_pixel, zorder)
            case Points():
                _draw_points(axes, layer, points_per_pixel, zorder)
            case Boxes():
                _draw_boxes(axes, layer, points_per_pixel, zorder)
            case Text():
                _draw_text(axes, layer, font_size, zorder)


def _draw_image(axes: Axes, image: Image, is_raster: bool, zorder: float) -> None:
    """Draw an image. A vector file embeds its pixels without resampling them."""
    interpolation = "antialiased" if is_raster else "none"
    axes.imshow(
        image.rgba, aspect="auto", interpolation=interpolation, origin="lower", extent=image.region, zorder=zorder
    )


def _draw_line(axes: Axes, line: Line, points_per_pixel: float, zorder: float) -> None:
    """Draw a line, over its halo if it has one."""
    width = line.width * points_per_pixel
    if line.halo:
        axes.plot(line.x, line.y, color=line.halo, linewidth=HALO * width, solid_capstyle="butt", zorder=zorder)
    style = LINE_STYLES[line.dash]
    axes.plot(line.x, line.y, color=line.colour, linewidth=width, linestyle=style, solid_capstyle="butt", zorder=zorder)


def _draw_points(axes: Axes, points: Points, points_per_pixel: float, zorder: float) -> None:
    """Draw a set of markers."""
    marker, size_factor = MARKERS[points.shape]
    size = points.size * size_factor * points_per_pixel
    if points.edge:
        size *= 1.08  # the outline covers some of the marker
    if points.hollow:
        face_colour = "none"
        edge_colour = points.colour
        edge_width = 1.4
    else:
        face_colour = points.colour
        edge_colour = points.edge or "none"
        edge_width = 0.6
    axes.plot(
        points.x,
        points.y,
        linestyle="none",
        marker=marker,
        markersize=size,
        markerfacecolor=face_colour,
        markeredgecolor=edge_colour,
        markeredgewidth=edge_width * points_per_pixel,
        zorder=zorder,
    )


def _draw_boxes(axes: Axes, boxes: Boxes, points_per_pixel: float, zorder: float) -> None:
    """Draw a set of rectangles."""
    polygons = [
        np.array([(left, bottom), (right, bottom), (right, top), (left, top)])
        for left, right, bottom, top in boxes.regions
    ]
    collection = PolyCollection(
        polygons,
        facecolors=[fill or "none" for fill in boxes.fills],
        edgecolors=boxes.edge or "none",
        linewidth=boxes.width * points_per_pixel,
    )
    collection.set_zorder(zorder)
    axes.add_collection(collection, autolim=False)


def _draw_text(axes: Axes, text: Text, font_size: float, zorder: float) -> None:
    """Draw a text, with its anchor rounded to the nearest of matplotlib's alignments."""
    x_anchor, y_anchor = text.anchor
    axes.text(
        text.x,
        text.y,
        printable(text.text),
        color=text.colour,
        ha=("left", "center", "right")[round(2 * x_anchor)],
        va=("bottom", "center", "top")[round(2 * y_anchor)],
        multialignment="center",
        weight="bold" if text.bold else "normal",
        size=font_size * text.scale,
        zorder=zorder,
        in_layout=False,
        parse_math=False,
        bbox={"facecolor": text.backing, "edgecolor": "none", "boxstyle": "round,pad=0.22"} if text.backing else None,
    )
