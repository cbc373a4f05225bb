"""Watching the model learn: its curves, and a transport that winds the whole window back."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from csviz.common.quality import Quality
from csviz.gui.plots.live import LivePlot
from csviz.gui.tabs.parts import Maps, evenly, page
from csviz.gui.widgets.controls import Slider, label, row, tool
from csviz.gui.widgets.grey import NO_STEPS, grey_out
from csviz.gui.widgets.theme import icon
from csviz.gui.work.renderer import Renderer

_PLAYING_MS = 5000  # for the whole history


class TrainingTab(QWidget):
    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        self._renderer, self._session, self._trainer = renderer, renderer.session, renderer.trainer
        self.curves = [LivePlot(name, renderer, optional=True) for name in ("training", "gap")]
        self.play = tool("play", "Play or pause", self._toggle)
        self.back = tool("back", "One step back", lambda: self._go(self._step - 1))
        self.forward = tool("forward", "One step on", lambda: self._go(self._step + 1))
        self.scrubber = Slider("Training iteration", (0, 1), steps=1)
        self.position = label(role="muted")
        self._clock = QTimer(self)
        self._clock.timeout.connect(self._tick)
        transport = row(self.back, self.play, self.forward, self.scrubber, self.position)
        self.setLayout(page((Maps(renderer, ("predictor", "adversary")), 3), (transport, 0), (evenly(*self.curves), 2)))
        self.scrubber.chosen.connect(lambda step: self._go(round(step)))
        for plot in self.curves:
            plot.clicked.connect(lambda point: self._go(round(point[0])))
        self._session.viewpoint_changed.connect(self._follow)
        self._trainer.result_changed.connect(self._follow)
        self._follow()

    def showEvent(self, event: object) -> None:
        self._trainer.shows_every_draft = True

    def hideEvent(self, event: object) -> None:
        """The other tabs show the finished model."""
        self._trainer.shows_every_draft = False
        self._pause()
        self._session.change_view(step=None)

    @property
    def _last(self) -> int:
        return len(self._trainer.result.history) - 1 if self._trainer.result else -1

    @property
    def _step(self) -> int:
        """The final model is one step past the history, because it may be an earlier, better iterate."""
        step = self._session.viewpoint.step
        return self._last + 1 if step is None else min(step, self._last + 1)

    def _go(self, step: int) -> None:
        self._session.change_view(step=None if step > self._last else max(step, 0))

    def _toggle(self) -> None:
        if self._clock.isActive():
            self._pause()
        else:
            self._go(0 if self._step >= self._last else self._step)
            self._clock.start(min(max(_PLAYING_MS // (self._last + 2), 30), 300))
            self.play.setIcon(icon("pause"))

    def _pause(self) -> None:
        self._clock.stop()
        self.play.setIcon(icon("play"))

    def _tick(self) -> None:
        if not self._renderer.busy:
            self._go(self._step + 1)
        if self._step > self._last:
            self._pause()

    def _follow(self) -> None:
        result, last = self._trainer.result, self._last
        for control in (self.play, self.back, self.forward, self.scrubber):
            grey_out(control, "" if last > 0 else NO_STEPS)
        self.scrubber.set_steps(max(last + 1, 1))
        self.scrubber.show_value(self._step)
        if result is None or last <= 0:
            self.position.setText("This model has no steps to show")
            return
        total = result.history[last].iteration
        ending = f"Iteration {total} so far" if result.quality is Quality.DRAFT else f"Final, after {total}"
        self.position.setText(
            ending if self._step > last else f"Iteration {result.history[self._step].iteration} of {total}"
        )
        self.position.setMinimumWidth(self.position.fontMetrics().horizontalAdvance(f"Iteration {total} of {total}0"))
