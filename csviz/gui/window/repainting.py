"""Postpones Qt's layout and paint work between frames, so that dragging a cost stays smooth."""

from collections.abc import Sequence

from PySide6.QtCore import QCoreApplication, QEvent, QObject, QTimer
from PySide6.QtWidgets import QLayout, QWidget

from csviz.common.quality import Quality
from csviz.gui.work.renderer import Renderer

_MAX_PAINT_DELAY_MS = 45


class LayoutThrottle(QObject):
    """Lays the panels out during a drag only for complete frames, and not for partial ones.

    Each new number makes Qt lay a whole panel out again, which takes longer than painting both maps. Create this after
    the panels, so that it receives each frame after they do.
    """

    def __init__(self, renderer: Renderer, panels: Sequence[QWidget], parent: QObject) -> None:
        super().__init__(parent)
        self._renderer = renderer
        layouts = [panel.layout() for panel in panels]
        self._layouts: list[QLayout] = [layout for layout in layouts if layout is not None]
        renderer.frame_ready.connect(self._update_layouts)
        renderer.session.released.connect(self._update_layouts)

    def _update_layouts(self) -> None:
        """Lay the panels out now unless the frame is partial, and keep them frozen while a drag lasts."""
        frame = self._renderer.frame
        is_dragging = self._renderer.session.gesture is not None
        if is_dragging and frame and frame.quality is Quality.PARTIAL:
            return
        for layout in self._layouts:
            layout.setEnabled(True)
            layout.activate()
            layout.setEnabled(not is_dragging)


class PaintThrottle(QObject):
    """Delays painting after an edit until its frame is ready, unless the frame is slow to come.

    Painting the slider and the cost first would take the GIL from the workers that compute the frame.
    """

    def __init__(self, renderer: Renderer, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._renderer = renderer
        self._is_paint_pending = False
        self._delay = QTimer(self, singleShot=True, interval=_MAX_PAINT_DELAY_MS)
        self._delay.timeout.connect(self._resume_painting)
        renderer.trainer.worker.changed.connect(self._delay_while_training)
        renderer.frame_ready.connect(self._resume_painting)
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Swallow the window's requests to paint during the delay."""
        is_delayed = event.type() == QEvent.Type.UpdateRequest and self._delay.isActive()
        if is_delayed:
            self._is_paint_pending = True
        return is_delayed

    def _delay_while_training(self) -> None:
        """Start the delay when training starts, unless training has already proved slow."""
        worker = self._renderer.trainer.worker
        if worker.busy and not worker.is_slow and not self._delay.isActive():
            self._delay.start()

    def _resume_painting(self) -> None:
        """End the delay, and repeat any request to paint that was swallowed."""
        self._delay.stop()
        if self._is_paint_pending:
            self._is_paint_pending = False
            QCoreApplication.postEvent(self._window, QEvent(QEvent.Type.UpdateRequest))
