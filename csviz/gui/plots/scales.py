"""What the positions along a figure's axes stand for, and the same figure on logarithmic axes."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.text import format_number, with_minus_signs
from csviz.figures.figure import Axis, Boxes, Figure, Layer, Line, Points, Region, Text

_LOG_MARGIN = 0.04  # of an axis's length, below its least positive value
_MIN_DECADES = 0.3
_LOG_OF_ZERO = -300.0  # where a bar that starts at zero begins
_MAX_DIGITS = 15


def is_plain(axis: Axis) -> bool:
    """Return whether each position on the axis stands for that very number, and not for a name or another scale."""
    if axis.format_value is not None:
        return False
    if axis.ticks is None:
        return True
    return bool(axis.ticks) and all(number_in(text) == position for position, text in axis.ticks)


def has_names(axis: Axis) -> bool:
    """Return whether the ticks of the axis are names, such as those of categories or models."""
    return any(number_in(text.removesuffix("%")) is None for _, text in axis.ticks or ())


def number_in(text: str) -> float | None:
    """Return the number that a tick's label shows, or None if it shows something else."""
    try:
        return float(text.replace("−", "-").replace(",", ""))
    except ValueError:
        return None


def format_to_step(value: float, step: float) -> str:
    """Format a value with as many digits as it takes to tell it from one that is `step` away."""
    magnitude = max(abs(value), step)
    n_digits = math.floor(math.log10(magnitude)) - math.floor(math.log10(step)) + 1
    return with_minus_signs(format_number(value, min(n_digits, _MAX_DIGITS)))


@dataclass(frozen=True)
class LogScales:
    """Says which axes are logarithmic, and converts between data coordinates and the view's coordinates."""

    x: bool = False
    y: bool = False

    @classmethod
    def possible_for(cls, figure: Figure) -> "LogScales":
        """Return the axes of a chart that could be logarithmic: those that are plain and have positive values."""
        if figure.equal_scales or not figure.has_coordinates:
            return cls()
        return cls(x=_can_be_log(figure, "x"), y=_can_be_log(figure, "y"))

    def allowed_by(self, figure: Figure) -> "LogScales":
        """Return these scales, but linear on any axis of the figure that cannot be logarithmic."""
        if not (self.x or self.y):
            return self
        possible = self.possible_for(figure)
        return LogScales(x=self.x and possible.x, y=self.y and possible.y)

    def to_view(self, x: Any, y: Any) -> tuple[Any, Any]:
        """Return the view's coordinates of a point or of arrays of points. They are NaN where a log does not exist."""
        return _log(x) if self.x else x, _log(y) if self.y else y

    def to_data(self, x: float, y: float) -> tuple[float, float]:
        """Return the data coordinates of a point of the view."""
        return _power_of_ten(x) if self.x else x, _power_of_ten(y) if self.y else y

    def apply(self, figure: Figure) -> Figure:
        """Return the figure in the view's coordinates, without the values that a logarithmic axis cannot show."""
        if not (self.x or self.y):
            return figure
        x_axis = _log_axis(figure, "x") if self.x else figure.x
        y_axis = _log_axis(figure, "y") if self.y else figure.y
        layers = [self._move_layer(layer) for layer in figure.layers]
        layers = [layer for layer in layers if not isinstance(layer, Text) or math.isfinite(layer.x + layer.y)]
        return replace(figure, x=x_axis, y=y_axis, layers=layers)

    def _move_layer(self, layer: Layer) -> Layer:
        """Return one layer in the view's coordinates."""
        if isinstance(layer, Boxes):
            return replace(layer, regions=[self._move_box(region) for region in layer.regions])
        if isinstance(layer, Line | Points | Text):
            x, y = self.to_view(layer.x, layer.y)
            return replace(layer, x=x, y=y)
        return layer

    def _move_box(self, region: Region) -> Region:
        """Return a rectangle in the view's coordinates. An edge at or below zero goes far out of view."""
        edges = np.concatenate(self.to_view(np.array(region[:2]), np.array(region[2:])))
        left, right, bottom, top = np.nan_to_num(edges, nan=_LOG_OF_ZERO).tolist()
        return left, right, bottom, top


def _can_be_log(figure: Figure, name: str) -> bool:
    """Return whether the axis "x" or "y" could be logarithmic."""
    axis = getattr(figure, name)
    is_rising = axis.span[0] < axis.span[1]
    return axis.visible and is_rising and is_plain(axis) and len(_positive_values(figure, name)) > 0


def _positive_values(figure: Figure, name: str) -> Floats:
    """Return the positive coordinates of the figure's lines and points that lie within the axis "x" or "y"."""
    coordinates = [getattr(layer, name) for layer in figure.layers if isinstance(layer, Line | Points)]
    values = np.concatenate([[], *coordinates])
    return values[(values > 0) & (values <= getattr(figure, name).span[1])]


def _log_axis(figure: Figure, name: str) -> Axis:
    """Return the axis "x" or "y" with its span in decades, from its least positive value."""
    axis = getattr(figure, name)
    high = math.log10(axis.span[1])
    low = min(math.log10(_positive_values(figure, name).min()), high - _MIN_DECADES)
    margin = _LOG_MARGIN * (high - low)
    return replace(axis, span=(low - margin, high + margin), ticks=None)


def _log(values: Any) -> Any:
    """Return the logarithm to base 10 of a number or an array, with NaN for whatever is not positive."""
    return np.log10(np.where(np.greater(values, 0), values, np.nan))


def _power_of_ten(exponent: float) -> float:
    """Return 10 to this power, within what floating point can hold."""
    return 10.0 ** min(max(exponent, _LOG_OF_ZERO), -_LOG_OF_ZERO)
