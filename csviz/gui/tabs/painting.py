"""The toolbar for making data by hand, which adds, erases, moves and relabels points on the maps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QButtonGroup, QWidget

from csviz.common.arrays import Floats
from csviz.data.dataset import Dataset
from csviz.data.editing import relabelled, with_points, with_row_at, without_fresh_rows, without_rows
from csviz.figures.figure import Points
from csviz.gui.panels.classes import add_class
from csviz.gui.plots.area import Point
from csviz.gui.plots.maps import MapPlot
from csviz.gui.plots.marks import marker_icon
from csviz.gui.state.session import Notice
from csviz.gui.widgets.controls import grey_out, label, row, tool
from csviz.gui.widgets.inputs import Choice, Slider
from csviz.gui.work.renderer import Renderer

DataEdit = Callable[[Dataset], Dataset]

_POINTS_PER_SPRAY = 3  # at each step of a stroke
_POINT_TOOL_RADIUS = 8  # in pixels, for the tools that have no size
_MAX_PREVIEW_POINTS = 2000


@dataclass(frozen=True)
class _Tool:
    """Describes one painting tool."""

    tooltip: str
    spacing: float  # the pixels that the pointer must move before the tool acts again
    has_size: bool


_TOOLS = {
    "paint": _Tool("Paint single points", spacing=12, has_size=False),
    "spray": _Tool("Spray a cloud of points", spacing=7, has_size=True),
    "erase": _Tool("Erase points", spacing=0, has_size=True),
    "move": _Tool("Drag a point", spacing=0, has_size=False),
    "relabel": _Tool("Give points the chosen class", spacing=0, has_size=True),
}


class PaintBar(QWidget):
    """Chooses the tool, class and brush size, and turns strokes on the maps into edits of the data."""

    def __init__(self, renderer: Renderer, plots: Sequence[MapPlot]) -> None:
        super().__init__()
        self._renderer = renderer
        self._session = renderer.session
        self._plots = plots
        self._is_active = False
        self._last_point: Point | None = None  # where the tool last acted in this stroke
        self._dragged_row: int | None = None
        self._build_widgets()
        self._connect_signals()
        self.hide()

    def _build_widgets(self) -> None:
        """Create the tools' buttons, the list of classes and the size slider, in a row."""
        self.tools = {name: tool(name, spec.tooltip, self._update_brush) for name, spec in _TOOLS.items()}
        group = QButtonGroup(self)
        for tool_button in self.tools.values():
            tool_button.setCheckable(True)
            group.addButton(tool_button)
        self.tools["spray"].setChecked(True)
        self.class_choice = Choice("Class to paint", letters=8)
        add_button = tool("add", "Add a class", self._add_class)
        self.radius = Slider("Brush size", (6, 80), steps=74)
        self.radius.show_value(26)
        self.radius.setMaximumWidth(110)
        self.setLayout(
            row(
                *self.tools.values(),
                self.class_choice,
                add_button,
                label("Size", "muted"),
                self.radius,
                None,
                spacing=3,
            )
        )

    def _connect_signals(self) -> None:
        """Follow the strokes on the maps, and the changes that affect the classes or the preview."""
        self.radius.chosen.connect(self._update_brush)
        for plot in self._plots:
            plot.stroked.connect(partial(self._apply_stroke, plot))
        self._session.experiment_changed.connect(self._refresh_classes)
        self._session.style_changed.connect(self._refresh_classes)
        for signal in (self._session.experiment_changed, self._renderer.frame_ready):
            signal.connect(self._refresh_preview)

    @property
    def can_paint(self) -> bool:
        """Whether the data has exactly two features, both numeric, so that a point on the map is a whole row."""
        experiment = self._session.experiment
        if self._session.state.opened or len(experiment.features) != 2:
            return False
        return all(experiment.data.column(name).categories is None for name in experiment.features)

    def set_active(self, active: bool) -> bool:
        """Turn painting on or off, or say why this data cannot be painted. Return whether painting is now on."""
        if active and not self.can_paint:
            text = "Painting needs exactly two columns of numbers. Choose “Use only these two” above the plots first."
            self._session.notify(Notice(text))
        self._is_active = active and self.can_paint
        if self._is_active:  # the plots must hold still under the brush, and show every point that it touches
            region = self._session.viewpoint.region or self._plots[0].shown_region
            self._session.change_view(
                region=region, points="all", principal=False, probe_pinned=False, shows_pair=False
            )
        self.setVisible(self._is_active)
        self._refresh_classes()
        self._update_brush()
        return self._is_active

    @property
    def _tool_name(self) -> str:
        """The name of the chosen tool."""
        return next(name for name, tool_button in self.tools.items() if tool_button.isChecked())

    @property
    def _brush_radius(self) -> float:
        """The chosen tool's radius in pixels."""
        if _TOOLS[self._tool_name].has_size:
            return self.radius.span[0] + self.radius.value()
        return _POINT_TOOL_RADIUS

    @property
    def _axes(self) -> tuple[str, ...]:
        """The two features, in the order in which the maps plot them."""
        frame = self._renderer.frame
        features = self._session.experiment.features
        if frame and frame.plane.axes and set(frame.plane.axes) == set(features):
            return frame.plane.axes
        return features

    def _update_brush(self, *ignored: object) -> None:
        """Give the maps the chosen tool's brush, or none while painting is off."""
        grey_out(self.radius, "" if _TOOLS[self._tool_name].has_size else "This tool works on one point at a time.")
        for plot in self._plots:
            plot.set_brush(self._brush_radius if self._is_active else None)

    def _add_class(self) -> None:
        """Add a class, and choose it to paint with."""
        add_class(self._session)
        self.class_choice.setCurrentIndex(self.class_choice.count() - 1)

    def _refresh_classes(self) -> None:
        """List the classes that can be painted, with their markers."""
        if not self._is_active:
            return
        palette = self._session.palette
        self.class_choice.show_value(self.class_choice.currentIndex(), dict(enumerate(palette.costs.classes)))
        for index in range(self.class_choice.count()):
            self.class_choice.setItemIcon(index, marker_icon(palette.class_shape(index), palette.class_colour(index)))

    def _refresh_preview(self) -> None:
        """Draw the points directly while the frame is of older data, so that they appear under the brush at once."""
        frame = self._renderer.frame
        is_frame_behind = frame is None or frame.scene.result.experiment.data is not self._session.experiment.data
        layers = self._preview_layers() if self._is_active and is_frame_behind and self.can_paint else []
        for plot in self._plots:
            plot.preview.show_layers(layers)

    def _preview_layers(self) -> list[Points]:
        """Return the newest rows of the data, as one layer for each class."""
        data = self._session.experiment.data
        palette = self._session.palette
        rows = np.arange(len(data) - data.test_rows)[-_MAX_PREVIEW_POINTS:]
        x, y = (data.column(name).values[rows] for name in self._axes)
        layers = []
        for index in range(len(data.classes)):
            in_class = data.y[rows] == index
            layers.append(
                Points(x[in_class], y[in_class], palette.class_colour(index), palette.class_shape(index), size=5.5)
            )
        return layers

    def _apply_stroke(self, plot: MapPlot, point: Point, is_start: bool, is_end: bool) -> None:
        """Apply the tool at one point of a stroke. The whole stroke is one drag, and so one undo step."""
        if is_start:
            self._last_point = None
            self._dragged_row = None
            self._session.set_dragging(True)
        if self._has_moved_enough(plot, point) and self.can_paint:
            edit = self._edit_at(plot, point)
            self._last_point = point
            if edit:
                self._session.edit(self._tool_name, lambda old: old.with_data(edit(without_fresh_rows(old.data))))
        if is_end:
            self._session.set_dragging(False)

    def _has_moved_enough(self, plot: MapPlot, point: Point) -> bool:
        """Return whether the pointer has moved by the tool's spacing since the tool last acted."""
        if self._last_point is None:
            return True
        distance = plot.distances(np.array([self._last_point]), point)[0]
        return bool(distance > _TOOLS[self._tool_name].spacing)

    def _edit_at(self, plot: MapPlot, point: Point) -> DataEdit | None:
        """Return what the tool does to the data at this point, or None if it does nothing."""
        data = without_fresh_rows(self._session.experiment.data)
        if self._tool_name in ("paint", "spray"):
            return self._add_points(plot, point, data)

        X = np.column_stack([data.column(name).values for name in self._axes])
        distances = plot.distances(X, point)
        if self._tool_name == "move":
            return self._move_point(point, distances)

        rows = np.flatnonzero(distances <= self._brush_radius)
        if self._tool_name == "relabel":
            class_index = self.class_choice.currentIndex()
            rows = rows[data.y[rows] != class_index]
            return partial(relabelled, rows=rows, label=class_index) if len(rows) else None
        return partial(without_rows, rows=rows) if len(rows) else None

    def _add_points(self, plot: MapPlot, point: Point, data: Dataset) -> DataEdit:
        """Return the edit that adds one point here, or for the spray a few around it."""
        rng = np.random.default_rng(len(data))
        if self._tool_name == "spray":
            offsets = rng.normal(0, self._brush_radius / 2, (_POINTS_PER_SPRAY, 2))
        else:
            offsets = np.zeros((1, 2))
        mapping = plot.area.mapping
        pixels = np.add(mapping.to_pixels(*point), offsets)
        points = np.array([mapping.to_data(QPointF(*pixel)) for pixel in pixels])

        # A cost formula refuses a missing value, so a new point copies the formulas' columns from a random row.
        values = {}
        if len(data):
            donors = rng.integers(len(data), size=len(points))
            for formula in self._session.experiment.costs.formulas:
                for name in formula.columns:
                    values[name] = data.column(name).values[donors]
        values.update(zip(self._axes, points.T, strict=True))
        return partial(with_points, points=values, label=self.class_choice.currentIndex())

    def _move_point(self, point: Point, distances: Floats) -> DataEdit | None:
        """Pick up the nearest row at the start of a stroke, and after that return the edit that moves it here.

        `distances` holds each row's distance from `point` in pixels, with shape (n_rows,).
        """
        if self._last_point is None and (distances <= self._brush_radius).any():
            self._dragged_row = int(distances.argmin())
            return None
        if self._dragged_row is None:
            return None
        return partial(with_row_at, row=self._dragged_row, point=dict(zip(self._axes, point, strict=True)))
