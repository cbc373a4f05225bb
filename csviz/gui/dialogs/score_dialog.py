"""The dialog for scoring a file: how it is read, which columns stand for the model's, and each action's capacity."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QLineEdit, QTableWidget, QTableWidgetItem, QWidget

from csviz.common.max_sizes import MAX_ROWS
from csviz.common.text import shortened
from csviz.data.dataset import ReadOptions
from csviz.experiment.table_model import TableModel
from csviz.figures.palette import Style
from csviz.gui.dialogs.capacity_preview import CapacityPreview
from csviz.gui.dialogs.preview_widgets import ReadSettings
from csviz.gui.widgets.controls import (
    boxed,
    check_box,
    clear_layout,
    column,
    form,
    grey_out,
    label,
    row,
    scrolled,
    set_optional_text,
    with_accessible_name,
)
from csviz.gui.widgets.inputs import Choice, Number
from csviz.gui.work.worker import Worker, error_message
from csviz.scoring.added_columns import MAX_REASONS
from csviz.scoring.column_checks import Mismatch
from csviz.scoring.deciding import ScoringPreview, preview_scoring
from csviz.scoring.score_file import ScoringOptions

_MAX_PICKERS = 30
_MAX_MISMATCHES_SHOWN = 3
_MAX_COLUMNS_SHOWN = 200
_MAX_CELL_CHARACTERS = 40
_MAX_CAPACITY = 200 * MAX_ROWS
_NO_LIMIT = -1  # the value of a capacity's spin box while it shows "No limit"


@dataclass(frozen=True)
class ScoreChoices:
    """The user's choices. `options` says how to read the file, and the rest is as in `ScoringOptions`."""

    options: ReadOptions = field(default_factory=ReadOptions)
    mapping: Mapping[str, str] = field(default_factory=dict)
    at_most: Mapping[str, int] = field(default_factory=dict)
    for_spreadsheet: bool = True
    reasons: int = 0
    accept_drift: bool = False

    @property
    def scoring(self) -> ScoringOptions:
        """The choices as scoring takes them. The outcome is kept, for the window to show."""
        return ScoringOptions(
            mapping=self.mapping,
            at_most=self.at_most,
            for_spreadsheet=self.for_spreadsheet,
            keep_outcome=True,
            reasons=self.reasons,
            accept_drift=self.accept_drift,
            profit_only=True,
        )


class ScoreDialog(QDialog):
    """Asks how to score the file at `path`. It scores nothing itself: once it is accepted, use `choices()`.

    A column that the file lacks gets a picker. One of the `mismatches` that stopped scoring gets a box for a formula.
    Once an action has a count, its gains curve takes the place of the file's first rows.
    """

    def __init__(
        self,
        parent: QWidget,
        model: TableModel,
        path: str,
        choices: ScoreChoices,
        style: Style,
        mismatches: Sequence[Mismatch] = (),
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Score a file")
        self._model = model
        self._path = path
        self._mismatches = mismatches
        suggested_formulas = {mismatch.column: mismatch.formula for mismatch in mismatches if mismatch.formula}
        self._choices = replace(choices, mapping={**choices.mapping, **suggested_formulas})
        self._is_readable = False
        self._last_counted = ""  # the action whose count was changed last
        self.worker = Worker("preview", self)
        self.capacity = CapacityPreview(model, path, style)

        self._create_preview()
        self._create_controls()
        self._lay_out()
        self.settings.chosen.connect(self._set_read_option)
        self.capacity.count_chosen.connect(lambda action, count: self.counts[action].setValue(count))
        self.accept_drift.clicked.connect(self._show_capacity)
        self._buttons.accepted.connect(self.accept)
        self._buttons.rejected.connect(self.reject)
        self.score_button.setDefault(True)
        self._refresh()

    def choices(self) -> ScoreChoices:
        """Return what the controls now say."""
        self.reasons.interpretText()  # takes up a number that was typed but not confirmed
        picked = {name: picker.value for name, picker in self.columns.items()}
        typed = {name: box.text().strip() for name, box in self.formulas.items()}
        return ScoreChoices(
            options=self._choices.options,
            mapping={name: source for name, source in (picked | typed).items() if source},
            at_most={action: int(box.value()) for action, box in self.counts.items() if box.value() != _NO_LIMIT},
            for_spreadsheet=self.for_spreadsheet.isChecked(),
            reasons=int(self.reasons.value()),
            accept_drift=self.accept_drift.isChecked(),
        )

    def hideEvent(self, event: QHideEvent) -> None:
        """Stop the workers, unless the dialog was only minimised."""
        if not event.spontaneous():
            self.worker.close()
            self.capacity.worker.close()
        super().hideEvent(event)

    def _create_preview(self) -> None:
        """Create the widgets that are filled once the file's first rows have been read."""
        self.settings = ReadSettings()
        self.table = QTableWidget()
        self.table.setAccessibleName("The first rows")
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.setTabKeyNavigation(False)
        self.table.verticalHeader().hide()
        self.problem = label(role="problem", wrap=True)
        self.columns: dict[str, Choice] = {}  # these two are keyed by the model's name for the column
        self.formulas: dict[str, QLineEdit] = {}
        self._column_area = column()

    def _create_controls(self) -> None:
        """Create the controls that do not depend on the file, set to the choices so far."""
        self.accept_drift = check_box(
            "Score although columns differ from training",
            "Go ahead where a column cannot be read, or is far outside what training saw",
        )
        self.accept_drift.setChecked(self._choices.accept_drift)
        self.counts = {action: self._create_capacity_box(action) for action in self._model.costs.actions}
        self.for_spreadsheet = check_box(
            "Write CSV as this file is written",
            "With its separator and decimal mark, and a byte order mark, so that it opens in the same spreadsheet",
        )
        self.for_spreadsheet.setChecked(self._choices.for_spreadsheet)
        self.reasons = Number("How many reasons to write for each row", 0, MAX_REASONS)
        self.reasons.setSpecialValueText("None")
        self.reasons.show_value(self._choices.reasons)
        self._buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.score_button = self._buttons.addButton("Score", QDialogButtonBox.ButtonRole.AcceptRole)

    def _create_capacity_box(self, action: str) -> Number:
        """Create the spin box for the greatest number of rows that may get an action."""
        spin_box = Number(f"The most rows that get {action}", _NO_LIMIT, _MAX_CAPACITY, suffix=" rows")
        spin_box.setSpecialValueText("No limit")
        spin_box.show_value(self._choices.at_most.get(action, _NO_LIMIT))
        spin_box.setKeyboardTracking(True)  # the curve follows the typing, since Return would score at once
        spin_box.chosen.connect(lambda _: self._take_count(action))
        return spin_box

    def _lay_out(self) -> None:
        """Put the file's rows above the columns and the capacities, which stand side by side."""
        capacities = column(
            label("At most", "heading"),
            label("The rows that gain most get the action.", "muted"),
            _plain_text_form(self.counts),
            None,
        )
        layout = column(
            label(shortened(Path(self._path).name, 70), "heading"),
            self.settings,
            self.table,
            self.capacity,
            scrolled(row(boxed(self._column_area), boxed(capacities), spacing=24)),
            self.accept_drift,
            self.problem,
            row(label("Reasons a row"), self.reasons, self.for_spreadsheet, None, self._buttons, spacing=10),
            spacing=10,
        )
        layout.setContentsMargins(16, 14, 16, 14)
        for widget in (self.table, self.capacity):
            layout.setStretchFactor(widget, 1)
        self.setLayout(layout)
        self.capacity.hide()
        self.accept_drift.setVisible(self._choices.accept_drift or bool(self._mismatches))
        line_height = self.fontMetrics().height()
        self.resize(50 * line_height, 38 * line_height)

    def _set_read_option(self, name: str, value: Any) -> None:
        """Change one field of the read options, keeping the other choices, and read the file again."""
        options = replace(self._choices.options, **{name: value})
        self._choices = replace(self.choices(), options=options)
        self._refresh()

    def _refresh(self) -> None:
        """Read the file's first rows in the background."""
        grey_out(self.score_button, "The file has not been read yet.")
        read = partial(preview_scoring, self._model, self._path, self._choices.options)
        self.worker.submit(
            read, self._show_preview, lambda error: set_optional_text(self.problem, error_message(error))
        )

    def _show_preview(self, preview: ScoringPreview) -> None:
        """Show how the file was read, and what must be chosen before it can be scored."""
        if preview.problem and not preview.sheets:
            self.settings.offer_all(preview.settings)
        else:
            self.settings.show_settings(preview.settings, preview.sheets)
        self._show_rows(preview)
        self._show_columns(preview)
        self._is_readable = not preview.problem
        self._validate(preview.problem)

    def _show_rows(self, preview: ScoringPreview) -> None:
        """Fill the table with the file's first rows."""
        names = preview.names[:_MAX_COLUMNS_SHOWN]
        self.table.clear()
        self.table.setColumnCount(len(names))
        self.table.setRowCount(len(preview.rows))
        self.table.setHorizontalHeaderLabels([shortened(name, _MAX_CELL_CHARACTERS) for name in names])
        for row_index, cells in enumerate(preview.rows):
            for column_index, cell in enumerate(cells[:_MAX_COLUMNS_SHOWN]):
                self.table.setItem(row_index, column_index, QTableWidgetItem(shortened(cell, _MAX_CELL_CHARACTERS)))
        self.table.resizeColumnsToContents()

    def _show_columns(self, preview: ScoringPreview) -> None:
        """Offer a box for each column that needs a formula, and a picker for each other one that was not found."""
        absent = dict(list(preview.absent.items())[:_MAX_PICKERS])  # each with the file's most similar name
        if preview.names and not preview.has_label:
            absent[self._model.label] = None
        self.formulas = {
            name: _create_formula_box(name, source)
            for name, source in self._choices.mapping.items()
            if name not in absent or source not in preview.names
        }
        for box in self.formulas.values():
            box.editingFinished.connect(self._show_capacity)
        self.columns = {
            name: self._create_column_picker(name, most_similar, preview.names)
            for name, most_similar in absent.items()
            if name not in self.formulas
        }
        clear_layout(self._column_area)
        self._column_area.addWidget(label("Columns", "heading"))
        self._column_area.addWidget(label(self._columns_hint(preview), "muted", wrap=True))
        self._column_area.addWidget(_plain_text_form(self.formulas | self.columns))
        self._column_area.addStretch(1)

    def _create_column_picker(self, name: str, most_similar: str | None, file_columns: Sequence[str]) -> Choice:
        """Create the picker for the file's column that stands for the model's column `name`."""
        placeholder = "No labels" if name == self._model.label else "Choose a column"
        options = {None: placeholder} | {file_column: file_column for file_column in file_columns}
        picker = Choice(f"The column for {name}", options, letters=14)
        picker.show_value(self._choices.mapping.get(name, most_similar))
        picker.chosen.connect(lambda _: self._validate())
        return picker

    def _columns_hint(self, preview: ScoringPreview) -> str:
        """Return the sentence that stands above the columns' boxes and pickers."""
        if self._mismatches:
            return " ".join(mismatch.text for mismatch in self._mismatches[:_MAX_MISMATCHES_SHOWN])
        if preview.absent:
            return "The model knows these by other names."
        return "The model's columns are all here." if preview.names else ""

    def _validate(self, problem: str = "") -> None:
        """Enable the Score button if the file can be read and every column is chosen, and otherwise say why not."""
        unset = [name for name, picker in self.columns.items() if picker.value is None and name != self._model.label]
        if unset and not problem:
            problem = f"Choose the column that holds {unset[0]!r}."
        set_optional_text(self.problem, problem)
        if self._is_readable and not unset:
            grey_out(self.score_button, "")
        else:
            grey_out(self.score_button, problem or "The file could not be read.")
        self._show_capacity()

    def _take_count(self, action: str) -> None:
        """Show the curve of the action whose count has just changed."""
        self._last_counted = action
        self._show_capacity()

    def _show_capacity(self) -> None:
        """Show a gains curve if some action has a count and the file can be scored, and otherwise the first rows."""
        choices = self.choices()
        has_curve = bool(choices.at_most) and self.score_button.isEnabled()
        self.table.setVisible(not has_curve)
        self.capacity.setVisible(has_curve)
        if has_curve:
            action = self._last_counted if self._last_counted in choices.at_most else next(iter(choices.at_most))
            self.capacity.show_plan(action, choices.options, choices.scoring)
        else:
            self.capacity.worker.cancel()


def _create_formula_box(name: str, source: str) -> QLineEdit:
    """Create the box for the column or formula from which the model's column `name` is read."""
    box = with_accessible_name(QLineEdit(source), f"The column or formula for {name}")
    box.setToolTip("A column of this file, or a formula on its columns")
    return box


def _plain_text_form(fields: Mapping[str, QWidget]) -> QWidget:
    """Create a form whose titles are names from the user's data, and so must not be interpreted as markup."""
    layout = form({})
    for title, control in fields.items():
        title_label = label(shortened(title, 24))
        title_label.setMinimumHeight(control.sizeHint().height() + 2)
        layout.addRow(title_label, control)
    return boxed(layout)
