"""The small table of which decisions changed, and of what each change is worth."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QSizePolicy, QWidget

from csviz.common.text import with_minus_signs
from csviz.evaluation.changes import DecisionChanges
from csviz.gui.widgets.controls import column, label, set_optional_text

_MAX_LINES = 4


class ChangesTable(QWidget):
    """Shows a caption over a grid of labels. It is hidden while there is nothing to compare with."""

    def __init__(self) -> None:
        super().__init__()
        self.caption = label(role="muted", wrap=True)
        self.lines: list[list[QLabel]] = []  # the header, and then a line for each change
        self._n_lines_shown = 0
        self._grid = QGridLayout()
        self._grid.setVerticalSpacing(1)
        self._grid.setHorizontalSpacing(10)
        self._grid.setColumnStretch(0, 1)
        self.setLayout(column(self.caption, self._grid, spacing=2))
        self.setToolTip("Both sets of decisions are priced as the table is now. A change above zero is worth making")
        self.hide()

    def show_changes(self, changes: DecisionChanges | None, *, keeps_height: bool = False) -> None:
        """Show these changes, or with None nothing. If it `keeps_height`, as in a drag, spare lines stay blank."""
        self.setVisible(changes is not None)
        if changes is None:
            return
        self.caption.setText(changes.caption)
        rows = changes.table(_MAX_LINES) if changes.changes else []
        if keeps_height:
            rows += [[" "] * 3] * (self._n_lines_shown - len(rows))
        self._n_lines_shown = len(rows)
        while len(self.lines) < len(rows):
            self._add_line()
        rows += [[""] * 3] * (len(self.lines) - len(rows))
        for labels, (title, count, worth) in zip(self.lines, rows, strict=True):
            for cell_label, text in zip(labels, (title, count, with_minus_signs(worth)), strict=True):
                set_optional_text(cell_label, text)

    def _add_line(self) -> None:
        """Add the labels of one more line."""
        role = "small" if self.lines else "muted"
        labels = [label(role=role) for _ in range(3)]
        for index, cell_label in enumerate(labels):
            if index:
                cell_label.setAlignment(Qt.AlignmentFlag.AlignRight)
            else:  # long names must not widen the panel
                cell_label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
                cell_label.setWordWrap(True)
            self._grid.addWidget(cell_label, len(self.lines), index)
        self.lines.append(labels)
