"""The confusion matrix, in which limits are set by typing or dragging.

`ConfusionModel` holds an outcome's counts, and how each differs from another result's. `LimitModel` adds the limits,
and `ConfusionTable` is the view that handles the keys and the mouse.

A limit applies to a `Place`, which is `(action, actual)`. A cell has both indices. A margin, which is the heading of a
row or a column, has None for the other one. A floor on precision has its own place, and is typed in `PrecisionTable`.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPoint, QRect, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QMenu, QWidget

from csviz.common.arrays import Floats
from csviz.common.cache import cached
from csviz.common.errors import InputError
from csviz.common.text import format_count, format_number, shortened, whole_name
from csviz.constraints.frontier import selected_limit
from csviz.constraints.limit import PRECISION, Limit, Measure, Place, measure, parse_share, percent
from csviz.constraints.limit_summary import heading
from csviz.costs.outcome import Outcome
from csviz.costs.wording import Wording
from csviz.experiment.result import Result
from csviz.figures.palette import Palette
from csviz.gui.panels.matrix import EDIT_TRIGGERS, CellContent, Index, MatrixModel, MatrixView, Role
from csviz.gui.state.session import Session
from csviz.gui.widgets.controls import plain_tip, with_accessible_name
from csviz.runtime.reading.labels import as_number

_MAX_CLASSES_WITH_ZEROS = 8  # a larger table is mostly zeros, which would hide the rest, so it shows dots for them
_DRAG_PIXELS = 140  # the length of a drag that takes a limit from its starting value down to zero
_MIN_DRAG_SCALE = 0.05  # so that a share near zero can be dragged up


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


class _Press(NamedTuple):
    """A press of the mouse on a cell or margin, which may become a drag."""

    position: QPoint  # on the screen, because the table may shift as the sentences above it come and go
    place: Place
    start_share: float


class ConfusionTable(MatrixView):
    """Shows the confusion matrix. Its cells and margins can be typed in or dragged to set a limit."""

    floor_wanted = Signal(int)  # the action on whose precision the user wants to set a floor

    def __init__(self, session: Session, model: LimitModel) -> None:
        super().__init__(session, model, "confusionTable", "Confusion", lines_per_cell=2)
        self._model = model
        self._press: _Press | None = None
        self._is_dragging = False
        self.margin_editor: QLineEdit | None = None  # Qt has no editor for headings
        self.setEditTriggers(EDIT_TRIGGERS)
        self._viewports = (self.viewport(), self.horizontalHeader().viewport(), self.verticalHeader().viewport())
        self._mouse_filter = _MouseFilter(self)
        for viewport in self._viewports:
            viewport.setCursor(Qt.CursorShape.SizeVerCursor)
            viewport.installEventFilter(self._mouse_filter)

    def edit_limit(self, place: Place) -> None:
        """Open an editor for the limit on a cell or margin."""
        action, actual = _indices(place)
        if action is not None and actual is not None:
            self.edit(self._model.index(action, actual))
            return
        self._close_margin_editor()
        editor = QLineEdit(self._model.edit_text(place), self, placeholderText="5%")
        self.margin_editor = editor
        with_accessible_name(editor, f"Limit on the share {self._model.limit_at(place).subject()}")
        editor.setGeometry(self._margin_editor_rect(place, editor.sizeHint().height()))
        editor.editingFinished.connect(partial(self._commit_margin_editor, editor, place))
        editor.show()
        editor.selectAll()
        editor.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Remove the selected cell's limit on Delete or Backspace."""
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace) and self.currentIndex().isValid():
            self._model.setData(self.currentIndex(), "")
        elif self.margin_editor is None:  # that editor passes on the Enter that ends it
            super().keyPressEvent(event)

    def event(self, event: QEvent) -> bool:
        """Close the margin's editor on Escape."""
        is_escape = isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape
        if is_escape and self.margin_editor:
            self._close_margin_editor()
            event.accept()
            return True
        return super().event(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        """Offer to limit the selected cell, its column or its row, or to set a floor on its action's precision."""
        cell = self.session.viewpoint.cell
        if not (self._model.accepts_limits and cell):
            return
        action, actual = cell
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for place in (cell, (None, actual), (action, None)):
            subject = self._model.limit_at(place).subject(_menu_text)
            menu.addAction(f"Limit the share {subject}…", partial(self.edit_limit, place))
        costs = self._model.palette.costs
        if not costs.is_extra(action):
            title = f"Set a floor on the precision of {_menu_text(costs.actions[action])}…"
            menu.addAction(title, lambda: self.floor_wanted.emit(action))
        menu.popup(event.globalPos())

    def handle_mouse(self, viewport: QObject, event: QMouseEvent) -> bool:
        """Handle a mouse event on the cells or on either margin. Return whether Qt should now ignore it."""
        if event.type() == QEvent.Type.MouseMove:
            self._drag_to(event.globalPosition().toPoint())
            return self._press is not None
        if event.type() == QEvent.Type.MouseButtonRelease:
            self._end_drag()
            return False
        if event.button() != Qt.MouseButton.LeftButton:
            return False
        place = self._place_at(viewport, event.position().toPoint())
        if place is None:
            return False
        is_margin = None in place
        if is_margin and event.type() == QEvent.Type.MouseButtonDblClick:
            self.edit_limit(place)
            return True
        limit = self._model.limits.get(place)
        if limit:
            select_limit(self.session, limit)
        self._press = _Press(event.globalPosition().toPoint(), place, self._model.drag_start(place))
        return False

    def _drag_to(self, position: QPoint) -> None:
        """Loosen the pressed limit as the pointer moves right or up, and tighten it as it moves left or down."""
        press = self._press
        if press is None or not self._model.accepts_limits:
            return
        offset = position - press.position
        if not self._is_dragging and offset.manhattanLength() >= QApplication.startDragDistance():
            self._is_dragging = True
            self.session.set_dragging(True)
        action, actual = _indices(press.place)
        is_in_table = (action or 0) < self._model.rowCount() and (actual or 0) < self._model.columnCount()
        if self._is_dragging and is_in_table:
            change = (offset.x() - offset.y()) / _DRAG_PIXELS * max(press.start_share, _MIN_DRAG_SCALE)
            self._model.drag_limit(press.place, press.start_share + change)

    def _end_drag(self) -> None:
        """Forget the press, and end the drag if it became one."""
        self._press = None
        if self._is_dragging:
            self._is_dragging = False
            self.session.set_dragging(False)

    def _place_at(self, viewport: QObject, position: QPoint) -> Place | None:
        """Return the cell or margin at a position in one of the viewports, if it can be given a limit."""
        cells, column_headings, _ = self._viewports
        action = self.rowAt(position.y())
        actual = self.columnAt(position.x())
        place: Place
        if viewport is cells:
            place = (action, actual)
        elif viewport is column_headings:
            place = (None, actual)
        else:
            place = (action, None)
        is_in_table = -1 not in place
        return place if self._model.accepts_limits and is_in_table else None

    def _margin_editor_rect(self, place: Place, height: int) -> QRect:
        """Return where the editor for a margin goes, which is over its heading."""
        action, actual = _indices(place)
        width = 5 * self.fontMetrics().height()
        if action is None:
            left = self.verticalHeader().width() + self.columnViewportPosition(actual or 0)
            return QRect(min(left, self.width() - width), 0, width, height)
        top = self.horizontalHeader().height() + self.rowViewportPosition(action)
        return QRect(0, top, width, height)

    def _commit_margin_editor(self, editor: QLineEdit, place: Place) -> None:
        """Close a margin's editor and set the limit from its text, unless it has been closed already."""
        if editor is self.margin_editor:
            self._close_margin_editor()
            self._model.enter(place, editor.text())

    def _close_margin_editor(self) -> None:
        """Close the margin's editor, if there is one, without using its text."""
        editor = self.margin_editor
        self.margin_editor = None
        if editor:
            if editor.hasFocus():
                self.setFocus()
            editor.hide()
            editor.deleteLater()


def _indices(place: Place) -> tuple[int | None, int | None]:
    """Return the row and the column of a place in the table. A floor on precision has only a row."""
    action, actual = place
    return action, actual if isinstance(actual, int) else None


def _menu_text(name: str) -> str:
    """Return a name for a menu entry, in which a single ampersand would mark a shortcut."""
    return whole_name(name).replace("&", "&&")


class _MouseFilter(QObject):
    """Passes mouse events to the table, so that one drag serves the cells and both margins, which are three widgets."""

    def __init__(self, table: ConfusionTable) -> None:
        super().__init__(table)
        self._table = table

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Let the table handle a mouse event first."""
        return isinstance(event, QMouseEvent) and self._table.handle_mouse(watched, event)
