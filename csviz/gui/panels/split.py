"""The controls for the train/test split, which chooses the rows that the model is judged on."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QWidget

from csviz.common.text import counted
from csviz.data.dataset import Dataset, Recipe
from csviz.data.generators import LARGE_SAMPLE
from csviz.data.splits import MAX_FOLDS, Split
from csviz.gui.state.session import Session
from csviz.gui.widgets.controls import button, check_box, column, form, grey_out, label, row, set_optional_text
from csviz.gui.widgets.inputs import Choice, Number

_SPLIT_KINDS = {"random": "At random", "group": "By group", "latest": "The latest rows", "folds": "Cross-validation"}


def fresh_split(session: Session) -> None:
    """Hold out other rows, by moving on to the next seed."""
    session.edit("fresh split", lambda old: replace(old, seed=(old.seed + 1) % 2**32))


class SplitControls(QWidget):
    """Edits the experiment's `Split`, or says that the test rows came from a file or a sample of their own."""

    def __init__(
        self, session: Session, choose_test_file: Callable[[], object], use_fresh_rows: Callable[[bool], None]
    ) -> None:
        super().__init__()
        self._session = session
        self._build_form()
        self._build_buttons(choose_test_file, use_fresh_rows)
        buttons = row(self._fresh_split_button, self._pool_button, self._test_file_button)
        self.setLayout(column(self.fresh_rows, self._form, self.copies_together, self._test_file_note, buttons))
        self._connect_signals()
        self._refresh()

    def _build_form(self) -> None:
        """Create the controls for the fields of the split."""
        self.kind = Choice("How test rows are held out", _SPLIT_KINDS)
        self.share = Number("Share of rows held out", 0, 90, step=5, suffix="%")
        self.folds = Number("Number of folds", 2, MAX_FOLDS)
        self.by = Choice("The column that groups or orders the rows")
        self._form = form({"Hold out": self.kind, "Share": self.share, "Folds": self.folds, "Column": self.by})
        self.copies_together = check_box(
            "Keep copies together",
            "Rows that are the same in every feature are all held out, or none is",
            lambda on: self._change_split(copies_together=on),
        )

    def _build_buttons(self, choose_test_file: Callable[[], object], use_fresh_rows: Callable[[bool], None]) -> None:
        """Create the controls that get other test rows."""
        self._test_file_note = label(role="muted", wrap=True)
        self._fresh_split_button = button("Fresh split", "Hold out other rows", lambda: fresh_split(self._session))
        self._test_file_button = button("Test file…", "Judge the model on the rows of another file", choose_test_file)
        self._pool_button = button("Pool rows", "Treat the test file's rows like the others", self._pool_rows)
        self.fresh_rows = check_box(
            "Judge on a large fresh sample",
            f"Train on all the rows, and test on {LARGE_SAMPLE:,} more from the same density",
            use_fresh_rows,
        )

    def _connect_signals(self) -> None:
        """Connect each control to its field of the split."""
        self.kind.chosen.connect(self._choose_kind)
        self.share.chosen.connect(lambda value: self._change_split(test_fraction=value / 100))
        self.folds.chosen.connect(lambda value: self._change_split(folds=int(value)))
        self.by.chosen.connect(self._choose_column)
        self._session.experiment_changed.connect(self._refresh)

    def _change_split(self, **changes: Any) -> None:
        """Change these fields of the split."""
        self._session.edit("split", lambda old: replace(old, split=replace(old.split, **changes)))

    def _pool_rows(self) -> None:
        """Merge the test file's rows with the others, so that all are split alike."""
        self._session.edit("split", lambda old: old.with_data(replace(old.data, test_rows=0, origin=None)))

    def _choose_kind(self, kind: str) -> None:
        """Change the kind of split. A column of groups is kept where it still applies, and guessed where needed."""
        experiment = self._session.experiment
        group_column = None
        if experiment.split.by_group and kind in ("group", "folds"):
            group_column = experiment.split.column
        if kind == "group" and group_column is None:
            group_column = _guess_group_column(experiment.data)
        self._change_split(kind=kind, column=group_column, group_folds=kind == "folds" and group_column is not None)

    def _choose_column(self, name: str | None) -> None:
        """Change the column that groups or orders the rows."""
        is_cross_validation = self._session.experiment.split.kind == "folds"
        self._change_split(column=name, group_folds=is_cross_validation and name is not None)

    def _refresh(self) -> None:
        """Update every control from the experiment."""
        experiment = self._session.experiment
        self._refresh_form(experiment.split, experiment.data)
        self._refresh_buttons(experiment.split, experiment.data)

    def _refresh_form(self, split: Split, data: Dataset) -> None:
        """Show the fields that this kind of split has. None applies when the data brings its own test rows."""
        is_cross_validation = split.kind == "folds"
        self.kind.show_value(split.kind)
        self.share.show_value(split.test_fraction * 100)
        self.folds.show_value(split.folds)

        columns: dict[str | None, str] = {}
        if split.kind != "group":
            columns[None] = "No groups" if is_cross_validation else "File order"
        columns.update({column.name: column.name for column in data.columns})
        self.by.show_value(None if is_cross_validation and not split.by_group else split.column, columns)

        self.copies_together.setChecked(split.copies_together)
        self.copies_together.setVisible(not data.test_rows)
        for control, applies in (
            (self.kind, True),
            (self.share, not is_cross_validation),
            (self.folds, is_cross_validation),
            (self.by, split.kind != "random"),
        ):
            self._form.setRowVisible(control, applies and not data.test_rows)

    def _refresh_buttons(self, split: Split, data: Dataset) -> None:
        """Show the ways to get other test rows that suit this data."""
        self._fresh_split_button.setVisible(not data.test_rows)
        is_fixed = split.kind == "latest"
        grey_out(self._fresh_split_button, "The latest rows are always the same ones." if is_fixed else "")
        is_generated = isinstance(data.origin, Recipe)
        self.fresh_rows.setVisible(is_generated)
        self.fresh_rows.setChecked(data.fresh_rows > 0)
        self._test_file_button.setVisible(not is_generated)
        n_file_rows = data.test_rows - data.fresh_rows
        self._pool_button.setVisible(n_file_rows > 0)
        note = f"Testing on {counted(n_file_rows, 'row')} that came separately." if n_file_rows else ""
        set_optional_text(self._test_file_note, note)


def _guess_group_column(data: Dataset) -> str:
    """Return the column most likely to name groups, such as a customer's id.

    Among the columns whose categories repeat, it prefers one that is not a feature, and then the most categories.
    """
    repeating = [column for column in data.columns if 1 < len(column.categories or ()) < len(data)]
    likeliest = max(
        repeating,
        key=lambda column: (column.name not in data.features, len(column.categories or ())),
        default=data.columns[0],
    )
    return likeliest.name
