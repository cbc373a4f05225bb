"""What the lists of classes and of actions share: a line of controls for each name, and the choice of a colour."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Generic, TypeVar

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog, QLineEdit, QToolButton, QWidget

from csviz.figures.figure import Shape
from csviz.gui.plots.marks import marker_icon
from csviz.gui.state.session import Session
from csviz.gui.widgets.controls import column, follow_in_tab_order, label, tool, with_accessible_name


class NameLine:
    """Holds the marker and the name at one index of a list. A subclass adds `remove`, and lays all out in `box`."""

    remove: QToolButton
    box: QWidget

    def __init__(
        self, index: int, title: str, recolour: Callable[[int], None], rename: Callable[[int, str], None]
    ) -> None:
        self.index = index
        self.colour = tool("paint", "Change the colour", partial(recolour, index))
        self.name = with_accessible_name(QLineEdit(), title)
        self.name.editingFinished.connect(lambda: rename(index, self.name.text().strip()))

    def show_name(self, name: str, shape: Shape, colour: str) -> None:
        """Show a name from its start, beside a marker of this shape and colour."""
        self.colour.setIcon(marker_icon(shape, colour))
        self.name.setText(name)
        self.name.setCursorPosition(0)


Line = TypeVar("Line", bound=NameLine)


class NameList(QWidget, Generic[Line]):
    """Keeps the `lines` that `make_line` builds, given an index, and a label for why an edit was refused."""

    def __init__(self, session: Session, make_line: Callable[[int], Line]) -> None:
        super().__init__()
        self._session = session
        self._make_line = make_line
        self._lines_layout = column(spacing=2)
        self.lines: list[Line] = []
        self.problem = label(role="problem", wrap=True)

    def _show_lines(self, n_lines: int) -> list[Line]:
        """Show the first lines and return them. Any that are missing are built, and any left over are hidden."""
        while len(self.lines) < n_lines:
            line = self._make_line(len(self.lines))
            self._lines_layout.addWidget(line.box)
            if self.lines:
                follow_in_tab_order(self.lines[-1].remove, line.box)
            self.lines.append(line)
        for line in self.lines:
            line.box.setVisible(line.index < n_lines)
        return self.lines[:n_lines]

    def _ask_for_colour(self, name: str, current: str) -> None:
        """Ask for a new colour for the class or the extra action of this name."""
        colour = QColorDialog.getColor(QColor(current), self, "Colour")
        if colour.isValid():
            self._session.edit("colour", lambda old: replace(old, colours={**old.colours, name: colour.name()}))
