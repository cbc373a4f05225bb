"""Other mean costs on the same rows, one a line. Pointing at one gives the saving against it, with its interval."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QHelpEvent
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from csviz.common.text import aligned_numbers, format_number, shortened
from csviz.costs.limit import Limit, broken_by_single_answer, broken_limits
from csviz.costs.outcome import Outcome
from csviz.costs.sheet import CostSheet
from csviz.evaluation.savings import Baseline, best_single_answer, marked, other_baseline, saving_sentence, span
from csviz.gui.state.session import Session
from csviz.gui.widgets.controls import label, plain_tip, say, strong


class Line(NamedTuple):
    mean_cost: float
    markup: str
    tip: Callable[[], str] = str  # worked out only when it is asked for


def today_line(today: Baseline, costs: CostSheet) -> Line:
    """Return the line for today's decisions. It states a saving only if they keep the limits."""
    if today.breaks:
        return Line(today.mean_cost, f"today's decisions: {strong('break a limit')}", lambda: _breach(today.breaks))
    saving = today.saving
    markup = f"today's decisions<br>saving {strong(format_number(saving.mean))} ({span(saving.interval)})"
    return Line(today.mean_cost, markup, lambda: saving_sentence(costs, today))


def single_line(outcome: Outcome, costs: CostSheet, limits: Sequence[Limit]) -> Line:
    """Return the line for the best single answer that keeps the limits, or if none does, for the best of all."""
    action = best_single_answer(limits, costs, outcome)
    name = costs.actions[action]
    mean_cost = float(outcome.single_costs[action])
    always = f"always {strong(shortened(name, 14))}"
    if breaks := broken_by_single_answer(limits, costs, action):
        return Line(mean_cost, marked(f"best single answer, {always}", breaks), lambda: _breach(breaks))

    def tip() -> str:
        return _saving(f"always choosing {name!r}", outcome, outcome.deciding(action), costs)

    return Line(mean_cost, f"best {'allowed ' if limits else ''}single answer, {always}", tip)


def other_line(
    markup: str, phrase: str, outcome: Outcome, other: Outcome, costs: CostSheet, limits: Sequence[Limit]
) -> Line:
    """Return the line for another rule's outcome on the same rows, which is marked if it breaks a limit there."""
    if breaks := broken_limits(limits, costs, other):
        return Line(other.mean_cost, marked(markup, breaks), lambda: _breach(breaks))
    return Line(other.mean_cost, markup, lambda: _saving(phrase, outcome, other, costs))


def _saving(phrase: str, outcome: Outcome, other: Outcome, costs: CostSheet) -> str:
    return saving_sentence(costs, other_baseline("", phrase, outcome, other, breaks=()))


def _breach(limits: Sequence[Limit]) -> str:
    return f"No fair comparison: on these rows it does not keep {' or '.join(f'“{limit}”' for limit in limits)}."


class Baselines(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(1)
        self._grid.setColumnStretch(1, 1)
        self._shown: list[Line] = []
        self.lines: list[tuple[QLabel, QLabel]] = []

    def show_lines(self, lines: list[Line]) -> None:
        while len(self.lines) < len(lines):
            figure, text = label(role="title"), label(role="muted", wrap=True, rich=True)
            figure.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignTop)
            text.linkActivated.connect(self._unpin)
            self._grid.addWidget(figure, len(self.lines), 0)
            self._grid.addWidget(text, len(self.lines), 1)
            self.lines.append((figure, text))
        self._shown, spelt = lines, aligned_numbers([line.mean_cost for line in lines])
        for at, (figure, text) in enumerate(self.lines):
            say(figure, spelt[at] if at < len(lines) else "")
            say(text, lines[at].markup if at < len(lines) else "")

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            under = self.childAt(event.pos())
            tips = (line.tip() for line, labels in zip(self._shown, self.lines, strict=False) if under in labels)
            self.setToolTip((tip := next(tips, "")) and plain_tip(tip))
        return super().event(event)

    def _unpin(self, number: str) -> None:
        self._session.unpin(self._session.state.pins[int(number)])
