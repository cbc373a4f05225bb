"""How a file is scored: how it is read, which columns stand for the model's, and how many rows each action may get."""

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
from csviz.gui.dialogs.preview_widgets import ReadSettings
from csviz.gui.widgets.controls import (
    Choice,
    Number,
    boxed,
    column,
    empty,
    form,
    grey_out,
    label,
    named,
    row,
    say,
    scrolled,
    tick,
)
from csviz.gui.work.worker import Worker, error_message
from csviz.scoring.added_columns import MAX_REASONS
from csviz.scoring.column_checks import Mismatch
from csviz.scoring.deciding import ScoringPreview, preview_scoring

_MOST_PICKERS = 30
_NO_LIMIT = -1


@dataclass(frozen=True)
class ScoreChoices:
    options: ReadOptions = field(default_factory=ReadOptions)
    mapping: Mapping[str, str] = field(default_factory=dict)
    at_most: Mapping[str, int] = field(default_factory=dict)
    for_spreadsheet: bool = True
    reasons: int = 0
    accept_drift: bool = False


class ScoreDialog(QDialog):
    """It only asks: once it is accepted, score the file with `choices()`.

    A column that the file lacks gets a picker. One of `mismatches`, which stopped scoring, gets a box for a formula.
    """

    def __init__(
        self, parent: QWidget, model: TableModel, path: str, choices: ScoreChoices, mismatches: Sequence[Mismatch] = ()
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Score a file")
        self._model = model
        self._path = path
        self._mismatches = mismatches
        guesses = {mismatch.column: mismatch.formula for mismatch in mismatches if mismatch.formula}
        self._choices = replace(choices, mapping={**choices.mapping, **guesses})
        self._is_readable = False
        self.worker = Worker("preview", self)
        self.settings = ReadSettings()
        self.table = QTableWidget()
        self.table.setAccessibleName("The first rows")
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.setTabKeyNavigation(False)
        self.table.verticalHeader().hide()
        self.problem = label(role="problem", wrap=True)
        self.columns: dict[str, Choice] = {}
        self.formulas: dict[str, QLineEdit] = {}
        self._column_area = column()
        self.accept_drift = tick(
            "Score although columns differ from training",
            "Go ahead where a column cannot be read, or is far outside what training saw",
            lambda on: None,
        )
        self.accept_drift.setChecked(choices.accept_drift)
        self.counts = {action: self._count(action) for action in model.costs.actions}
        self.for_spreadsheet = tick(
            "Write CSV as this file is written",
            "With its separator and decimal mark, and a byte order mark, so that it opens in the same spreadsheet",
            lambda on: None,
        )
        self.for_spreadsheet.setChecked(choices.for_spreadsheet)
        self.reasons = Number("How many reasons to write for each row", 0, MAX_REASONS)
        self.reasons.setSpecialValueText("None")
        self.reasons.show_value(choices.reasons)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.score_button = buttons.addButton("Score", QDialogButtonBox.ButtonRole.AcceptRole)

        counts = column(
            label("At most", "heading"),
            label("The rows that gain most get the action.", "muted"),
            _titled(self.counts),
            None,
        )
        layout = column(
            label(shortened(Path(path).name, 70), "heading"),
            self.settings,
            self.table,
            scrolled(row(boxed(self._column_area), boxed(counts), spacing=24)),
            self.accept_drift,
            self.problem,
            row(label("Reasons a row"), self.reasons, self.for_spreadsheet, None, buttons, spacing=10),
            spacing=10,
        )
        layout.setContentsMargins(16, 14, 16, 14)
        self.setLayout(layout)
        self.accept_drift.setVisible(choices.accept_drift or bool(mismatches))
        line = self.fontMetrics().height()
        self.resize(50 * line, 38 * line)
        self.settings.chosen.connect(self._set)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self.score_button.setDefault(True)
        self._refresh()

    def choices(self) -> ScoreChoices:
        """Return what the controls now say."""
        for box in (*self.counts.values(), self.reasons):
            box.interpretText()
        picked = {name: picker.value for name, picker in self.columns.items()}
        typed = {name: box.text().strip() for name, box in self.formulas.items()}
        return ScoreChoices(
            self._choices.options,
            {name: source for name, source in (picked | typed).items() if source},
            {action: int(box.value()) for action, box in self.counts.items() if box.value() != _NO_LIMIT},
            self.for_spreadsheet.isChecked(),
            int(self.reasons.value()),
            self.accept_drift.isChecked(),
        )

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.worker.close()
        super().hideEvent(event)

    def _count(self, action: str) -> Number:
        box = Number(f"The most rows that get {action}", _NO_LIMIT, 200 * MAX_ROWS, suffix=" rows")
        box.setSpecialValueText("No limit")
        box.show_value(self._choices.at_most.get(action, _NO_LIMIT))
        return box

    def _set(self, name: str, value: Any) -> None:
        self._choices = replace(self.choices(), options=replace(self._choices.options, **{name: value}))
        self._refresh()

    def _refresh(self) -> None:
        grey_out(self.score_button, "The file has not been read yet.")
        read = partial(preview_scoring, self._model, self._path, self._choices.options)
        self.worker.submit(read, self._show, lambda error: say(self.problem, error_message(error)))

    def _show(self, found: ScoringPreview) -> None:
        if found.problem and not found.sheets:
            self.settings.offer_all(found.settings)
        else:
            self.settings.show_settings(found.settings, found.sheets)
        self.table.clear()
        self.table.setColumnCount(min(len(found.names), 200))
        self.table.setRowCount(len(found.rows))
        self.table.setHorizontalHeaderLabels([shortened(name, 40) for name in found.names[:200]])
        for at, cells in enumerate(found.rows):
            for position, cell in enumerate(cells[:200]):
                self.table.setItem(at, position, QTableWidgetItem(shortened(cell, 40)))
        self.table.resizeColumnsToContents()
        self._show_columns(found)
        self._is_readable = not found.problem
        self._check(found.problem)

    def _show_columns(self, found: ScoringPreview) -> None:
        """Offer a box for each column that needs a formula, and a picker for each other one that was not found."""
        mapping = self._choices.mapping
        wanted = dict(list(found.absent.items())[:_MOST_PICKERS])
        if found.names and not found.has_label:
            wanted[self._model.label] = None
        self.formulas = {}
        for name, source in mapping.items():
            if name not in wanted or source not in found.names:
                self.formulas[name] = named(QLineEdit(source), f"The column or formula for {name}")
                self.formulas[name].setToolTip("A column of this file, or a formula on its columns")
                wanted.pop(name, None)
        self.columns = {}
        for name, nearest in wanted.items():
            nothing = "No labels" if name == self._model.label else "Choose a column"
            picker = Choice(f"The column for {name}", {None: nothing} | {one: one for one in found.names}, letters=14)
            picker.show_value(mapping.get(name, nearest))
            picker.chosen.connect(lambda _: self._check())
            self.columns[name] = picker
        if self._mismatches:
            hint = " ".join(mismatch.text for mismatch in self._mismatches[:3])
        elif found.absent:
            hint = "The model knows these by other names."
        else:
            hint = "The model's columns are all here." if found.names else ""
        empty(self._column_area)
        self._column_area.addWidget(label("Columns", "heading"))
        self._column_area.addWidget(label(hint, "muted", wrap=True))
        self._column_area.addWidget(_titled(self.formulas | self.columns))
        self._column_area.addStretch(1)

    def _check(self, problem: str = "") -> None:
        unset = [name for name, picker in self.columns.items() if picker.value is None and name != self._model.label]
        say(self.problem, problem or "".join(f"Choose the column that holds {name!r}." for name in unset[:1]))
        why = self.problem.text() or "The file could not be read."
        grey_out(self.score_button, "" if self._is_readable and not unset else why)


def _titled(fields: Mapping[str, QWidget]) -> QWidget:
    """A form whose titles are people's own names, and so must not be read as markup."""
    layout = form({})
    for title, control in fields.items():
        name = label(shortened(title, 24))
        name.setMinimumHeight(control.sizeHint().height() + 2)
        layout.addRow(name, control)
    return boxed(layout)
