"""The status bar, which says whether the result is up to date, or shows slow work with a button that stops it."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QStatusBar

from csviz.common.quality import Quality
from csviz.common.text import format_number
from csviz.experiment.result import Result
from csviz.gui.files.jobs import FileJobs
from csviz.gui.widgets.controls import key_name, label, restyle, tool, with_accessible_name
from csviz.gui.work.trainer import Trainer
from csviz.gui.work.worker import Worker

_ANNOUNCEMENT_MS = 6000  # how long a message such as "Copied the plot" stays


class StatusBar(QStatusBar):
    """Shows the state of training on the left, and announcements and progress on the right."""

    def __init__(self, trainer: Trainer, jobs: FileJobs) -> None:
        super().__init__()
        self._trainer = trainer
        self._session = trainer.session
        self._jobs = jobs
        self._shows_details = False
        self._build_widgets()
        self._lay_out()
        self._connect_signals()
        self._refresh()

    def _build_widgets(self) -> None:
        """Create the labels, the progress bar, the stop button and the timer that clears an announcement."""
        self.text = label(role="muted")
        self.text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.announcement = label(role="title")
        self.progress_bar = with_accessible_name(QProgressBar(textVisible=False), "Progress")
        self.progress_bar.setFixedWidth(130)
        self.stop = tool("close", "Stop (Esc)", self.stop_work)
        self._announcement_timer = QTimer(self, singleShot=True, interval=_ANNOUNCEMENT_MS)

    def _lay_out(self) -> None:
        """Place the widgets, in a bar that keeps its height whether or not the stop button is shown."""
        self.setSizeGripEnabled(False)
        self.setContentsMargins(8, 0, 8, 0)
        self.setMinimumHeight(self.stop.sizeHint().height() + 2)
        self.addWidget(self.text, 1)
        for widget in (self.announcement, self.progress_bar, self.stop):
            self.addPermanentWidget(widget)

    def _connect_signals(self) -> None:
        """Follow announcements, training and file jobs."""
        self._announcement_timer.timeout.connect(self.announcement.clear)
        self._session.announced.connect(self._announce)
        trainer = self._trainer
        for signal in (trainer.result_changed, trainer.worker.changed, self._session.released, self._jobs.changed):
            signal.connect(self._refresh)
        self._session.style_changed.connect(self._refresh)

    def show_details(self, is_wanted: bool) -> None:
        """Start or stop saying how each fit ended and how long it took."""
        self._shows_details = is_wanted
        self._refresh()

    def stop_work(self) -> None:
        """Cancel the file jobs and any training."""
        self._jobs.cancel()
        if self._trainer.worker.busy:
            self._trainer.stop()

    def _announce(self, message: str) -> None:
        """Show a message for a few seconds."""
        max_width = self.width() // 2
        self.announcement.setText(self.fontMetrics().elidedText(message, Qt.TextElideMode.ElideRight, max_width))
        self._announcement_timer.start()

    def _refresh(self) -> None:
        """Update the text and the progress bar. During quick work the text stays as it was."""
        session = self._session
        trainer = self._trainer
        result = trainer.result
        slow_worker = next((worker for worker in (*self._jobs.workers, trainer.worker) if worker.is_slow), None)
        self.progress_bar.setVisible(slow_worker is not None)
        self.stop.setVisible(slow_worker is not None)
        is_warning = False
        if slow_worker:
            self._show_progress(slow_worker)
        elif trainer.is_current and result:
            is_warning = not result.converged
            self.text.setText(self._describe_current(result))
        elif result and result.quality is Quality.PREVIEW and session.gesture:
            self.text.setText("Approximate while you drag; exact when you let go")
        elif not (trainer.worker.busy or self._jobs.busy or session.gesture):
            out_of_date = f"Out of date. Press {key_name('Ctrl+R')} to train."
            self.text.setText("Not trained" if trainer.problem else out_of_date)
        restyle(self.text, "role", "problem" if is_warning else "muted")

    def _describe_current(self, result: Result) -> str:
        """Return the text for a result that is up to date. A fit that stopped short says so even unasked."""
        if self._session.state.opened:
            return "Showing a saved model"
        if self._shows_details and not self._session.is_projecting:
            return _describe_fit(result)
        if not result.converged:
            return "Stopped short of convergence"
        return "" if self._session.is_projecting else "Up to date"

    def _show_progress(self, worker: Worker) -> None:
        """Show what a slow worker is doing, and how far it has got if that is known."""
        activity, fraction_done = worker.progress
        self.progress_bar.setRange(0, 0 if fraction_done is None else 100)
        self.progress_bar.setValue(round(100 * (fraction_done or 0)))
        text = f"{activity or 'Training'}…"
        result = self._trainer.result
        if (
            self._trainer.worker.busy
            and result
            and result.quality is Quality.DRAFT
            and result.experiment is self._session.experiment
        ):
            text += " The picture is an early result."
        self.text.setText(text)


def _describe_fit(result: Result) -> str:
    """Say whether a fit converged and how long it took, with the duality gap for a model that plays a game."""
    seconds = result.seconds
    duration = f"trained in {seconds * 1000:.0f} ms" if seconds < 1 else f"trained in {seconds:.1f} s"
    gap = f" (gap {format_number(result.model.estimator.gap_, 2)})" if result.model.plays_game else ""
    if not result.converged:
        return f"Stopped short of convergence{gap} · {duration}"
    if result.model.plays_game:
        return f"Optimal{gap} · {duration}"
    return f"{result.model.kind.title} · {duration}"
