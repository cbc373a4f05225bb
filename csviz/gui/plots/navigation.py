"""The ways to move about a plot besides pyqtgraph's own: the keyboard, the menu's tools, and typed ranges."""

from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMenu

from csviz.figures.figure import Figure, Region
from csviz.gui.plots.area import PlotArea
from csviz.gui.plots.range_dialog import RangeDialog, typed_axes
from csviz.gui.plots.view_box import Tool

ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Down: (0, -1), Qt.Key.Key_Up: (0, 1)}
KEY_STEP = 0.02  # the share of the plot by which one press of an arrow moves the probe or a handle

_PAN_STEP = 0.08  # and that by which it pans
# Each factor multiplies the region's size, so one below 1 zooms in.
_KEY_ZOOMS = {Qt.Key.Key_Plus: 0.8, Qt.Key.Key_Equal: 0.8, Qt.Key.Key_Minus: 1.25}


class Navigation(QObject):
    """Pans and zooms an area from the keyboard and the menu, and chooses what a drag on it does."""

    def __init__(self, area: PlotArea) -> None:
        super().__init__(area)
        self._area = area
        self._view_box = area.view_box
        self._usual_tool: Tool = "pan"
        self._view_box.tool_used.connect(self.drop_tool)

    def set_usual_tool(self, name: Tool) -> None:
        """Choose what every drag does from now on."""
        self._usual_tool = name
        self.drop_tool()

    def use_tool(self, name: Tool) -> None:
        """Choose what the next drag does. Esc takes the choice back."""
        self._take_tool(name)
        if name != self._usual_tool:
            self._area.installEventFilter(self)
            self._area.setFocus()

    def add_commands(self, menu: QMenu, figure: Figure) -> None:
        """Add the zoom box, and the typed ranges if the figure has an axis of numbers."""
        menu.addAction("Zoom to a box\tShift+drag", partial(self.use_tool, "zoom"))
        if typed_axes(figure):
            menu.addAction("Axis ranges…", partial(self._ask_for_ranges, figure))

    def handle_key(self, event: QKeyEvent) -> bool:
        """Act on a key, and return whether it was one of the plot's. Left and Right move a handle if there is one."""
        key = Qt.Key(event.key())
        if not any(self._view_box.mouseEnabled()):
            return False
        if key in ARROWS:
            is_shifted = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self._press_arrow(ARROWS[key], is_shifted)
        elif key in _KEY_ZOOMS:
            self._view_box.scaleBy((_KEY_ZOOMS[key], _KEY_ZOOMS[key]))
        elif key == Qt.Key.Key_Home:
            self._view_box.autoRange()
        else:
            return False
        return True

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Take Esc from the window's shortcut while a tool waits for its drag, and put the tool down."""
        if not isinstance(event, QKeyEvent) or event.key() != Qt.Key.Key_Escape:
            return False
        event.accept()
        if event.type() == QEvent.Type.KeyPress:
            self.drop_tool()
        return True

    def _press_arrow(self, direction: tuple[int, int], is_shifted: bool) -> None:
        """Move the first handle on show, or else pan."""
        left, right, bottom, top = self._view_box.region
        shift = np.multiply(direction, (right - left, top - bottom))
        handles = [handle for handle in self._area.handles.values() if handle.line.isVisible()]
        if handles and shift[0] and not is_shifted:
            handles[0].dragged.emit(handles[0].line.value() + KEY_STEP * shift[0])
        else:
            self._choose_region(tuple(np.add((left, right, bottom, top), _PAN_STEP * shift.repeat(2)).tolist()))

    def _choose_region(self, region: Region) -> None:
        """Pan or zoom to a region, as the mouse would."""
        self._view_box.setRange(xRange=region[:2], yRange=region[2:], padding=0)

    def _ask_for_ranges(self, figure: Figure) -> None:
        """Open the dialog for typing the ranges."""
        dialog = RangeDialog(figure, self._view_box.region, self._area.scales, self._area)
        dialog.chosen.connect(self._choose_region)
        dialog.open()

    def drop_tool(self) -> None:
        """Go back to the usual tool."""
        self._area.removeEventFilter(self)
        self._take_tool(self._usual_tool)

    def _take_tool(self, name: Tool) -> None:
        """Give the view box a tool, and show by the cursor that a drag will not pan."""
        self._view_box.tool = name
        if name == "pan":
            self._area.viewport().unsetCursor()
        else:
            self._area.viewport().setCursor(Qt.CursorShape.CrossCursor)
