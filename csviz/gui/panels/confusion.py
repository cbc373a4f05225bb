"""What the confusion matrix shows, and the limits that are set in it.

`ConfusionModel` holds an outcome's counts, and how each differs from another result's. `LimitModel` adds the limits,
and `confusion_table.py` has the view, which handles the keys and the mouse.

A limit applies to a `Place`, which is `(action, actual)`. A cell has both indices. A margin, which is the heading of a
row or a column, has None for the other one. A floor on precision has its own place, and is typed in `PrecisionTable`.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from csviz.common.arrays import Floats
from csviz.common.cache import cached
from csviz.common.errors import InputError
from csviz.common.text import format_count, format_number, shortened
from csviz.constraints.frontier import selected_limit
from csviz.constraints.limit import PRECISION, Limit, Measure, Place, measure, parse_share, percent
from csviz.constraints.limit_summary import heading
from csviz.costs.outcome import Outcome
from csviz.costs.wording import Wording
from csviz.experiment.result import Result
from csviz.figures.palette import Palette
from csviz.gui.panels.matrix import CellContent, Index, MatrixModel, Role
from csviz.gui.state.session import Session
from csviz.gui.widgets.controls import plain_tip
from csviz.runtime.reading.labels import as_number

_MAX_CLASSES_WITH_ZEROS = 8  # a larger table is mostly zeros, which would hide the rest, so it shows dots for them


def round_share(share: float) -> float:
    """Round a share and clip it to [0, 1], so that a dragged or clicked limit looks like a typed one."""
    decimals = 2 if share >= 0.1 else 3
    return min(max(round(share, decimals), 0.0), 1.0)


def select_limit(session: Session, limit: Limit) -> None:
    """Select a cell that stands for this limit, preferring the cell already selected, and then a mistake."""
    experiment = session.experiment
    covered = limit.cells(experiment.costs.outline)
    cells = [(action, actual) for action, actual in np.argwhere(covered).tolist()]
    cells.sort(key=lambda cell: (cell != session.viewpoint.cell, experiment.costs.is_right[cell]))
    for cell in cells:
        index = selected_limit(experiment.limits_by_place, cell)
        if index is not None and experiment.limits[index] == limit:
            session.change_view(cell=cell)
            return


class ConfusionModel(MatrixModel):
    """Holds an outcome's confusion matrix, as counts, as shares of each class or as costs."""

    def __init__(self, palette: Palette, parent: QWidget) -> None:
        super().__init__(palette, parent)
        self.outcome: Outcome | None = None
        self._reference: Outcome | None = None
        self._reference_name = ""
        self._mode = "counts"
        # These are [action][actual]. Lists are quicker than arrays when read a cell at a time.
        self._values: list[list[float]] = []
        self._changes: list[list[float]] = []
        self._shades: list[list[float]] = []

    def show_outcome(
        self,
        palette: Palette,
        outcome: Outcome | None,
        mode: str,
        reference: Outcome | None = None,
        reference_name: str = "",
    ) -> None:
        """Show an outcome, and each cell's change from `reference`. `mode` is "counts", "shares" or "cost"."""
        self.outcome = outcome
        self._reference = reference
        self._reference_name = reference_name
        self._mode = mode
        if outcome is not None:
            wording = palette.costs.wording
            values = self._values_of(outcome, wording)
            changes = values - self._values_of(reference or outcome, wording)
            burden = outcome.burden
            relative_burden = burden / (burden.max() or 1)
            self._values = values.tolist()
            self._changes = changes.tolist()
            self._shades = (0.9 * relative_burden**0.7).tolist()
        self.refresh(palette)

    def entry(self, action: int, actual: int) -> CellContent:
        """Return a cell's value, with its change from the reference unless that rounds to zero."""
        if self.outcome is None:
            return CellContent("–", 0)
        value = self._values[action][actual]
        change = self._changes[action][actual]
        change_text = _format_value(abs(change), self._mode)
        if change_text.strip("0.%"):
            sign = "+" if change > 0 else "−"
            change_text = sign + change_text
        else:
            change_text = ""
        if value == 0 and not change_text and self.columnCount() > _MAX_CLASSES_WITH_ZEROS:
            return CellContent("·", 0)
        return CellContent(_format_value(value, self._mode), self._shades[action][actual], change_text)

    def sentence(self, action: int, actual: int, emphasise: Callable[[str], str] = str) -> str:
        """Describe a cell's count, how that has changed, and what it costs. `emphasise` formats names and sums."""
        outcome = self.outcome
        if outcome is None:
            return ""
        text = self._describe_count(outcome, action, actual, emphasise)
        cell_cost = outcome.bill[action, actual]
        if not cell_cost:
            return f"{text}."
        price = self.palette.costs.wording.phrase(cell_cost, markup=emphasise)
        if outcome.class_multipliers is None:
            return f"{text}. That {price}."
        multiplier = format_number(outcome.class_multipliers[actual])
        return f"{text}. At the class shares in use a {outcome.counted_unit} counts as {multiplier}, so that {price}."

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        """Return the count itself for `UserRole`."""
        if role != Role.UserRole:
            return super().data(index, role)
        if self.outcome is None:
            return None
        return self.outcome.confusion[index.row(), index.column()].item()

    def _describe_count(self, outcome: Outcome, action: int, actual: int, emphasise: Callable[[str], str]) -> str:
        """Return a clause such as "3 rows of A were predicted as B, 2 more than before"."""
        costs = self.palette.costs
        count = outcome.confusion[action, actual]
        unit = outcome.counted_unit
        if outcome.is_randomised:
            amount = f"On average {count:,.1f} {unit}s"
        elif count == 1:
            amount = f"{format_count(count)} {unit}"
        else:
            amount = f"{format_count(count)} {unit}s"
        verb = "was" if count == 1 else "were"
        decision = costs.decided_as(action)
        text = f"{amount} of {emphasise(costs.classes[actual])} {verb} {decision} {emphasise(costs.actions[action])}"
        change = round(float(count - self._reference.confusion[action, actual]), 1) if self._reference else 0
        if change:
            direction = "more" if change > 0 else "fewer"
            text += f", {format_number(abs(change))} {direction} than {self._reference_name}"
        return text

    def _values_of(self, outcome: Outcome, wording: Wording) -> Floats:
        """Return the outcome's matrix for the present mode, with shape (n_actions, n_classes)."""
        if self._mode == "counts":
            return np.asarray(outcome.confusion, float)
        if self._mode == "shares":
            return np.asarray(outcome.shares, float)
        return wording.signed(np.asarray(outcome.bill, float))


@cached(maxsize=1024, hashable=True)
def _format_value(value: float, mode: str) -> str:
    """Format a count, a share or a cost for a cell."""
    if mode == "shares":
        return f"{value:.0%}"
    if mode == "counts":
        return format_number(round(value, 1))
    return format_number(value)


class LimitModel(ConfusionModel):
    """Adds the limits to the confusion matrix. Each has a badge in its cell or margin, and typing there sets one."""

    refused = Signal(str)  # why the text that was typed is not a limit

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(session.palette, parent)
        self._session = session
        self.limits: dict[Place, Limit] = {}
        self.result: Result | None = None  # the result whose counts are shown
        session.experiment_changed.connect(self._update_limits)
        self.modelReset.connect(self._update_limits)

    @property
    def accepts_limits(self) -> bool:
        """Whether a limit can be set now, which needs counts for the experiment's present classes and actions."""
        return self.outcome is not None and self._matches_experiment and not self._session.state.opened

    @property
    def _matches_experiment(self) -> bool:
        """Whether the matrix on show has the experiment's classes and actions. It lags behind while a model trains."""
        shown = self.palette.costs
        current = self._session.experiment.costs
        return shown.actions == current.actions and shown.classes == current.classes

    def limit_at(self, place: Place, value: float = 1.0) -> Limit:
        """Return a limit on this cell or margin, without setting it."""
        return Limit.at(place, self.palette.costs.outline, value)

    def drag_start(self, place: Place) -> float:
        """Return the limit from which a drag starts: the present one, or else one that leaves the count as it is."""
        if place in self.limits:
            return self.limits[place].value
        share = float(np.nan_to_num(self._measure(place).share))
        if self.result is None:
            return share
        return self.result.limit_summary.limit_for_target(self.limit_at(place), share)

    def drag_limit(self, place: Place, share: float) -> None:
        """Set a limit as a drag does, which stops at the tightest one that the rows can promise."""
        tightest = 0.0 if self.result is None else self.result.limit_summary.tightest(self.limit_at(place))
        self.set_limit(place, max(round_share(share), tightest))

    def set_limit(self, place: Place, share: float) -> bool:
        """Set a limit and select it. Return whether the edit was accepted."""
        accepted = self._session.edit("limit", lambda old: old.with_limit(place, share))
        if accepted:
            select_limit(self._session, self.limit_at(place, share))
        return accepted

    def enter(self, place: Place, value: Any) -> bool:
        """Set a limit from a count of the rows shown, or from a share such as "5%". An empty value removes it.

        Return whether the value was accepted.
        """
        if not self.accepts_limits:
            return False
        text = "" if value is None else str(value)
        is_floor = place[1] == PRECISION
        text = re.sub(r"^\s*(≥|>=)" if is_floor else r"^\s*(≤|<=)", "", text).strip()
        if not text:
            return self._session.edit("remove limit", lambda old: old.with_limit(place, None))
        if place in self.limits and text == self.edit_text(place):
            return True  # the text was left as it was, so its rounding must not change the limit
        is_percentage = isinstance(value, str) and self._mode == "shares"
        try:
            return self.set_limit(
                place, _parse_floor(text) if is_floor else self._parse_limit(place, text, is_percentage)
            )
        except InputError as error:
            self.refused.emit(str(error))
            return False

    def edit_text(self, place: Place) -> str:
        """Return the text that an editor starts with, which is empty if there is no limit here."""
        return percent(self.limits[place].value, 4) if place in self.limits else ""

    def entry(self, action: int, actual: int) -> CellContent:
        """Return a cell's content, with any limit in place of the change in its count."""
        content = super().entry(action, actual)
        badge = self.badge((action, actual))
        return replace(content, change="", badge=badge) if badge else content

    def badge(self, place: Place) -> str:
        """Return the limit on a cell or margin, such as "≤5%"."""
        return f"≤{percent(self.limits[place].value, 2)}" if place in self.limits else ""

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        """Give a cell's limit to editors and screen readers."""
        place = (index.row(), index.column())
        if role == Role.EditRole:
            return self.edit_text(place)
        if role == Role.AccessibleDescriptionRole and place in self.limits:
            return heading(self.limits[place])
        return super().data(index, role)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        """Say in a heading's tooltip how to limit its margin."""
        usual = super().headerData(section, orientation, role)
        if role != Role.ToolTipRole or usual is None or not self.accepts_limits:
            return usual
        place = (None, section) if orientation == Qt.Orientation.Horizontal else (section, None)
        subject = self.limit_at(place).subject()
        return plain_tip(f"Drag down, or double-click and type, to limit the share {subject}")

    def flags(self, index: Index) -> Qt.ItemFlag:
        """Make the cells editable while limits can be set."""
        flags = super().flags(index)
        return flags | Qt.ItemFlag.ItemIsEditable if self.accepts_limits else flags

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        """Set a limit from what was typed into a cell."""
        if role != Role.EditRole or not index.isValid():
            return False
        return self.enter((index.row(), index.column()), value)

    def _measure(self, place: Place) -> Measure:
        """Return the count and the share that a limit here would apply to, on the rows shown."""
        assert self.outcome is not None
        return measure(self.limit_at(place), self.palette.costs, self.outcome)

    def _parse_limit(self, place: Place, text: str, is_percentage: bool) -> float:
        """Return the share that a percentage, a fraction or a count stands for, or raise `InputError`.

        With `is_percentage`, a bare number is a percentage.
        """
        number = as_number(text)
        n_rows = self._measure(place).rows
        if text.endswith("%") or (number is not None and is_percentage):
            return parse_share(text.removesuffix("%") + "%")
        if number is not None and 0 < number < 1:
            return float(number)
        if number is None or not 0 <= number <= n_rows or not n_rows:
            count_hint = f"a count from 0 to {n_rows:,}, or " if n_rows else ""
            raise InputError(f"{shortened(text, 30)!r} is not a limit. Type {count_hint}a share such as 5%.")
        return float(number) / n_rows

    def _update_limits(self) -> None:
        """Take the experiment's limits, and repaint if they have changed."""
        limits = self._session.experiment.limits_by_place if self._matches_experiment else {}
        if limits != self.limits:
            self.limits = limits
            self.refresh(self.palette)
            self.badges_changed.emit()


def _parse_floor(text: str) -> float:
    """Return the share that "80%", "80" or "0.8" stands for, or raise `InputError`."""
    number = as_number(text)
    return parse_share(f"{text}%" if number is not None and number > 1 else text)
