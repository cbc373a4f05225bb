"""Reading and writing in the background. Each errand has a lane of its own, so none cancels another."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QObject, Signal

from csviz.common.errors import explained
from csviz.common.progress import report
from csviz.gui.state.session import Session
from csviz.gui.widgets.notices import Notice
from csviz.gui.work.worker import Lane


class Errands(QObject):
    progressed = Signal(str, object)
    busy_changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self._lanes: list[Lane] = []

    @property
    def busy(self) -> bool:
        return any(lane.busy for lane in self._lanes)

    def run(
        self,
        doing: str,
        work: Callable[[], Any],
        done: Callable[[Any], object],
        refused: Callable[[Exception], object] | None = None,
    ) -> Callable[[], None]:
        """Bad input goes to `refused`, or by default into a notice. Gives a function that cancels the errand."""
        lane = Lane("errand", self)
        self._lanes.append(lane)
        lane.progressed.connect(self.progressed)
        lane.busy_changed.connect(self._tidy)

        def announced() -> Any:
            report(doing)
            return work()

        def fail(error: Exception) -> None:
            if not isinstance(error, ValueError | OSError | MemoryError):
                raise error
            (refused or self.complain)(error)

        lane.submit(announced, done, fail)
        return lambda: lane.cancel() if lane in self._lanes else None

    def complain(self, error: Exception) -> None:
        self._session.notify(Notice(explained(error), is_problem=True))

    def cancel(self) -> None:
        for lane in list(self._lanes):
            lane.cancel()

    def _tidy(self) -> None:
        for lane in [lane for lane in self._lanes if not lane.busy]:
            # A cancelled errand may still be on its way to a checkpoint. Its lane stays until its thread has gone.
            if lane.close(patience=0.01):
                self._lanes.remove(lane)
                lane.deleteLater()
        self.busy_changed.emit()
