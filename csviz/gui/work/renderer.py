"""Deciding what to draw. Frames are made on a worker of their own, so panning never waits for training."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Signal

from csviz.common.quality import Quality
from csviz.experiment.result import Result
from csviz.figures.scene import Scene
from csviz.gui.work.background import Background, is_small
from csviz.gui.work.scheduler import Scheduler, Step
from csviz.gui.work.trainer import Trainer
from csviz.gui.work.worker import Worker

if TYPE_CHECKING:  # that module loads all the views, which can wait until the window has been shown
    from csviz.figures.figure import Figure
    from csviz.gui.work.frames import FigureRequest, Frame

_MAX_LAYOUT_DEPTH = 4


class Renderer(QObject):
    """The owner of the frame on screen. It redraws each visible plot whose inputs have changed.

    Attributes
    ----------
    frame
        What is on screen, or None if there is no result.
    """

    frame_wanted = Signal()  # something that the plots show has changed
    frame_ready = Signal()  # `frame` has changed
    frame_shown = Signal()  # a frame for a newer edit than the last frame's has been painted
    result_shown = Signal()  # the screen holds the final result of the newest edit
    export_wanted = Signal(str)  # the name of a plot's view

    def __init__(self, trainer: Trainer, scheduler: Scheduler, parent: QObject) -> None:
        super().__init__(parent)
        self.session = trainer.session
        self.trainer = trainer
        self.frame: Frame | None = None
        self.worker = Worker("draw", self)
        self.background = Background(trainer, scheduler, self)
        self._scheduler = scheduler
        self._plot_keys: dict[Any, object] = {}  # for each plot, the `figure_key` of what it shows
        self._last_announced: object = None
        for signal in (self.session.viewpoint_changed, self.session.style_changed, self.background.changed):
            signal.connect(self.refresh)

    @property
    def busy(self) -> bool:
        """Whether a frame is being drawn, or is scheduled."""
        return self.worker.busy or self._scheduler.is_requested(Step.DRAW)

    @property
    def is_current(self) -> bool:
        """Whether the screen holds the final result of the newest edit."""
        return self.trainer.is_current and self.frame is not None and self.frame.scene.final is self.trainer.result

    @property
    def is_answering(self) -> bool:
        """Whether a frame for the newest edit is due in a moment."""
        training = self.trainer.worker
        return (training.busy or self.busy) and not training.is_slow and not self.trainer.problem

    def is_urgent(self) -> bool:
        """Return whether background work should pause: during a drag, a pan, training or drawing."""
        return self._scheduler.is_urgent()

    def add(self, plot: Any) -> None:
        """Draw for this `LivePlot` whenever it is visible."""
        self._plot_keys[plot] = None

    def refresh(self) -> None:
        """Schedule a frame. Several calls in one turn of the event loop give one frame."""
        self.frame_wanted.emit()

    # What to draw

    def draw(self) -> None:
        """Have the worker draw the newest result, in each visible plot whose figure would change."""
        result = self.trainer.result
        if result is None:
            self._clear()
            return
        from csviz.gui.work.frames import needs_of, needs_of_layers, render

        plots = self._visible_plots()
        self.background.set_needs(needs_of(plot.name for plot in plots) | needs_of_layers(self.session.viewpoint))
        scene = self._scene(result)
        requests = self._figure_requests(scene, plots)
        blend_lead = self.background.answers["blend"]
        work = partial(render, scene, requests, blend_lead, self.session.state.step, self.session.tab)
        self.worker.submit(work, partial(self._show, requests))

    def _clear(self) -> None:
        """Drop the frame, so that every plot is redrawn for the next result."""
        self.frame = None
        self._plot_keys = dict.fromkeys(self._plot_keys)
        self.frame_ready.emit()

    def _visible_plots(self) -> list[Any]:
        """Return the plots that can be seen. An enlarged plot covers the others."""
        visible = [plot for plot in self._plot_keys if plot.isVisible()]
        enlarged = [plot for plot in visible if plot.is_enlarged]
        return enlarged or visible

    def _scene(self, result: Result) -> Scene:
        """Return the scene for `result`, with whatever the background work has found so far."""
        session = self.session
        viewpoint = session.viewpoint
        if session.state.opened:  # a model file has no rows to show
            viewpoint = replace(viewpoint, points="none")
        is_passing = result.quality is not Quality.FINAL and is_small(result) and not self.trainer.shows_every_draft
        scene_fields = {name: value for name, value in self.background.answers.items() if hasattr(Scene, name)}
        return Scene(
            result,
            viewpoint,
            session.style,
            before=self.trainer.before,
            pins=self.background.pins,
            quality=Quality.PREVIEW if session.is_dragging or is_passing else Quality.FINAL,
            **scene_fields,
        )

    def _figure_requests(self, scene: Scene, plots: list[Any]) -> dict[Any, FigureRequest]:
        """Return a request for each of `plots` whose figure would differ from the one that it shows."""
        from csviz.gui.work.frames import FigureRequest, figure_key

        requests = {}
        for plot in plots:
            viewpoint = scene.viewpoint if plot.follows_region else replace(scene.viewpoint, region=None)
            plot_scene = replace(scene, viewpoint=viewpoint, pixels=plot.pixels, density=plot.devicePixelRatioF())
            key = figure_key(plot.name, plot_scene)
            if key != self._plot_keys[plot]:
                requests[plot] = FigureRequest(plot.name, plot_scene, key)
        return requests

    # Showing a frame

    def _show(self, requests: dict[Any, FigureRequest], rendered: tuple[Frame, dict[Any, Figure]]) -> None:
        """Put a rendered frame on screen, and announce it."""
        previous = self.frame
        self.frame, figures = rendered
        scene = self.frame.scene
        for plot, figure in figures.items():
            self._plot_keys[plot] = requests[plot].key
            plot.show_figure(figure, scene.palette)
        self.frame_ready.emit()
        if previous is None or previous.scene.result.experiment is not scene.result.experiment:
            _paint_now()  # so that no frame is skipped
            self.frame_shown.emit()
        elif previous.scene.viewpoint.region != scene.viewpoint.region:
            _paint_now()  # before the next move of the pan holds painting back again
        announcement = (self.trainer.edits_taken, scene.final)
        if self.is_current and scene.quality is Quality.FINAL and announcement != self._last_announced:
            self._last_announced = announcement
            self.result_shown.emit()


def _paint_now() -> None:
    """Lay out and paint the window without returning to the event loop."""
    for _ in range(_MAX_LAYOUT_DEPTH):  # each pass asks the next layout up, and painting between them would be wasted
        QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
    QCoreApplication.sendPostedEvents(None, QEvent.Type.UpdateRequest)
