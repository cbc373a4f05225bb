"""Holding the window still between the frames that answer an edit."""

from collections.abc import Sequence

from PySide6.QtCore import QCoreApplication, QEvent, QObject, QTimer
from PySide6.QtWidgets import QLayout, QWidget

from csviz.common.quality import Quality
from csviz.gui.work.renderer import Renderer

_LONGEST_HOLD_MS = 45


class SteadyLayouts(QObject):
    """Each new number has Qt lay a whole panel out again, which takes longer than painting both maps.

    So in a drag that waits for a frame that is not brief. It must be made after the panels, to follow them.
    """

    def __init__(self, renderer: Renderer, panels: Sequence[QWidget], parent: QObject) -> None:
        super().__init__(parent)
        self._renderer = renderer
        self._layouts: list[QLayout] = [layout for panel in panels if (layout := panel.layout()) is not None]
        renderer.frame_ready.connect(self._follow)
        renderer.session.released.connect(self._follow)

    def _follow(self) -> None:
        frame, is_dragging = self._renderer.frame, self._renderer.session.gesture is not None
        if not (is_dragging and frame and frame.quality is Quality.PARTIAL):
            for layout in self._layouts:
                layout.setEnabled(True)
                layout.activate()
                layout.setEnabled(not is_dragging)


class OnePaintAFrame(QObject):
    """After an edit the window is painted with its answer, unless that is slow to come.

    Painting the slider and the cost first would take the interpreter from the workers that make the answer.
    """

    def __init__(self, renderer: Renderer, window: QWidget) -> None:
        super().__init__(window)
        self._window, self._renderer, self._is_owed = window, renderer, False
        self._hold = QTimer(self, singleShot=True, interval=_LONGEST_HOLD_MS)
        self._hold.timeout.connect(self._release)
        renderer.trainer.worker.changed.connect(self._follow_training)
        renderer.frame_ready.connect(self._release)
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        is_held = event.type() == QEvent.Type.UpdateRequest and self._hold.isActive()
        self._is_owed |= is_held
        return is_held

    def _follow_training(self) -> None:
        training = self._renderer.trainer.worker
        if training.busy and not (training.is_slow or self._hold.isActive()):
            self._hold.start()

    def _release(self) -> None:
        self._hold.stop()
        if self._is_owed:
            self._is_owed = False
            QCoreApplication.postEvent(self._window, QEvent(QEvent.Type.UpdateRequest))
