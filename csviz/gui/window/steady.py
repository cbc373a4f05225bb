"""Holding the side panels' layouts still during a drag."""

from collections.abc import Sequence

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QLayout, QWidget

from csviz.gui.work.renderer import Renderer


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
        if not (is_dragging and frame and frame.is_brief):
            for layout in self._layouts:
                layout.setEnabled(True)
                layout.activate()
                layout.setEnabled(not is_dragging)
