"""Small parts that the line charts share."""

import numpy as np
from numpy.typing import ArrayLike

from csviz.figures.figure import Axis, Dash, Figure, Line, Points, Shape, Text
from csviz.figures.palette import Palette

DASHES: tuple[Dash, ...] = ("solid", "dashed", "dotted")


def waiting(title: str, why: str, palette: Palette) -> Figure:
    """In place of a figure that cannot be drawn, or not yet."""
    hidden = Axis("", (0, 1), visible=False)
    return Figure(title, hidden, hidden, [Text(0.5, 0.5, why, palette.muted, scale=0.95)])


def padded(values: ArrayLike, margin: float = 0.07) -> tuple[float, float]:
    """A span with some room around the finite values. It is never empty."""
    finite = np.asarray(values, dtype=float)[np.isfinite(values)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 1.0)
    size = max(abs(low), abs(high))
    room = margin * (high - low) if high - low > 1e-12 * size else 0.1 * size or 0.5
    return low - room, high + room


def line(x: ArrayLike, y: ArrayLike, colour: str, palette: Palette, width: float = 1.8, dash: Dash = "solid") -> Line:
    return Line(np.array(x, dtype=float), np.array(y, dtype=float), colour, width * palette.style.scale, dash)


def dots(x: ArrayLike, y: ArrayLike, colour: str, palette: Palette, size: float = 5, shape: Shape = "circle") -> Points:
    across, up = np.array(x, dtype=float, ndmin=1), np.array(y, dtype=float, ndmin=1)
    return Points(across, up, colour, shape, size * palette.style.scale, palette.paper)


def upright(x: float, span: tuple[float, float], palette: Palette) -> Line:
    """Marks the present on a curve."""
    return line([x, x], span, palette.accent, palette, 1.2)
