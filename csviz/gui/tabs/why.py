"""Why the model decides as it does: for the row that is picked, or else at the probe."""

from __future__ import annotations

import html
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from csviz.common.quality import Quality
from csviz.gui.files.jobs import later
from csviz.gui.widgets.controls import label
from csviz.gui.work.renderer import Renderer
from csviz.gui.work.worker import Worker

if TYPE_CHECKING:
    from csviz.explain.row_explanation import Account
    from csviz.figures.maps.probe import Probe


class Why(QWidget):
    """It keeps its height as the probe moves, so that the plots hold still."""

    def __init__(self, renderer: Renderer, at_probe: Callable[[Probe], str], *, of_rows: bool = True) -> None:
        super().__init__()
        self._renderer, self._at_probe, self._of_rows = renderer, at_probe, of_rows
        self._asked: object = None
        self._least = 0
        self.worker = Worker("why", self, gives_way_to=renderer.is_urgent)
        self.text = label(wrap=True, rich=True)
        self.text.setAccessibleName("Why this decision is made")
        self.text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.text.setParent(self)  # outside any layout, or each new sentence would have the whole tab laid out again
        renderer.frame_ready.connect(self.follow)

    def showEvent(self, event: QShowEvent) -> None:
        self.follow()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._least = 0
        self._fit()

    def follow(self) -> None:
        if not self.isVisible():
            return
        frame = self._renderer.frame
        row = frame.picked_row if frame and self._of_rows and not self._renderer.session.state.opened else None
        if frame is None or row is None:
            self._asked = None
            self.worker.cancel()
            self.text.setEnabled(True)
            self.text.setToolTip("")
            self.text.setText(html.escape(self._at_probe(frame.probe), quote=False) if frame else "")
            self._fit()
        elif (asked := (frame.scene.result, frame.scene.viewpoint.rows, row)) != self._asked:
            self._asked = asked
            self.text.setEnabled(frame.scene.quality is not Quality.PREVIEW)  # in a drag, the answer waits
            self.worker.submit(later("explain.row_explanation:account_of", *asked), self._show)

    def _show(self, account: Account) -> None:
        figures = html.escape(f"{account.chances} {account.costs}")
        self.text.setText(f"<b>{html.escape(account.decision)}</b> {figures}<br>{html.escape(account.reasons)}")
        self.text.setToolTip("The reasons describe the model, not causes in the world")
        self.text.setEnabled(True)
        self._fit()

    def _fit(self) -> None:
        """For the probe it only grows, until its width changes."""
        needed = max(2 * self.text.fontMetrics().lineSpacing() + 2, self.text.heightForWidth(self.width()))
        self._least = 0 if self._asked else max(self._least, needed)
        self.setFixedHeight(self._least or needed)
        self.text.resize(self.size())
