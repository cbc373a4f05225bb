"""The status bar: how the last fit went, or what is being done, with a way to stop it."""

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar

from csviz.common.text import format_number
from csviz.experiment.result import Result
from csviz.gui.files.jobs import Errands
from csviz.gui.widgets.controls import label, named, restyle, tool
from csviz.gui.work.renderer import Stage

_PATIENCE_MS = 180  # quicker work shows no sign of waiting, so that nothing flickers
_WORD_MS = 6000


class StatusBar(QStatusBar):
    stale_changed = Signal(bool)

    def __init__(self, stage: Stage, errands: Errands) -> None:
        super().__init__()
        self._stage, self._session, self._errands = stage, stage.session, errands
        self._doing: tuple[str, float | None] = ("Training", None)
        self._has_waited = False
        self._last_looks = (False, False)
        self.text, self.word = label(role="muted"), label(role="title")
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.bar = named(QProgressBar(textVisible=False), "Progress")
        self.bar.setFixedWidth(130)
        self.stop = tool("close", "Stop (Esc)", self.stop_work)
        self.setSizeGripEnabled(False)
        self.setContentsMargins(8, 0, 8, 0)
        self.setMinimumHeight(self.stop.sizeHint().height() + 2)
        self.addWidget(self.text, 1)
        for widget in (self.word, self.bar, self.stop):
            self.addPermanentWidget(widget)
        self._patience = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self._patience.timeout.connect(self._waited)
        self._forget = QTimer(self, singleShot=True, interval=_WORD_MS)
        self._forget.timeout.connect(self.word.clear)
        session = self._session
        session.told.connect(self._tell)
        for signal in (session.lane.progressed, errands.progressed):
            signal.connect(self._progress)
        for signal in (
            session.result_changed,
            session.released,
            session.lane.busy_changed,
            errands.busy_changed,
            stage.framed,
        ):
            signal.connect(self._follow)
        self._follow()

    def stop_work(self) -> None:
        self._errands.cancel()
        if self._session.lane.busy:
            self._session.stop()

    def _tell(self, word: str) -> None:
        self.word.setText(self.fontMetrics().elidedText(word, Qt.TextElideMode.ElideRight, self.width() // 2))
        self._forget.start()

    def _progress(self, doing: str, done: float | None) -> None:
        self._doing = (doing, done)
        if self._has_waited:
            self._follow()

    def _waited(self) -> None:
        self._has_waited = True
        self._follow()

    def _follow(self, *ignored: object) -> None:
        session, result = self._session, self._session.result
        working = session.lane.busy or self._errands.busy
        if not working or (session.gesture and self.sender() is self._stage):
            self._has_waited = False
            self._patience.stop()
        if not working:
            self._doing = ("Training", None)
        elif not self._has_waited and not self._patience.isActive():
            self._patience.start()
        self.bar.setVisible(self._has_waited)
        self.stop.setVisible(self._has_waited)
        is_fine = True
        if self._has_waited:
            doing, done = self._doing
            self.bar.setRange(0, 0 if done is None else 100)
            self.bar.setValue(round(100 * (done or 0)))
            early = session.lane.busy and result and result.draft and result.experiment is session.experiment
            self.text.setText(f"{doing}…" + " The picture is an early result." * bool(early))
        elif session.is_current and result:
            is_fine = result.converged
            self.text.setText("Showing a saved model" if session.state.opened else _how_it_went(result))
        elif not working and not session.gesture:
            self.text.setText("Not trained" if session.problem else "Out of date. Press Ctrl+R to train.")
        restyle(self.text, "role", "muted" if is_fine else "problem")
        behind = result is not None and result.experiment is not session.experiment
        stale = behind and (self._has_waited or not (session.lane.busy or session.gesture))
        if (stale, self._has_waited) != self._last_looks:
            self._last_looks = (stale, self._has_waited)
            self.stale_changed.emit(stale)


def _how_it_went(result: Result) -> str:
    seconds = result.seconds
    took = f"trained in {seconds * 1000:.0f} ms" if seconds < 1 else f"trained in {seconds:.1f} s"
    gap = getattr(result.model.estimator, "gap_", None) if result.model.kind.family == "game" else None
    certificate = "" if gap is None else f" (gap {format_number(gap, 2)})"
    if not result.converged:
        return f"Stopped short of convergence{certificate} · {took}"
    return f"Optimal{certificate} · {took}" if certificate else f"{result.model.kind.title} · {took}"
