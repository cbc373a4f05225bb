"""From the result to frames. They are made by a worker of their own, so panning never waits for training."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QCoreApplication, QEvent, QObject, QTimer, Signal

from csviz.common.quality import Quality
from csviz.figures.scene import Scene
from csviz.gui.work.background import Background
from csviz.gui.work.trainer import Trainer
from csviz.gui.work.worker import Worker

if TYPE_CHECKING:
    from csviz.gui.work.frames import Frame

_TURNS = 6  # in a drag each minor chart is renewed in one frame of so many
_WORD_TURNS = 12  # and the words, which nobody could read faster
_REST_MS = 90  # and all of them once the hand has been still for this long
_PAN_SECONDS = 0.25  # a wheel has no release, so a pan or zoom ends when the map has been still for this long
_LAYOUT_DEPTH = 4


class Renderer(QObject):
    frame_ready = Signal()
    frame_shown = Signal()
    result_shown = Signal()
    export_wanted = Signal(str)  # the view of one of its plots

    def __init__(self, trainer: Trainer, parent: QObject) -> None:
        super().__init__(parent)
        self.session, self.trainer = trainer.session, trainer
        self.frame: Frame | None = None
        self.worker = Worker("draw", self)
        self.background = Background(trainer, self.is_urgent, self)
        self._plots: dict[Any, object] = {}  # each with what it was last drawn from
        self._frames = 0
        self._drawing: Scene | None = None
        self._redraw_waits = False
        self._last_shown: object = None
        self._region, self._pan_ends = self.session.viewpoint.region, 0.0
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._draw)
        self._rest = QTimer(self, singleShot=True, interval=_REST_MS)
        self._rest.timeout.connect(self._catch_up)
        trainer.result_changed.connect(self._result_changed)
        for signal in (self.session.viewpoint_changed, self.session.style_changed, self.background.changed):
            signal.connect(self.refresh)
        self.session.viewpoint_changed.connect(self._notice_pan)
        self.worker.changed.connect(self._draw_if_waiting)
        trainer.worker.changed.connect(self._take_next_move)

    @property
    def busy(self) -> bool:
        return self.worker.busy or self._soon.isActive() or self._rest.isActive()

    @property
    def is_current(self) -> bool:
        """Whether the screen holds the finished result of the newest edit."""
        return self.trainer.is_current and self.frame is not None and self.frame.scene.final is self.trainer.result

    @property
    def is_answering(self) -> bool:
        """Whether a frame for the newest edit is due in a moment."""
        training = self.trainer.worker
        return (training.busy or self.busy) and not training.is_slow and not self.trainer.problem

    def add(self, plot: Any) -> None:
        """Draw for this `LivePlot` whenever it is visible."""
        self._plots[plot] = None

    def refresh(self) -> None:
        self._soon.start()

    def is_urgent(self) -> bool:
        """Whether background work should wait."""
        is_in_hand = self.session.gesture is not None or monotonic() < self._pan_ends
        return is_in_hand or self.trainer.worker.busy or self.worker.busy

    def _notice_pan(self) -> None:
        if (region := self.session.viewpoint.region) != self._region:
            self._region, self._pan_ends = region, monotonic() + _PAN_SECONDS

    def _result_changed(self) -> None:
        is_new = self.trainer.result is not (self._drawing.result if self._drawing else None)
        if is_new and self.session.gesture is None:
            self._redraw_waits = False
            self.worker.cancel()
        if is_new or self.session.gesture is None:
            self._draw()

    def _draw_if_waiting(self) -> None:
        if self._redraw_waits:
            self._draw()

    def _take_next_move(self) -> None:
        """In a drag, once training has ended and its result is painted, which may happen in either order.

        Not sooner, as fighting over the interpreter slows both.
        """
        scene, trainer = self.frame and self.frame.scene, self.trainer
        if scene and scene.quality is Quality.PREVIEW and scene.final is trainer.result and not trainer.worker.busy:
            trainer.take_waiting_edit()

    def _catch_up(self) -> None:
        if self.trainer.worker.busy and not self.trainer.worker.is_slow:
            self._rest.start()
        else:
            self._draw(in_turns=False)

    def _draw(self, in_turns: bool = True) -> None:
        self._soon.stop()
        self._rest.stop()
        session, trainer, result = self.session, self.trainer, self.trainer.result
        self._redraw_waits = self.worker.busy
        if self._redraw_waits:
            return
        if result is None:
            self.frame = self._drawing = None
            self._plots = dict.fromkeys(self._plots)
            self.frame_ready.emit()
            return
        from csviz.gui.work.frames import basis_of, needs_of, render  # the views load after the window has shown

        visible = [plot for plot in self._plots if plot.isVisible()]
        visible = [plot for plot in visible if plot.is_enlarged] or visible
        self.background.set_needs(needs_of(plot.name for plot in visible))
        if result.experiment is not session.experiment and not (session.gesture or trainer.is_stale):
            return  # its successor is due in a moment, and drawing would only hold that up
        viewpoint = replace(session.viewpoint, points="none") if session.state.opened else session.viewpoint
        answers = {**self.background.answers, "pins": self.background.pins}
        lead = answers.pop("blend")
        quality = Quality.PREVIEW if session.gesture else Quality.FINAL
        scene = Scene(result, viewpoint, session.style, before=trainer.before, quality=quality, **answers)
        orders: dict[Any, tuple[str, Scene, object]] = {}
        self._frames += 1
        in_turns = in_turns and scene.quality is Quality.PREVIEW and self.frame is not None
        minor = [plot for plot in visible if in_turns and plot.is_minor and not plot.is_enlarged]
        waiting = [plot for turn, plot in enumerate(minor, 1) if (self._frames + 2 * turn + 1) % _TURNS]
        words_of = self.frame if in_turns and self._frames % _WORD_TURNS else None
        for plot in (plot for plot in visible if plot not in waiting):
            seen = viewpoint if plot.follows_region else replace(viewpoint, region=None)
            own = replace(scene, viewpoint=seen, pixels=plot.pixels, density=plot.devicePixelRatioF())
            if (basis := basis_of(plot.name, own)) != self._plots[plot]:
                orders[plot] = (plot.name, own, basis)
        self._drawing = scene
        self.worker.submit(lambda: render(scene, orders, lead, words_of), partial(self._show, in_turns))

    def _show(self, in_turns: bool, rendered: tuple[Frame, dict[Any, Any]]) -> None:
        last = self.frame
        self.frame, figures = rendered
        scene = self.frame.scene
        for plot, (figure, basis) in figures.items():
            self._plots[plot] = basis
            plot.show_figure(figure, scene.palette)
        self.frame_ready.emit()
        if in_turns:
            self._rest.start()
        if last is None or last.scene.result.experiment is not scene.result.experiment:
            _paint_now()  # so that none is skipped
            self.frame_shown.emit()
        self._take_next_move()
        shown = (self.trainer.edits_taken, scene.final)
        if self.is_current and scene.quality is not Quality.PREVIEW and shown != self._last_shown:
            self._last_shown = shown
            self.result_shown.emit()


def _paint_now() -> None:
    for _ in range(_LAYOUT_DEPTH):  # each pass asks the next layout up, and painting between them would be wasted
        QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
    QCoreApplication.sendPostedEvents(None, QEvent.Type.UpdateRequest)
