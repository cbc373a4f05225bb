"""The status bar: how the last fit went, or what is being done, with a way to stop it."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar

from csviz.common.text import format_number
from csviz.experiment.result import Result
from csviz.gui.files.jobs import FileJobs
from csviz.gui.widgets.controls import label, named, restyle, tool
from csviz.gui.widgets.keys import key_name
from csviz.gui.work.trainer import Trainer

_WORD_MS = 6000


class StatusBar(QStatusBar):
    def __init__(self, trainer: Trainer, jobs: FileJobs) -> None:
        super().__init__()
        self._trainer, self._session, self._jobs = trainer, trainer.session, jobs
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
        self._forget = QTimer(self, singleShot=True, interval=_WORD_MS)
        self._forget.timeout.connect(self.word.clear)
        self._session.announced.connect(self._show_word)
        for signal in (trainer.result_changed, trainer.worker.changed, self._session.released, jobs.changed):
            signal.connect(self._follow)
        self._follow()

    def stop_work(self) -> None:
        self._jobs.cancel()
        if self._trainer.worker.busy:
            self._trainer.stop()

    def _show_word(self, word: str) -> None:
        self.word.setText(self.fontMetrics().elidedText(word, Qt.TextElideMode.ElideRight, self.width() // 2))
        self._forget.start()

    def _follow(self) -> None:
        session, trainer, result = self._session, self._trainer, self._trainer.result
        slow = next((worker for worker in (*self._jobs.workers, trainer.worker) if worker.is_slow), None)
        self.bar.setVisible(slow is not None)
        self.stop.setVisible(slow is not None)
        is_fine = True
        if slow:
            doing, done = slow.progress
            self.bar.setRange(0, 0 if done is None else 100)
            self.bar.setValue(round(100 * (done or 0)))
            is_draft = trainer.worker.busy and result and result.draft and result.experiment is session.experiment
            self.text.setText(f"{doing or 'Training'}…" + " The picture is an early result." * bool(is_draft))
        elif trainer.is_current and result:
            is_fine = result.converged
            self.text.setText("Showing a saved model" if session.state.opened else _how_it_went(result))
        elif result and result.approximate and session.gesture:
            self.text.setText("Approximate while you drag; exact when you let go")
        elif not (trainer.worker.busy or self._jobs.busy or session.gesture):
            self.text.setText(
                "Not trained" if trainer.problem else f"Out of date. Press {key_name('Ctrl+R')} to train."
            )
        restyle(self.text, "role", "muted" if is_fine else "problem")


def _how_it_went(result: Result) -> str:
    seconds = result.seconds
    took = f"trained in {seconds * 1000:.0f} ms" if seconds < 1 else f"trained in {seconds:.1f} s"
    certificate = f" (gap {format_number(result.model.estimator.gap_, 2)})" if result.model.plays_game else ""
    if not result.converged:
        return f"Stopped short of convergence{certificate} · {took}"
    return f"Optimal{certificate} · {took}" if certificate else f"{result.model.kind.title} · {took}"
