"""The precision of each action and the recall of each class, under the confusion matrix. Floors are typed here."""

import math
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QLineEdit, QWidget

from csviz.common.text import whole_name
from csviz.constraints.limit import PRECISION
from csviz.costs.actions import Outline
from csviz.gui.panels.confusion import LimitModel
from csviz.gui.widgets.controls import clear_layout, follow_in_tab_order, label, plain_tip, with_accessible_name

_ALIGN_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class PrecisionTable(QWidget):
    """Shows the precision and the recall of the outcome in a `LimitModel`, with a box for each action's floor.

    `precisions` and `floors` are by the index of each action that is right for some class, and `recalls` by class.
    """

    def __init__(self, model: LimitModel, previous_in_tab_order: QWidget) -> None:
        super().__init__()
        self._model = model
        self._previous_in_tab_order = previous_in_tab_order
        self._outline: Outline | None = None  # that the rows were built for
        self.precisions: dict[int, QLabel] = {}
        self.floors: dict[int, QLineEdit] = {}
        self.recalls: dict[int, QLabel] = {}
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(2)
        self._grid.setColumnStretch(0, 1)
        self.hide()

    def refresh(self, is_wanted: bool) -> None:
        """Show the model's outcome, if it has one and the table `is_wanted`."""
        outcome = self._model.outcome
        self.setVisible(is_wanted and outcome is not None)
        if outcome is None or not is_wanted:
            return
        outline = self._model.palette.costs.outline
        if outline != self._outline:
            self._build_rows(outline)
        precision = outcome.precision
        recall = outcome.recall
        for action, figure in self.precisions.items():
            figure.setText(_format_share(precision[action]))
        for actual, figure in self.recalls.items():
            figure.setText(_format_share(recall[actual]))
        for action, box in self.floors.items():
            box.setReadOnly(not self._model.accepts_limits)
            if not box.isModified():
                box.setText(self._model.edit_text((action, PRECISION)))

    def start_typing(self, action: int) -> None:
        """Put the cursor in the box for an action's floor."""
        if action in self.floors:
            self.floors[action].selectAll()
            self.floors[action].setFocus()

    def _build_rows(self, outline: Outline) -> None:
        """Create a row for each action that is right for some class, and then one for each class."""
        self._outline = outline
        clear_layout(self._grid)
        self.precisions = {}
        self.floors = {}
        self.recalls = {}
        actions = sorted(set(outline.right_actions))
        self._add_heading(0, "Precision", "The share of an action's rows for which it is the right one")
        self._grid.addWidget(label("at least", "muted"), 0, 2, _ALIGN_RIGHT)
        for row, action in enumerate(actions, start=1):
            self.precisions[action] = self._add_figure(
                row, f"Precision of {outline.actions[action]}", outline.actions[action]
            )
            self.floors[action] = self._create_floor_box(action, outline.actions[action])
            self._grid.addWidget(self.floors[action], row, 2)
        heading_row = len(actions) + 1
        self._add_heading(heading_row, "Recall", "The share of a class that gets its right action")
        for actual, name in enumerate(outline.classes):
            self.recalls[actual] = self._add_figure(heading_row + 1 + actual, f"Recall of {name}", name)
        follow_in_tab_order(self._previous_in_tab_order, self)

    def _add_heading(self, row: int, title: str, tip: str) -> None:
        """Add the title of some rows."""
        heading = label(title, "muted")
        heading.setToolTip(tip)
        self._grid.addWidget(heading, row, 0)

    def _add_figure(self, row: int, description: str, name: str) -> QLabel:
        """Add a name, and return the label beside it that shows its figure."""
        name_label = label(whole_name(name), wrap=True)
        name_label.setToolTip(plain_tip(description))
        figure = label()
        figure.setAccessibleDescription(description)
        figure.setAlignment(_ALIGN_RIGHT)
        figure.setFixedWidth(self.fontMetrics().horizontalAdvance("100.0% "))  # so that a drag moves nothing
        self._grid.addWidget(name_label, row, 0)
        self._grid.addWidget(figure, row, 1)
        return figure

    def _create_floor_box(self, action: int, name: str) -> QLineEdit:
        """Create the box in which an action's floor is typed."""
        box = with_accessible_name(QLineEdit(placeholderText="any"), f"Least precision of {name}")
        box.setToolTip("Type a floor, such as 80%. csviz finds the costs that keep it")
        box.setAlignment(_ALIGN_RIGHT)
        box.setFixedWidth(self.fontMetrics().horizontalAdvance("99.99%") + 18)
        box.editingFinished.connect(partial(self._enter_floor, action, box))
        return box

    def _enter_floor(self, action: int, box: QLineEdit) -> None:
        """Set or remove a floor from its box. If the text is refused, show the floor as it was."""
        if box.isModified():
            box.setModified(False)
            self._model.enter((action, PRECISION), box.text())
            box.setText(self._model.edit_text((action, PRECISION)))


def _format_share(share: float) -> str:
    """Format a share, with a dash where there are no rows to take it of."""
    return "–" if math.isnan(share) else f"{share:.1%}"
