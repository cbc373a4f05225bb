"""Postpones the window's painting after an edit until the edit's frame is ready."""

from PySide6.QtCore import QCoreApplication, QEvent, QObject
from PySide6.QtWidgets import QWidget

from csviz.gui.work.loop import LiveLoop


class PaintHold(QObject):
    """Holds back the window's painting for as long as the scheduler asks.

    Painting the slider and the cost first would show them beside the numbers of the old cost, and would take the GIL
    from the workers that compute the new ones.
    """

    def __init__(self, loop: LiveLoop, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._scheduler = loop.scheduler
        self._is_paint_pending = False
        loop.phase_changed.connect(self._resume_painting)
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Swallow the window's requests to paint while painting is held."""
        is_held = event.type() == QEvent.Type.UpdateRequest and self._scheduler.holds_painting
        if is_held:
            self._is_paint_pending = True
        return is_held

    def _resume_painting(self) -> None:
        """Repeat a request to paint that was swallowed, if painting is no longer held."""
        if self._is_paint_pending and not self._scheduler.holds_painting:
            self._is_paint_pending = False
            QCoreApplication.postEvent(self._window, QEvent(QEvent.Type.UpdateRequest))
