"""Deciding what to draw and when. Frames are made on a worker of their own, so panning never waits for training."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QCoreApplication, QEvent, QObject, QTimer, Signal

from csviz.common.quality import Quality
from csviz.experiment.result import Result
from csviz.figures.scene import Scene
from csviz.gui.work.background import Background
from csviz.gui.work.trainer import Trainer
from csviz.gui.work.worker import Worker

if TYPE_CHECKING:  # that module loads all the views, which can wait until the window has been shown
    from csviz.figures.figure import Figure
    from csviz.gui.work.frames import FigureRequest, Frame

_MINOR_PLOT_PERIOD = 6  # in a drag, each minor chart is redrawn once in this many frames
_TEXT_PERIOD = 12  # and so are the probe and the notes, which nobody could read faster
_CATCH_UP_MS = 90  # all of them are redrawn once the drag has been still for this long
_PAN_SECONDS = 0.25  # a wheel has no release, so a pan or zoom ends when the map has been still for this long
_MAX_LAYOUT_DEPTH = 4


class Renderer(QObject):
    """The owner of the frame on screen. It redraws each visible plot whose inputs have changed.

    Attributes
    ----------
    frame
        What is on screen, or None if there is no result.
    clock
        The function that gives the time in seconds, for telling when a pan has ended.
    """

    frame_ready = Signal()  # `frame` has changed
    frame_shown = Signal()  # a frame for a newer edit than the last frame's has been painted
    result_shown = Signal()  # the screen holds the final result of the newest edit
    export_wanted = Signal(str)  # the name of a plot's view

    def __init__(self, trainer: Trainer, parent: QObject) -> None:
        super().__init__(parent)
        self.session = trainer.session
        self.trainer = trainer
        self.frame: Frame | None = None
        self.clock: Callable[[], float] = monotonic
        self.worker = Worker("draw", self)
        self.background = Background(trainer, self.is_urgent, self)
        self._plot_keys: dict[Any, object] = {}  # for each plot, the `figure_key` of what it shows
        self._n_frames = 0
        self._requested_result: Result | None = None  # that of the last frame requested
        self._is_redraw_waiting = False
        self._last_announced: object = None
        self._region = self.session.viewpoint.region
        self._pan_end_time = 0.0
        self._redraw_timer = QTimer(self, singleShot=True, interval=0)
        self._redraw_timer.timeout.connect(self._request_frame)
        self._catch_up_timer = QTimer(self, singleShot=True, interval=_CATCH_UP_MS)
        self._catch_up_timer.timeout.connect(self._catch_up)
        trainer.result_changed.connect(self._on_result_changed)
        for signal in (self.session.viewpoint_changed, self.session.style_changed, self.background.changed):
            signal.connect(self.refresh)
        self.session.viewpoint_changed.connect(self._track_pan)
        self.worker.changed.connect(self._redraw_if_waiting)
        trainer.worker.changed.connect(self._take_next_move)

    @property
    def busy(self) -> bool:
        """Whether a frame is being drawn, or is scheduled."""
        return self.worker.busy or self._redraw_timer.isActive() or self._catch_up_timer.isActive()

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
        is_panning = self.clock() < self._pan_end_time
        return self.session.is_dragging or is_panning or self.trainer.worker.busy or self.worker.busy

    def add(self, plot: Any) -> None:
        """Draw for this `LivePlot` whenever it is visible."""
        self._plot_keys[plot] = None

    def refresh(self) -> None:
        """Schedule a frame. Several calls in one turn of the event loop give one frame."""
        self._redraw_timer.start()

    # When to draw

    def _on_result_changed(self) -> None:
        """Draw a new result. Outside a drag, a frame of the old one is cancelled."""
        is_new = self.trainer.result is not self._requested_result
        if is_new and not self.session.is_dragging:
            self._is_redraw_waiting = False
            self.worker.cancel()
        if is_new or not self.session.is_dragging:
            self._request_frame()

    def _redraw_if_waiting(self) -> None:
        """Request the frame that was put off while the worker was busy."""
        if self._is_redraw_waiting:
            self._request_frame()

    def _catch_up(self) -> None:
        """Redraw what the frames of a drag skipped, unless another result is about to arrive."""
        if self.trainer.worker.busy and not self.trainer.worker.is_slow:
            self._catch_up_timer.start()
        else:
            self._request_frame(may_skip=False)

    def _track_pan(self) -> None:
        """Note the time if the maps' region has moved."""
        region = self.session.viewpoint.region
        if region != self._region:
            self._region = region
            self._pan_end_time = self.clock() + _PAN_SECONDS

    # What to draw

    def _request_frame(self, may_skip: bool = True) -> None:
        """Have the worker draw the newest result. If it `may_skip`, a drag's minor plots and text wait their turn."""
        self._redraw_timer.stop()
        self._catch_up_timer.stop()
        self._is_redraw_waiting = self.worker.busy
        if self._is_redraw_waiting:
            return
        result = self.trainer.result
        if result is None:
            self._clear()
            return
        from csviz.gui.work.frames import needs_of, render

        plots = self._visible_plots()
        self.background.set_needs(needs_of(plot.name for plot in plots))
        is_outdated = result.experiment is not self.session.experiment
        if is_outdated and not self.session.is_dragging and not self.trainer.is_stale:
            return  # its successor is due in a moment, and drawing would only hold that up
        scene = self._scene(result)
        self._n_frames += 1
        skips = may_skip and scene.quality is Quality.PREVIEW and self.frame is not None
        if skips:
            plots = self._plots_in_turn(plots)
        text_from = self.frame if skips and self._n_frames % _TEXT_PERIOD != 0 else None
        requests = self._figure_requests(scene, plots)
        self._requested_result = result
        work = partial(render, scene, requests, self.background.answers["blend"], text_from)
        self.worker.submit(work, partial(self._show, requests, skips))

    def _clear(self) -> None:
        """Drop the frame, so that every plot is redrawn for the next result."""
        self.frame = None
        self._requested_result = None
        self._plot_keys = dict.fromkeys(self._plot_keys)
        self.frame_ready.emit()

    def _visible_plots(self) -> list[Any]:
        """Return the plots that can be seen. An enlarged plot covers the others."""
        visible = [plot for plot in self._plot_keys if plot.isVisible()]
        enlarged = [plot for plot in visible if plot.is_enlarged]
        return enlarged or visible

    def _plots_in_turn(self, plots: list[Any]) -> list[Any]:
        """Return `plots` without the minor ones that skip this frame. Their turns are staggered, to even the load."""
        minor = [plot for plot in plots if plot.is_minor and not plot.is_enlarged]
        skipped = []
        for number, plot in enumerate(minor, start=1):
            offset = 2 * number + 1  # odd, so that no turn falls on a frame that renews the text
            if (self._n_frames + offset) % _MINOR_PLOT_PERIOD != 0:
                skipped.append(plot)
        return [plot for plot in plots if plot not in skipped]

    def _scene(self, result: Result) -> Scene:
        """Return the scene for `result`, with whatever the background work has found so far."""
        session = self.session
        viewpoint = session.viewpoint
        if session.state.opened:  # a model file has no rows to show
            viewpoint = replace(viewpoint, points="none")
        scene_fields = {name: value for name, value in self.background.answers.items() if name != "blend"}
        return Scene(
            result,
            viewpoint,
            session.style,
            before=self.trainer.before,
            pins=self.background.pins,
            quality=Quality.PREVIEW if session.is_dragging else Quality.FINAL,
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

    def _show(
        self, requests: dict[Any, FigureRequest], has_skipped: bool, rendered: tuple[Frame, dict[Any, Figure]]
    ) -> None:
        """Put a rendered frame on screen, and announce it."""
        previous = self.frame
        self.frame, figures = rendered
        scene = self.frame.scene
        for plot, figure in figures.items():
            self._plot_keys[plot] = requests[plot].key
            plot.show_figure(figure, scene.palette)
        self.frame_ready.emit()
        if has_skipped:
            self._catch_up_timer.start()
        if previous is None or previous.scene.result.experiment is not scene.result.experiment:
            _paint_now()  # so that no frame is skipped
            self.frame_shown.emit()
        self._take_next_move()
        announcement = (self.trainer.edits_taken, scene.final)
        if self.is_current and scene.quality is Quality.FINAL and announcement != self._last_announced:
            self._last_announced = announcement
            self.result_shown.emit()

    def _take_next_move(self) -> None:
        """Continue a drag once training has ended and its result is painted, which may happen in either order.

        Starting sooner would slow both, as they would compete for the interpreter.
        """
        if self.frame is None or self.trainer.worker.busy:
            return
        scene = self.frame.scene
        if scene.quality is Quality.PREVIEW and scene.final is self.trainer.result:
            self.trainer.take_waiting_edit()


def _paint_now() -> None:
    """Lay out and paint the window without returning to the event loop."""
    for _ in range(_MAX_LAYOUT_DEPTH):  # each pass asks the next layout up, and painting between them would be wasted
        QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
    QCoreApplication.sendPostedEvents(None, QEvent.Type.UpdateRequest)
