"""Which rows the model is judged on."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QWidget

from csviz.common.text import counted
from csviz.data.dataset import Recipe
from csviz.data.generators import LARGE_SAMPLE
from csviz.data.splits import MAX_FOLDS
from csviz.gui.state.session import Session
from csviz.gui.widgets.controls import Choice, Number, button, column, form, label, row, say, tick
from csviz.gui.widgets.grey import grey_out

_KINDS = {"random": "At random", "group": "By group", "latest": "The latest rows", "folds": "Cross-validation"}


def fresh_split(session: Session) -> None:
    session.edit("fresh split", lambda old: replace(old, seed=(old.seed + 1) % 2**32))


class SplitControls(QWidget):
    def __init__(
        self, session: Session, choose_test_file: Callable[[], object], use_fresh_rows: Callable[[bool], None]
    ) -> None:
        super().__init__()
        self._session = session
        self.kind = Choice("How test rows are held out", _KINDS)
        self.share = Number("Share of rows held out", 0, 90, 5, "%")
        self.folds = Number("Number of folds", 2, MAX_FOLDS)
        self.by = Choice("The column that groups or orders the rows")
        self._form = form({"Hold out": self.kind, "Share": self.share, "Folds": self.folds, "Column": self.by})
        self._from_file = label(role="muted", wrap=True)
        self._fresh = button("Fresh split", "Hold out other rows", lambda: fresh_split(session))
        self._test_file = button("Test file…", "Judge the model on the rows of another file", choose_test_file)
        self._join = button("Pool rows", "Treat the test file's rows like the others", self._pool)
        self.copies = tick(
            "Keep copies together",
            "Rows that are the same in every feature are all held out, or none is",
            lambda on: self._change(copies_together=on),
        )
        self.fresh_rows = tick(
            "Judge on a large fresh sample",
            f"Train on all the rows, and test on {LARGE_SAMPLE:,} more from the same density",
            use_fresh_rows,
        )
        buttons = row(self._fresh, self._join, self._test_file)
        self.setLayout(column(self.fresh_rows, self._form, self.copies, self._from_file, buttons))
        self.kind.chosen.connect(self._choose_kind)
        self.share.chosen.connect(lambda value: self._change(test_fraction=value / 100))
        self.folds.chosen.connect(lambda value: self._change(folds=int(value)))
        self.by.chosen.connect(self._choose_column)
        session.experiment_changed.connect(self._follow)
        self._follow()

    def _change(self, **changes: Any) -> None:
        self._session.edit("split", lambda old: replace(old, split=replace(old.split, **changes)))

    def _pool(self) -> None:
        self._session.edit("split", lambda old: old.with_data(replace(old.data, test_rows=0, origin=None)))

    def _choose_kind(self, kind: str) -> None:
        data = self._session.experiment.data
        repeating = [column for column in data.columns if 1 < len(column.categories or ()) < len(data)]
        likeliest = max(
            repeating,
            key=lambda column: (column.name not in data.features, len(column.categories or ())),
            default=data.columns[0],
        )
        split = self._session.experiment.split
        kept = split.column if split.by_group and kind in ("group", "folds") else None
        column = likeliest.name if kind == "group" and kept is None else kept
        self._change(kind=kind, column=column, group_folds=kind == "folds" and column is not None)

    def _choose_column(self, name: str | None) -> None:
        self._change(column=name, group_folds=self._session.experiment.split.kind == "folds" and name is not None)

    def _follow(self) -> None:
        split, data = self._session.experiment.split, self._session.experiment.data
        names: dict[str | None, str] = {column.name: column.name for column in data.columns}
        self.kind.show_value(split.kind)
        self.share.show_value(split.test_fraction * 100)
        self.folds.show_value(split.folds)
        without = "No groups" if split.kind == "folds" else "File order"
        shown_column = None if split.kind == "folds" and not split.by_group else split.column
        self.by.show_value(shown_column, names if split.kind == "group" else {None: without, **names})
        self.copies.setChecked(split.copies_together)
        self.copies.setVisible(not data.test_rows)
        shown = {
            self.kind: True,
            self.share: split.kind != "folds",
            self.folds: split.kind == "folds",
            self.by: split.kind != "random",
        }
        for control, applies in shown.items():
            self._form.setRowVisible(control, applies and not data.test_rows)
        self._fresh.setVisible(not data.test_rows)
        grey_out(self._fresh, "The latest rows are always the same ones." if split.kind == "latest" else "")
        is_generated, apart = isinstance(data.origin, Recipe), data.test_rows - data.fresh_rows
        self.fresh_rows.setVisible(is_generated)
        self.fresh_rows.setChecked(data.fresh_rows > 0)
        self._test_file.setVisible(not is_generated)
        self._join.setVisible(apart > 0)
        say(self._from_file, f"Testing on {counted(apart, 'row')} that came separately." if apart else "")
