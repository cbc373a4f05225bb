"""The dialog that previews a table before it is loaded, so that the user can correct the reader's guesses."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, get_args

from PySide6.QtCore import QSize
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFrame, QLineEdit, QPlainTextEdit, QWidget

from csviz.common.files import PathLike
from csviz.common.text import counted, shortened
from csviz.data.dataset import ReadOptions
from csviz.gui.dialogs.preview_widgets import KEEP_CODES, ImportTable, ReadSettings
from csviz.gui.widgets.controls import boxed, column, grey_out, label, row, set_optional_text
from csviz.gui.work.worker import Worker, error_message
from csviz.readers.formats.spreadsheet import SheetError
from csviz.readers.preview import COLUMN_LISTS, Preview, preview
from csviz.readers.roles import FEATURE_ROLES, SINGLE_ROLES, TextMode

# The field of `ReadOptions` that lists the columns of each role. Dates need none, since that role is their default.
_ROLE_FIELDS = {"number": "numeric", "score": "numeric", "category": "categorical", "ignored": "ignore"}
_TEXT_MODE_FIELDS = get_args(TextMode)  # each text mode is also the name of the field that lists its columns
_MAX_CLASSES_LISTED = 6


class ImportDialog(QDialog):
    """Previews the file at `path`, or pasted `text`.

    It loads nothing itself. Once it is accepted, load the data with `options()`, and take from `scores` the name of
    the column that holds each class's scores.
    """

    def __init__(
        self,
        parent: QWidget | None,
        *,
        path: PathLike | None = None,
        text: str | None = None,
        options: ReadOptions | None = None,
        scores: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Open data")
        self._read_preview = partial(preview, path, text)
        self._options = options or ReadOptions()
        self.scores = dict(scores or {})
        self._is_pasted = path is None
        self._accept_when_read = False
        self.preview: Preview | None = None
        self.worker = Worker("preview", self)

        self._create_widgets()
        self._lay_out("Pasted data" if path is None else shortened(Path(path).name, 70))
        self._connect_signals()
        set_optional_text(self.problem, "")
        self.open_button.setDefault(True)  # only once it is in the dialog, or it would stop being so with the focus
        self.open_button.setFocus()
        self._show_codes()
        self._refresh()

    def options(self) -> ReadOptions:
        """Return the user's choices, including the label that was shown, so that reading all rows cannot change it."""
        uses = self.preview.uses if self.preview else {}
        shown_label = next((name for name, use in uses.items() if use.role == "label"), None)
        return replace(self._options, label=self._options.label or shown_label)

    def accept(self) -> None:
        """Accept if the table can be loaded, waiting for any preview that is still being read."""
        self._apply_codes()
        if self.worker.busy:
            self._accept_when_read = True
        elif self.preview and not self.preview.problem:
            super().accept()

    def done(self, result: int) -> None:
        """Stop the worker before closing."""
        self.worker.close()
        super().done(result)

    def hideEvent(self, event: QHideEvent) -> None:
        """Stop the worker, unless the dialog was only minimised."""
        if not event.spontaneous():
            self.worker.close()
        super().hideEvent(event)

    # Construction

    def _create_widgets(self) -> None:
        """Create the controls, the table and the places for messages."""
        self.settings = ReadSettings()
        self.codes = QLineEdit(placeholderText="such as age=999")
        self.codes.setAccessibleName("Codes for missing")
        self.codes.setToolTip("Values that mean missing, as COLUMN=VALUE, with semicolons between them.")
        self.codes.setFixedWidth(12 * self.fontMetrics().height())
        self.table = ImportTable()
        self.summary = label(role="muted", wrap=True)
        self.problem = label(role="problem", wrap=True)
        self.notes = QPlainTextEdit(readOnly=True)
        self.notes.setAccessibleName("Notes on reading")
        self.notes.setFrameShape(QFrame.Shape.NoFrame)
        self.notes.setTabChangesFocus(True)
        self.notes.setStyleSheet("QPlainTextEdit { background: transparent; border: none; }")
        self.notes.setFixedHeight(5 * self.fontMetrics().lineSpacing() + 10)
        self._buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self._buttons.button(QDialogButtonBox.StandardButton.Cancel).setAutoDefault(False)
        self.open_button = self._buttons.addButton("Open", QDialogButtonBox.ButtonRole.AcceptRole)

    def _lay_out(self, title: str) -> None:
        """Stack the widgets under the title, and make the dialog as roomy as the screen allows."""
        codes = boxed(column(label("Codes for missing", "muted"), self.codes, spacing=2))
        hint = label("Set each column's role under its name.", "muted")
        layout = column(
            column(label(title, "heading"), self.summary, spacing=2),
            row(self.settings, None, codes),
            self.table,
            self.problem,
            self.notes,
            row(hint, None, self._buttons),
            spacing=10,
        )
        layout.setContentsMargins(16, 14, 16, 14)
        self.setLayout(layout)
        line_height = self.fontMetrics().height()
        preferred_size = self.sizeHint().expandedTo(QSize(66 * line_height, 40 * line_height))
        self.resize(self.screen().availableSize().boundedTo(preferred_size))

    def _connect_signals(self) -> None:
        """Connect each control to the method that changes the options."""
        self.settings.chosen.connect(self._set_option)
        self.codes.editingFinished.connect(self._apply_codes)
        self.table.role_chosen.connect(self._set_role)
        self.table.way_chosen.connect(self._set_reading)
        self._buttons.accepted.connect(self.accept)
        self._buttons.rejected.connect(self.reject)

    # Changing the options

    def _update_options(self, changes: Mapping[str, Any]) -> None:
        """Replace some fields of the options."""
        self._options = replace(self._options, **changes)

    def _set_option(self, field: str, value: Any) -> None:
        """Change the sheet, separator, header row, decimal mark or encoding."""
        self._update_options({field: value})
        if field != "decimal":  # the table may have other columns now, so forget what was chosen for the old ones
            self._update_options({**dict.fromkeys(COLUMN_LISTS, ()), **dict.fromkeys(SINGLE_ROLES), "missing": ()})
            self._show_codes()
            self.scores = {}
        if field == "sheet":
            self._update_options({"header_row": None})
        self._refresh()

    def _set_role(self, name: str, role: str) -> None:
        """Give the column `name` a role, in place of the one that it had."""
        self._move_column(name, _ROLE_FIELDS.values(), _ROLE_FIELDS.get(role))
        if role == "label":  # a new label has other classes
            self.scores = {}
        else:
            self.scores = {class_name: source for class_name, source in self.scores.items() if source != name}
        if role == "score" and self.preview and self.preview.class_counts:
            self.scores[_guess_scored_class(name, self.preview.class_counts, self.scores)] = name
        if role in ("number", "weight", "score"):
            self._move_column(name, _TEXT_MODE_FIELDS, None)
        for field in SINGLE_ROLES:
            if field == role:
                self._update_options({field: name})
            elif getattr(self._options, field) == name:
                self._update_options({field: None})
        self._refresh()

    def _set_reading(self, name: str, choice: str | None) -> None:
        """Apply a column's second picker, which chooses its scored class, its codes' meaning or its text mode."""
        scored_class = next((class_name for class_name, source in self.scores.items() if source == name), None)
        if scored_class is not None and choice is not None:
            # A column that scored the chosen class takes the class that this column gives up.
            swap = {scored_class: choice, choice: scored_class}
            self.scores = {swap.get(class_name, class_name): source for class_name, source in self.scores.items()}
        elif scored_class is None and self.preview and self.preview.doubts.get(name) == "codes":
            self._keep_codes(name, choice == KEEP_CODES)
        else:
            self._move_column(name, _TEXT_MODE_FIELDS, choice)
        self._refresh()

    def _keep_codes(self, name: str, keep: bool) -> None:
        """Say whether a column's extreme values are kept as numbers, rather than guessed to be codes for missing."""
        no_codes = f"{name}="
        entries = [entry for entry in self._options.missing if entry != no_codes]
        if keep:
            entries.append(no_codes)
        self._update_options({"missing": tuple(entries)})
        self._show_codes()

    def _apply_codes(self) -> None:
        """Take up what was typed into the field of codes for missing."""
        if self.codes.isModified():
            self.codes.setModified(False)
            entries = [entry.strip() for entry in self.codes.text().split(";")]
            self._update_options({"missing": tuple(entry for entry in entries if entry)})
            self._refresh()

    def _show_codes(self) -> None:
        """Show the options' codes for missing in their field."""
        self.codes.setText("; ".join(self._options.missing))

    def _move_column(self, name: str, fields: Iterable[str], destination: str | None) -> None:
        """Remove a column from the lists in these `fields` of the options, and add it to `destination` if given."""
        changes = {}
        for field in fields:
            names = [other for other in getattr(self._options, field) if other != name]
            if field == destination:
                names.append(name)
            changes[field] = tuple(names)
        self._update_options(changes)

    # Reading the preview

    def _refresh(self) -> None:
        """Read the preview again in the background, with the present options."""
        self._accept_when_read = False
        self.summary.setText(self.summary.text() or "Reading…")
        grey_out(self.open_button, "")
        self.worker.submit(partial(self._read_preview, self._options), self._show_preview, self._show_error)

    def _show_preview(self, table: Preview) -> None:
        """Show a preview that has been read, and accept if the user has already pressed Open."""
        self.preview = table
        self._options = table.options
        self.settings.show_settings(table.settings, table.sheets)
        self.table.show_preview(table, self.scores)
        self.summary.setText(_summarise(table, self.scores))
        self._show_messages(table.problem or "", table.notes)
        if self._accept_when_read:
            self.accept()

    def _show_error(self, error: Exception) -> None:
        """Show why the file could not be read, and offer the settings that might help."""
        self.preview = None
        if isinstance(error, SheetError):
            tried = ReadOptions(sheet=error.sheet, header_row=self._options.header_row or 1)
            self.settings.show_settings(tried, error.sheets)
        else:
            self.settings.offer_all(self._options, encoding=not self._is_pasted)
        self.table.show_preview(None, {})
        self.summary.setText("Could not be read")
        self._show_messages(error_message(error), ())

    def _show_messages(self, problem: str, notes: tuple[str, ...]) -> None:
        """Show the reader's notes, and any problem that prevents opening."""
        set_optional_text(self.problem, problem)
        grey_out(self.open_button, problem)
        self.notes.setPlainText("\n".join(f"• {note}" for note in notes))


def _guess_scored_class(column_name: str, class_counts: Mapping[str, int], scores: Mapping[str, str]) -> str:
    """Guess which class a column of scores is for, preferring a class that has no scores yet.

    It is the class that the column's name ends in, or else the rarest, since people score the risk and not the usual
    case.
    """

    def rank(class_name: str) -> tuple[bool, bool, int]:
        """Return a key that is lowest for the likeliest class."""
        is_named = column_name.lower().endswith(class_name.lower())
        return class_name in scores, not is_named, class_counts[class_name]

    return min(class_counts, key=rank)


def _summarise(table: Preview, scores: Mapping[str, str]) -> str:
    """Return one line with the numbers of rows, features and classes."""
    class_counts = table.class_counts
    n_features = sum(use.role in FEATURE_ROLES for use in table.uses.values()) - len(scores)
    n_rows = sum(class_counts.values()) or table.rows_read
    is_weighted = table.options.weight is not None and bool(class_counts)
    size = counted(n_rows, "case" if is_weighted else "row")
    parts = [size if table.complete else f"In the first {size}", counted(n_features, "feature")]
    if class_counts:
        first_classes = list(class_counts.items())[:_MAX_CLASSES_LISTED]
        classes = [f"{shortened(name, 20)} ({count:,})" for name, count in first_classes]
        if len(class_counts) > _MAX_CLASSES_LISTED:
            classes.append("…")
        parts.append(f"{counted(len(class_counts), 'class', 'classes')}: {', '.join(classes)}")
    return " · ".join(parts)
