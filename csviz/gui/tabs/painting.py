"""Making data by hand on the maps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QButtonGroup, QWidget

from csviz.data.dataset import Dataset
from csviz.data.editing import relabelled, with_points, with_row_at, without_fresh_rows, without_rows
from csviz.figures.figure import Points
from csviz.gui.panels.classes import add_class
from csviz.gui.plots.map import MapPlot, Point
from csviz.gui.plots.marks import marker_icon
from csviz.gui.state.notice import Notice
from csviz.gui.widgets.controls import Choice, Slider, label, row, tool
from csviz.gui.widgets.grey import grey_out
from csviz.gui.work.renderer import Renderer

_SPRAYED = 3  # points at each step of a stroke
_MOST_WET = 2000


@dataclass(frozen=True)
class _Tool:
    tip: str
    spacing: float  # pixels that the pointer must move between dabs
    has_size: bool


_TOOLS = {
    "paint": _Tool("Paint single points", 12, False),
    "spray": _Tool("Spray a cloud of points", 7, True),
    "erase": _Tool("Erase points", 0, True),
    "move": _Tool("Drag a point", 0, False),
    "relabel": _Tool("Give points the chosen class", 0, True),
}


class PaintBar(QWidget):
    def __init__(self, renderer: Renderer, plots: Sequence[MapPlot]) -> None:
        super().__init__()
        self._renderer, self._session, self._plots = renderer, renderer.session, plots
        self._last: Point | None = None
        self._carried: int | None = None
        self._active = False
        self.tools = {name: tool(name, about.tip, self._show_brush) for name, about in _TOOLS.items()}
        group = QButtonGroup(self)
        for button in self.tools.values():
            button.setCheckable(True)
            group.addButton(button)
        self.tools["spray"].setChecked(True)
        self.paints = Choice("Class to paint", letters=8)
        self.radius = Slider("Brush size", (6, 80), steps=74)
        self.radius.show_value(26)
        self.radius.setMaximumWidth(110)
        self.radius.chosen.connect(self._show_brush)
        more = tool("add", "Add a class", self._add_class)
        self.setLayout(
            row(*self.tools.values(), self.paints, more, label("Size", "muted"), self.radius, None, spacing=3)
        )
        for plot in plots:
            plot.stroked.connect(partial(self._stroke, plot))
        self._session.experiment_changed.connect(self._follow)
        self._session.style_changed.connect(self._follow)
        for signal in (self._session.experiment_changed, renderer.frame_ready):
            signal.connect(self._show_wet_paint)
        self.hide()

    @property
    def can_paint(self) -> bool:
        experiment = self._session.experiment
        columns = [experiment.data.column(name) for name in experiment.features]
        return not self._session.state.opened and len(columns) == 2 and all(c.categories is None for c in columns)

    def set_active(self, active: bool) -> bool:
        """Whether painting is now on."""
        if active and not self.can_paint:
            text = "Painting needs exactly two columns of numbers. Choose “Use only these two” above the plots first."
            self._session.notify(Notice(text))
        self._active = active and self.can_paint
        if self._active:  # the plots must hold still under the brush, and show every point that it touches
            region = self._session.viewpoint.region or self._plots[0].shown_region
            self._session.change_view(region=region, points="all", principal=False, probe_pinned=False)
        self.setVisible(self._active)
        self._follow()
        self._show_brush()
        return self._active

    @property
    def _tool(self) -> str:
        return next(name for name, button in self.tools.items() if button.isChecked())

    @property
    def _reach(self) -> float:
        return self.radius.span[0] + self.radius.value() if _TOOLS[self._tool].has_size else 8

    def _show_brush(self, *ignored: object) -> None:
        grey_out(self.radius, "" if _TOOLS[self._tool].has_size else "This tool works on one point at a time.")
        for plot in self._plots:
            plot.set_brush(self._reach if self._active else None)

    def _add_class(self) -> None:
        add_class(self._session)
        self.paints.setCurrentIndex(self.paints.count() - 1)

    def _follow(self) -> None:
        if self._active:
            palette = self._session.palette
            self.paints.show_value(self.paints.currentIndex(), dict(enumerate(palette.costs.classes)))
            for at in range(self.paints.count()):
                self.paints.setItemIcon(at, marker_icon(palette.shape(at), palette.colour(at)))

    @property
    def _axes(self) -> tuple[str, ...]:
        frame, features = self._renderer.frame, self._session.experiment.features
        return frame.plane.axes if frame and frame.plane.axes and set(frame.plane.axes) == set(features) else features

    def _show_wet_paint(self) -> None:
        """Points appear under the brush at once, however long the model takes to answer."""
        data, frame, palette = self._session.experiment.data, self._renderer.frame, self._session.palette
        is_wet = self._active and self.can_paint and (frame is None or frame.scene.result.experiment.data is not data)
        layers = []
        if is_wet:
            rows = np.arange(len(data) - data.test_rows)[-_MOST_WET:]
            x, y = (data.column(name).values[rows] for name in self._axes)
            for at in range(len(data.classes)):
                own = data.y[rows] == at
                layers.append(Points(x[own], y[own], palette.colour(at), palette.shape(at), 5.5))
        for plot in self._plots:
            plot.wet_paint.show_layers(layers)

    def _stroke(self, plot: MapPlot, point: Point, starts: bool, ends: bool) -> None:
        if starts:
            self._last = self._carried = None
            self._session.set_dragging(True)
        moved_on = self._last is None or plot.distances(np.array([self._last]), point)[0] > _TOOLS[self._tool].spacing
        if moved_on and self.can_paint:
            change = self._change(plot, point)
            self._last = point
            if change:
                self._session.edit(self._tool, lambda old: old.with_data(change(without_fresh_rows(old.data))))
        if ends:
            self._session.set_dragging(False)

    def _change(self, plot: MapPlot, point: Point) -> Callable[[Dataset], Dataset] | None:
        """What the tool does to the data at this point, if anything."""
        data, axes, painted = without_fresh_rows(self._session.experiment.data), self._axes, self.paints.currentIndex()
        if self._tool in ("paint", "spray"):
            random = np.random.default_rng(len(data))
            offsets = random.normal(0, self._reach / 2, (_SPRAYED, 2)) if self._tool == "spray" else [(0, 0)]
            pixels = np.add(plot.layers.pixels(*point), offsets)
            points = np.array([plot.layers.place(QPointF(*pixel)) for pixel in pixels])
            # A formula refuses a missing value, so a new point takes that of a row picked at random.
            needed = (name for formula in self._session.experiment.costs.formulas for name in formula.columns)
            lenders = random.integers(max(len(data), 1), size=len(points))
            lent = {name: data.column(name).values[lenders] for name in needed if len(data)}
            return partial(with_points, points=lent | dict(zip(axes, points.T, strict=True)), label=painted)

        distances = plot.distances(np.column_stack([data.column(name).values for name in axes]), point)
        rows = np.flatnonzero(distances <= self._reach)
        if self._tool == "move":
            if self._last is None and len(rows):
                self._carried = int(distances.argmin())
            elif self._carried is not None:
                return partial(with_row_at, row=self._carried, point=dict(zip(axes, point, strict=True)))
            return None
        if self._tool == "relabel":
            rows = rows[data.y[rows] != painted]
            return partial(relabelled, rows=rows, label=painted) if len(rows) else None
        return partial(without_rows, rows=rows) if len(rows) else None
