"""A look at a table before it is loaded, where wrong guesses can be put right."""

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
from csviz.gui.widgets.controls import boxed, column, grey_out, label, row, say
from csviz.gui.work.worker import Worker, error_message
from csviz.readers.formats.spreadsheet import SheetError
from csviz.readers.preview import COLUMN_LISTS, Preview, preview
from csviz.readers.roles import FEATURE_ROLES, SINGLE_ROLES, TextMode

# Where ReadOptions keeps each role. Dates need no list: they are what a column of them is unless told otherwise.
_LISTS = {"number": "numeric", "score": "numeric", "category": "categorical", "ignored": "ignore"}


class ImportDialog(QDialog):
    """For a file or for pasted text. It only previews: once it is accepted, load the data with `options()`."""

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
        self._read = partial(preview, path, text)
        self._options = options or ReadOptions()
        self.scores = dict(scores or {})  # by class, the column of its scores
        self._pasted = path is None
        self._accept_when_read = False
        self.preview: Preview | None = None
        self.worker = Worker("preview", self)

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
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.button(QDialogButtonBox.StandardButton.Cancel).setAutoDefault(False)
        self.open_button = buttons.addButton("Open", QDialogButtonBox.ButtonRole.AcceptRole)

        title = label("Pasted data" if path is None else shortened(Path(path).name, 70), "heading")
        hint = label("Set each column's role under its name.", "muted")
        layout = column(
            column(title, self.summary, spacing=2),
            row(self.settings, None, boxed(column(label("Codes for missing", "muted"), self.codes, spacing=2))),
            self.table,
            self.problem,
            self.notes,
            row(hint, None, buttons),
            spacing=10,
        )
        layout.setContentsMargins(16, 14, 16, 14)
        self.setLayout(layout)
        self.resize(self.screen().availableSize().boundedTo(self.sizeHint().expandedTo(self._roomy())))

        self.settings.chosen.connect(self._set)
        self.codes.editingFinished.connect(self._read_codes)
        self.table.role_chosen.connect(self._set_role)
        self.table.way_chosen.connect(self._set_way)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        say(self.problem, "")
        self.open_button.setDefault(True)  # once it is in the dialog, or it would stop being so with the focus
        self.open_button.setFocus()
        self._show_codes()
        self._refresh()

    def options(self) -> ReadOptions:
        """What the person chose, and the label that they saw, which a look at all the rows must not overrule."""
        uses = self.preview.uses if self.preview else {}
        shown = next((name for name, use in uses.items() if use.role == "label"), None)
        return replace(self._options, label=self._options.label or shown)

    def accept(self) -> None:
        self._read_codes()
        if self.worker.busy:
            self._accept_when_read = True
        elif self.preview and not self.preview.problem:
            super().accept()

    def done(self, result: int) -> None:
        self.worker.close()
        super().done(result)

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self.worker.close()
        super().hideEvent(event)

    def _roomy(self) -> QSize:
        line = self.fontMetrics().height()
        return QSize(66 * line, 40 * line)

    def _set(self, name: str, value: Any) -> None:
        self._options = replace(self._options, **{name: value})
        if name != "decimal":  # the columns may be other ones now
            cleared: dict[str, Any] = dict.fromkeys(COLUMN_LISTS, ())
            cleared |= dict.fromkeys(SINGLE_ROLES)
            self._options = replace(self._options, missing=(), **cleared)
            self._show_codes()
            self.scores = {}
        if name == "sheet":
            self._options = replace(self._options, header_row=None)
        self._refresh()

    def _set_role(self, name: str, role: str) -> None:
        self._move(name, _LISTS.values(), _LISTS.get(role))
        self.scores = {owner: column for owner, column in self.scores.items() if column != name and role != "label"}
        if role == "score" and self.preview and self.preview.class_counts:
            self.scores[_likely_class(name, self.preview.class_counts, self.scores)] = name
        if role in ("number", "weight", "score"):
            self._move(name, get_args(TextMode), None)
        for field in SINGLE_ROLES:
            before = getattr(self._options, field)
            chosen: dict[str, Any] = {field: name if role == field else None if before == name else before}
            self._options = replace(self._options, **chosen)
        self._refresh()

    def _set_way(self, name: str, way: str | None) -> None:
        before = next((owner for owner, column in self.scores.items() if column == name), None)
        if before is None and self.preview and self.preview.doubts.get(name) == "codes":
            others = tuple(entry for entry in self._options.missing if entry != f"{name}=")
            self._options = replace(self._options, missing=(*others, f"{name}=") if way == KEEP_CODES else others)
            self._show_codes()
        elif before is None or way is None:
            self._move(name, get_args(TextMode), way)
        else:  # a column that had this class takes the one given up
            self.scores = {{before: way, way: before}.get(owner, owner): one for owner, one in self.scores.items()}
        self._refresh()

    def _read_codes(self) -> None:
        """Take up what was typed into the field of codes for missing."""
        if self.codes.isModified():
            self.codes.setModified(False)
            entries = tuple(filter(None, map(str.strip, self.codes.text().split(";"))))
            self._options = replace(self._options, missing=entries)
            self._refresh()

    def _show_codes(self) -> None:
        self.codes.setText("; ".join(self._options.missing))

    def _move(self, name: str, fields: Iterable[str], to: str | None) -> None:
        """Leave the column in just one of these lists of the options, or in none."""
        lists: dict[str, Any] = {
            field: tuple(other for other in getattr(self._options, field) if other != name) + (name,) * (field == to)
            for field in fields
        }
        self._options = replace(self._options, **lists)

    def _refresh(self) -> None:
        self._accept_when_read = False
        self.summary.setText(self.summary.text() or "Reading…")
        grey_out(self.open_button, "")
        self.worker.submit(partial(self._read, self._options), self._show, self._fail)

    def _show(self, found: Preview) -> None:
        self.preview, self._options = found, found.options
        self.settings.show_settings(found.settings, found.sheets)
        self.table.show_preview(found, self.scores)
        self.summary.setText(_summary(found, self.scores))
        self._show_outcome(found.problem or "", found.notes)
        if self._accept_when_read:
            self.accept()

    def _fail(self, error: Exception) -> None:
        self.preview = None
        if isinstance(error, SheetError):
            tried = ReadOptions(sheet=error.sheet, header_row=self._options.header_row or 1)
            self.settings.show_settings(tried, error.sheets)
        else:
            self.settings.offer_all(self._options, encoding=not self._pasted)
        self.table.show_preview(None, {})
        self.summary.setText("Could not be read")
        self._show_outcome(error_message(error), ())

    def _show_outcome(self, problem: str, notes: tuple[str, ...]) -> None:
        say(self.problem, problem)
        grey_out(self.open_button, problem)
        self.notes.setPlainText("\n".join(f"• {note}" for note in notes))


def _likely_class(column: str, counts: Mapping[str, int], taken: Mapping[str, str]) -> str:
    """The class that the column's name ends in, or else the rarest: people score the risk, not the usual case."""
    return min(counts, key=lambda name: (name in taken, not column.lower().endswith(name.lower()), counts[name]))


def _summary(found: Preview, scores: Mapping[str, str]) -> str:
    features = sum(use.role in FEATURE_ROLES for use in found.uses.values()) - len(scores)
    rows = sum(found.class_counts.values()) or found.rows_read
    is_weighted = found.options.weight is not None and bool(found.class_counts)
    size = counted(rows, "case" if is_weighted else "row")
    parts = [size if found.complete else f"In the first {size}", counted(features, "feature")]
    if counts := found.class_counts:
        some = [f"{shortened(name, 20)} ({count:,})" for name, count in list(counts.items())[:6]]
        parts.append(f"{counted(len(counts), 'class', 'classes')}: {', '.join(some)}{', …' * (len(counts) > 6)}")
    return " · ".join(parts)
