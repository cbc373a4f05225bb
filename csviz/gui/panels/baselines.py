"""The list of baselines, which shows the mean cost of other rules on the same rows.

Each baseline takes one line. Its tooltip gives the model's saving against it, with a confidence interval.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QHelpEvent
from PySide6.QtWidgets import QGridLayout, QLabel, QWidget

from csviz.common.text import aligned_numbers, format_number
from csviz.constraints.limit import Limit, broken_by_constant_action, broken_limits
from csviz.costs.outcome import Outcome
from csviz.costs.sheet import CostSheet
from csviz.evaluation.savings import (
    Baseline,
    best_constant_action,
    format_interval,
    mark_if_over_limit,
    other_baseline,
    saving_sentence,
)
from csviz.gui.state.session import Session
from csviz.gui.widgets.controls import label, plain_tip, set_optional_text, strong


class BaselineLine(NamedTuple):
    """One line of the list. `tooltip` is a function, so that the interval is computed only when it is asked for."""

    mean_cost: float
    markup: str
    tooltip: Callable[[], str] = lambda: ""


def current_decisions_line(today: Baseline, costs: CostSheet, rows_a_year: float | None) -> BaselineLine:
    """Return the line for today's decisions. It states a saving only if they keep the limits."""
    if today.breaks:
        markup = f"today's decisions: {strong('break a limit')}"
        return BaselineLine(today.mean_cost, markup, lambda: _violation_tooltip(today.breaks))
    saving = today.saving
    scale = rows_a_year or 1
    low, high = saving.interval
    interval = format_interval((low * scale, high * scale))
    markup = f"today's decisions<br>{_saving_markup(costs, saving.mean * scale)} ({interval})"
    return BaselineLine(today.mean_cost, markup, lambda: saving_sentence(costs, today, rows_a_year=rows_a_year))


def single_answer_line(
    outcome: Outcome, costs: CostSheet, limits: Sequence[Limit], saving_scale: float | None = None
) -> BaselineLine:
    """Return the line for the best single answer that keeps the limits, or if none does, for the best of all.

    With a `saving_scale`, it also states the saving on that many rows.
    """
    action = best_constant_action(limits, costs, outcome)
    name = costs.actions[action]
    mean_cost = float(outcome.single_costs[action])
    always = f"always {strong(name)}"
    violated = broken_by_constant_action(limits, costs, action, outcome.class_totals)
    if violated:
        markup = mark_if_over_limit(f"best single answer, {always}", violated)
        return BaselineLine(mean_cost, markup, lambda: _violation_tooltip(violated))

    def tooltip() -> str:
        """Describe the saving against always giving this answer."""
        return _saving_tooltip(f"always choosing {name!r}", outcome, outcome.deciding(action), costs)

    title = "best allowed single answer" if limits else "best single answer"
    markup = f"{title}, {always}"
    if saving_scale:
        markup += f"<br>{_saving_markup(costs, (mean_cost - outcome.mean_cost) * saving_scale)}"
    return BaselineLine(mean_cost, markup, tooltip)


def other_rule_line(
    markup: str, description: str, *, outcome: Outcome, other: Outcome, costs: CostSheet, limits: Sequence[Limit]
) -> BaselineLine:
    """Return the line for another rule's outcome on the same rows, which is marked if it breaks a limit there.

    `markup` names the rule in the list, and `description` names it in the tooltip.
    """
    violated = broken_limits(limits, costs, other)
    if violated:
        return BaselineLine(other.mean_cost, mark_if_over_limit(markup, violated), lambda: _violation_tooltip(violated))
    return BaselineLine(other.mean_cost, markup, lambda: _saving_tooltip(description, outcome, other, costs))


def _saving_markup(costs: CostSheet, saving: float) -> str:
    """Return the model's saving against a baseline. Under its name, an "extra profit" would seem the baseline's."""
    return f"{'model adds' if costs.gains else 'saving'} {strong(format_number(saving))}"


def game_bound_line(bound: float, randomised: Outcome) -> BaselineLine:
    """Return the line for the bound of Theorem 4, which says whether the randomised predictor is within it."""
    verdict = "holds" if randomised.mean_cost <= bound else "fails"
    tooltip = (
        "What the predictor pays against its adversary on these rows. The randomised predictor does no worse if the "
        "world has the statistics of the training rows, which a sample has only roughly."
    )
    return BaselineLine(bound, f"the game's bound (Theorem 4) {strong(verdict)} here", lambda: tooltip)


def _saving_tooltip(description: str, outcome: Outcome, other: Outcome, costs: CostSheet) -> str:
    """Return the sentence that says how much `outcome` saves against `other`."""
    baseline = other_baseline("", description, outcome, other, breaks=())
    return saving_sentence(costs, baseline)


def _violation_tooltip(limits: Sequence[Limit]) -> str:
    """Return the sentence that stands in for a saving when a baseline breaks these limits."""
    names = " or ".join(f"“{limit}”" for limit in limits)
    return f"No fair comparison: on these rows it does not keep {names}."


class BaselineList(QWidget):
    """Shows each baseline as a pair of labels: its mean cost and its name."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._baselines: list[BaselineLine] = []
        self.lines: list[tuple[QLabel, QLabel]] = []
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(1)
        self._grid.setColumnStretch(1, 1)

    def show_lines(self, baselines: list[BaselineLine], scale: float = 1) -> None:
        """Show these baselines, with their mean costs times `scale`, and hide any labels that are left over."""
        while len(self.lines) < len(baselines):
            self._add_labels()
        self._baselines = baselines
        cost_texts = aligned_numbers([baseline.mean_cost * scale + 0.0 for baseline in baselines])
        for index, (cost_label, name_label) in enumerate(self.lines):
            is_used = index < len(baselines)
            set_optional_text(cost_label, cost_texts[index] if is_used else "")
            set_optional_text(name_label, baselines[index].markup if is_used else "")

    def event(self, event: QEvent) -> bool:
        """Compute a line's tooltip just before Qt shows it."""
        if isinstance(event, QHelpEvent):
            tooltip = self._tooltip_at(event.pos())
            self.setToolTip(plain_tip(tooltip) if tooltip else "")
        return super().event(event)

    def _add_labels(self) -> None:
        """Add the labels for one more line."""
        cost_label = label(role="title")
        cost_label.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignTop)
        name_label = label(role="muted", wrap=True, rich=True)
        name_label.linkActivated.connect(self._unpin)
        self._grid.addWidget(cost_label, len(self.lines), 0)
        self._grid.addWidget(name_label, len(self.lines), 1)
        self.lines.append((cost_label, name_label))

    def _tooltip_at(self, position: QPoint) -> str:
        """Return the tooltip of the line at this position, or "" if there is no line."""
        child = self.childAt(position)
        for baseline, labels in zip(self._baselines, self.lines, strict=False):
            if child in labels:
                return baseline.tooltip()
        return ""

    def _unpin(self, link: str) -> None:
        """Forget the kept result whose "forget" link was clicked. The link's target is the index of its pin."""
        self._session.unpin(self._session.state.pins[int(link)])
