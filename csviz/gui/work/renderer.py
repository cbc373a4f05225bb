"""Result → figures → screen. Figures are made in a lane of their own, so panning never waits for training."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from csviz.figures.figure import Axis, Boxes, Figure, Text
from csviz.figures.scene import Scene
from csviz.gui.plots.canvas import Canvas
from csviz.gui.state.session import Session
from csviz.gui.work.background import Companions
from csviz.gui.work.worker import Lane

if TYPE_CHECKING:
    from csviz.gui.work.frames import Frame

BLANK_REGION = (-5.0, 5.0, -5.0, 5.0)
_TURNS = 3  # in a drag, a minor chart is drawn in one frame of so many


class Stage(QObject):
    framed = Signal()
    result_shown = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.session = session
        self.frame: Frame | None = None
        self.lane = Lane("draw", self, memo=session.memo)
        self.companions = Companions(session, self.is_urgent, self)
        self._canvases: dict[Canvas, object] = {}  # each with what it was last drawn from
        self._frames = 0
        self._drawing: Scene | None = None
        self._behind = self._is_stale = False
        self._announced: object = None
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._draw)
        session.result_changed.connect(self._result_changed)
        for signal in (session.viewpoint_changed, session.style_changed, self.companions.changed):
            signal.connect(self.refresh)
        self.lane.busy_changed.connect(self._catch_up)

    @property
    def busy(self) -> bool:
        return self.lane.busy or self._soon.isActive()

    @property
    def is_current(self) -> bool:
        """Whether the screen holds the finished result of the newest edit."""
        return self.session.is_current and self.frame is not None and self.frame.scene.final is self.session.result

    def add(self, canvas: Canvas) -> Canvas:
        self._canvases[canvas] = None
        canvas.resized.connect(self.refresh)
        return canvas

    def refresh(self) -> None:
        self._soon.start()

    def show_stale(self, stale: bool) -> None:
        self._is_stale = stale
        for canvas in self._canvases:
            canvas.layers.setOpacity(0.4 if stale else 1.0)

    def is_urgent(self) -> bool:
        """Whether background work should wait."""
        return self.session.lane.busy or self.lane.busy or self.session.gesture is not None

    def _result_changed(self) -> None:
        drawn = self._drawing.result if self._drawing else None
        if self.session.result is not drawn and self.session.gesture is None:
            self._behind = False
            self.lane.cancel()
        if self.session.result is not drawn or self.session.gesture is None:
            self._draw()

    def _catch_up(self, busy: bool) -> None:
        if not busy and self._behind:
            self._draw()

    def _draw(self) -> None:
        self._soon.stop()
        session, extra = self.session, self.companions
        self._behind = self.lane.busy
        if self._behind:
            return
        if session.result is None:
            self._clear()
            return
        from csviz.gui.work.frames import basis_of, needs_of, render  # the views load after the window has shown

        visible = [canvas for canvas in self._canvases if canvas.isVisible()]
        extra.want(needs_of(canvas.name for canvas in visible))
        is_replaced = session.result.experiment is not session.experiment and session.lane.busy
        if is_replaced and not (session.gesture or self._is_stale):
            return  # its successor is due in a moment, and drawing would only hold that up
        viewpoint = replace(session.viewpoint, points="none") if session.state.opened else session.viewpoint
        scene = Scene(
            session.result,
            viewpoint,
            session.style,
            before=session.before,
            pins=extra.pins,
            sweep=extra.sweep,
            bayes=extra.bayes,
            mixtures=extra.mixtures,
            coarse=session.gesture is not None,
        )
        orders: dict[Canvas, tuple[str, Scene, object]] = {}
        self._frames += 1
        for turn, canvas in enumerate(visible):
            if scene.coarse and canvas.is_minor and (self._frames + turn) % _TURNS:
                continue
            own = replace(scene, pixels=canvas.pixels, density=canvas.devicePixelRatioF())
            if (basis := basis_of(canvas.name, own)) != self._canvases[canvas]:
                orders[canvas] = (canvas.name, own, basis)
        self._drawing, blind = scene, extra.blind
        self.lane.submit(lambda: render(scene, orders, blind), self._show)

    def _show(self, rendered: tuple[Frame, dict[Canvas, tuple[Figure, object]]]) -> None:
        self.frame, figures = rendered
        scene = self.frame.scene
        for canvas, (figure, basis) in figures.items():
            self._canvases[canvas] = basis
            canvas.show_figure(figure, scene.palette)
        self.framed.emit()
        if scene.coarse and not self.session.lane.busy:
            self.session.catch_up()
        arrival = (self.session.arrivals, scene.final)
        if self.is_current and not scene.coarse and arrival != self._announced:
            self._announced = arrival
            if self.session.viewpoint.probe is None and scene.viewpoint.probe is None:
                self.session.look(probe=self.frame.probe.point)  # or it would jump about with every edit
            self.result_shown.emit()

    def _clear(self) -> None:
        self.frame = self._drawing = None
        session, palette = self.session, self.session.palette
        blank = Figure("", Axis("", (0, 1), visible=False), Axis("", (0, 1), visible=False))
        left, right, bottom, top = region = session.viewpoint.region or BLANK_REGION
        across, up = (*session.experiment.features, "")[:2]
        words = "" if len(session.experiment.data) else "Drag here to paint points"
        hint = Text((left + right) / 2, (bottom + top) / 2, words, palette.muted)
        canvas_to_paint = Figure(
            "", Axis(across, (left, right)), Axis(up, (bottom, top)), [Boxes([region], [palette.shade(0.1)]), hint]
        )
        for canvas in self._canvases:
            self._canvases[canvas] = None
            canvas.show_figure(blank if canvas.region is None else canvas_to_paint, palette)
        self.framed.emit()
