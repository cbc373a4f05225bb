"""Holding the side panels' layouts still during a drag."""

import time
from collections.abc import Sequence

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from csviz.gui.work.renderer import Renderer

_SECONDS_BETWEEN = 0.2


class SteadyLayouts(QObject):
    """Each new sentence has Qt lay a whole panel out again, which takes longer than painting both maps.

    So in a drag it is done only now and then, and whenever a widget comes or goes.
    """

    def __init__(self, renderer: Renderer, panels: Sequence[QWidget], parent: QObject) -> None:
        super().__init__(parent)
        self._session, self._panels = renderer.session, panels
        self._layouts = [layout for panel in panels if (layout := panel.layout()) is not None]
        self._hidden: list[bool] = []
        self._due = 0.0
        renderer.frame_ready.connect(self._follow)
        self._session.released.connect(self._follow)

    def _follow(self) -> None:
        is_dragging = self._session.gesture is not None
        hidden = [w.isHidden() for panel in self._panels if is_dragging for w in panel.findChildren(QWidget)]
        if hidden != self._hidden or (is_dragging and time.perf_counter() > self._due):
            self._hidden, self._due = hidden, time.perf_counter() + _SECONDS_BETWEEN
            for layout in self._layouts:
                layout.setEnabled(True)
                layout.activate()
                layout.setEnabled(not is_dragging)
