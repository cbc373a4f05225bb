"""The named assumptions of the costs: a box and a slider for each, and the offer to create one.

Both widgets are hidden until they have something to show.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QFrame, QWidget

from csviz.common.errors import InputError
from csviz.common.text import abridged, shortened
from csviz.costs.assumptions import Assumption, is_assumption_name
from csviz.costs.sheet import Place
from csviz.experiment.encoded import check_formulas_on_data
from csviz.experiment.experiment import Experiment
from csviz.gui.state.session import Session
from csviz.gui.widgets.controls import (
    button,
    clear_layout,
    column,
    follow_in_tab_order,
    label,
    plain_tip,
    row,
    set_optional_text,
    tool,
    value_box,
)
from csviz.gui.widgets.inputs import Slider
from csviz.readers.costs.assumptions import is_column_name
from csviz.readers.costs.cells import UnknownName, parse_assumption, parse_cell

_MAX_NAME_LENGTH = 20
_SLIDER_STEPS = 100
_MIN_SLIDER_WIDTH = 120  # in pixels: enough for the pointer to reach every step


class AssumptionRow(QWidget):
    """Shows one assumption's name, slider and value on one line. The slider moves a range as a whole."""

    def __init__(self, session: Session, assumption: Assumption) -> None:
        super().__init__()
        self._session = session
        self._shown: Assumption | None = None
        self._start = assumption  # as it was before the slider moved it
        self._slid_to: Assumption | None = None
        self.name = label(abridged(assumption.name, _MAX_NAME_LENGTH))
        self.box = value_box(assumption.name)
        tip = "Drag this to move every cell that uses it"
        self.slider = Slider(assumption.name, assumption.span, tip, steps=_SLIDER_STEPS)
        self.problem = label(role="problem", wrap=True)
        self.problem.hide()

        line = row(self.name, self.slider, self.box)
        line.setStretch(1, 1)
        self.setLayout(column(line, self.problem, spacing=0))
        self.box.editingFinished.connect(self._set_from_box)
        self.slider.held.connect(session.set_dragging)
        self.slider.chosen.connect(self._set_from_slider)

    def show_assumption(self, assumption: Assumption) -> None:
        """Show the assumption's value. The slider keeps its span for as long as it is what sets the value."""
        if assumption is not self._shown:
            self._shown = assumption
            self.box.setText(assumption.exact)
            set_optional_text(self.problem, "")
        if self.slider.isSliderDown():
            return
        self.name.setToolTip(plain_tip(assumption.meaning or assumption.name))
        self._start = assumption
        reaches_the_top = max(assumption.ends or (assumption.value,)) >= self.slider.span[1]
        if assumption != self._slid_to or reaches_the_top:
            self.slider.span = assumption.span
        self.slider.show_value(assumption.value)

    def _set_from_slider(self, value: float) -> None:
        """Move the assumption to the slider's value."""
        moved = self._start.moved_to(value, self.slider.span)
        self._slid_to = moved
        self._session.slide(moved.name, lambda old: old.with_costs(old.costs.with_assumptions([moved])))

    def _set_from_box(self) -> None:
        """Give the assumption the value that was typed, or say beside the box why it cannot have it."""
        if not self.box.isModified():
            return
        self.box.setModified(False)
        name = self._start.name
        try:
            costs = self._session.experiment.costs.with_assumptions([parse_assumption(name, self.box.text())])
        except InputError as error:
            set_optional_text(self.problem, f"{error} It stays at {self._start.brief}.")
            return
        self._session.edit(name, lambda old: old.with_costs(costs))
        self._shown = None
        self.show_assumption(self._session.experiment.costs.assumption(name))


class AssumptionList(QWidget):
    """Shows an `AssumptionRow` for each of the costs' assumptions, in `rows` by name."""

    def __init__(self, session: Session, previous_in_tab_order: QWidget) -> None:
        super().__init__()
        self._session = session
        self._previous_in_tab_order = previous_in_tab_order
        self.rows: dict[str, AssumptionRow] = {}
        self._rows_layout = column(spacing=2)
        self.setLayout(column(label("Assumptions", "title"), self._rows_layout, spacing=2))
        self.setContentsMargins(0, 4, 0, 0)
        self.hide()
        session.experiment_changed.connect(self._refresh)

    def wanted_width(self) -> int:
        """Return the width in pixels at which each slider can be dragged to every one of its steps."""
        widths = (line.name.minimumWidth() + _MIN_SLIDER_WIDTH + line.box.width() for line in self.rows.values())
        return max(widths, default=0)

    def _refresh(self) -> None:
        """Show the present values. The rows are built again only if the names have changed."""
        costs = self._session.experiment.costs
        if costs.assumption_names != tuple(self.rows):
            self._build_rows(costs.assumptions)
        for assumption in costs.assumptions:
            self.rows[assumption.name].show_assumption(assumption)

    def _build_rows(self, assumptions: Sequence[Assumption]) -> None:
        """Replace the rows, and end the drag of any slider that goes with them."""
        old_rows = list(self.rows.values())
        for old_row in old_rows:
            old_row.box.setModified(False)  # or losing the focus would apply what was half typed
        clear_layout(self._rows_layout)
        self.rows = {assumption.name: AssumptionRow(self._session, assumption) for assumption in assumptions}
        names_width = max((new_row.name.sizeHint().width() for new_row in self.rows.values()), default=0)
        for new_row in self.rows.values():
            new_row.name.setFixedWidth(names_width)  # so that the sliders line up
            self._rows_layout.addWidget(new_row)
        follow_in_tab_order(self._previous_in_tab_order, self)
        self.setVisible(bool(assumptions))
        for old_row in old_rows:
            old_row.slider.setSliderDown(False)


@dataclass(frozen=True)
class TypedCost:
    """The text that was typed in a cell, with the assumptions that have been created for it so far."""

    place: Place
    text: str
    new_assumptions: tuple[Assumption, ...] = ()

    def applied_to(self, experiment: Experiment) -> Experiment:
        """Return the experiment with this cost, or raise `InputError` if it is none."""
        costs = experiment.costs
        # The features come first, because an error message lists the first few names.
        columns = (*experiment.data.feature_columns, *experiment.data.columns)
        numeric_names = list(dict.fromkeys(column.name for column in columns if column.categories is None))
        assumed = [assumption.name for assumption in (*costs.assumptions, *self.new_assumptions)]
        cell = costs.wording.signed(parse_cell(self.text, numeric_names, assumed=assumed))
        edited = experiment.with_costs(costs.with_cell(*self.place, cell, self.new_assumptions))
        check_formulas_on_data(edited.costs.formulas, edited.data)
        return edited


def can_name_assumption(name: str, experiment: Experiment) -> bool:
    """Return whether a name could be a new assumption's. That of a column of text was surely meant as the column."""
    return is_assumption_name(name) and not is_column_name(name, [column.name for column in experiment.data.columns])


class AssumptionOffer(QFrame):
    """Offers to make an assumption of a name that a typed formula uses, or to correct it if it looks misspelt."""

    mended = Signal(object)  # the `TypedCost`, with the new assumption or the corrected name

    def __init__(self) -> None:
        super().__init__()
        self._typed = TypedCost((0, 0), "")
        self._unknown = UnknownName("")
        self.question = label(wrap=True)
        self.box = value_box("the new assumption")
        self.box.setPlaceholderText("8%, or 5..50")
        self.create_button = button("Create", "Create the assumption, which any cost may then use", self._create)
        self.correct_button = button("", "Correct the formula", self._correct)
        self.correct_button.setAccessibleName("Correct the formula")
        self.problem = label(role="problem", wrap=True)
        close_button = tool("close", "Keep the old cost", self.hide)
        close_button.setProperty("role", "corner")

        heading = row(self.question, close_button)
        heading.setAlignment(close_button, Qt.AlignmentFlag.AlignTop)
        layout = column(heading, row(self.box, self.create_button, None), self.correct_button, self.problem, spacing=4)
        layout.setContentsMargins(6, 5, 6, 7)
        self.setLayout(layout)
        self.setProperty("role", "card")
        self.hide()
        self.box.returnPressed.connect(self._create)

    def offer(self, typed: TypedCost, unknown: UnknownName) -> None:
        """Ask for the value of an unknown name. The box takes the focus, unless a misspelling is likelier."""
        self._typed = typed
        self._unknown = unknown
        self.question.setText(f"Create “{unknown.name}” as an assumption, with this value?")
        suggestion = shortened(unknown.suggestion or "", _MAX_NAME_LENGTH).replace("&", "&&")
        self.correct_button.setText(f"I meant “{suggestion}”")
        self.correct_button.setVisible(bool(suggestion))
        self.box.clear()
        set_optional_text(self.problem, "")
        self.show()
        if not suggestion:  # the table takes the focus back as its editor closes, so this comes after that
            QTimer.singleShot(0, self.box, partial(self.box.setFocus, Qt.FocusReason.OtherFocusReason))

    def _create(self) -> None:
        """Announce the cost with an assumption of the typed value, or say why that is none."""
        try:
            assumption = parse_assumption(self._unknown.name, self.box.text())
        except InputError as error:
            set_optional_text(self.problem, str(error))
            return
        self.mended.emit(replace(self._typed, new_assumptions=(*self._typed.new_assumptions, assumption)))

    def _correct(self) -> None:
        """Announce the corrected formula."""
        self.mended.emit(replace(self._typed, text=self._unknown.corrected_text))
