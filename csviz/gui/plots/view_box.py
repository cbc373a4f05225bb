"""pyqtgraph's view box, which pans and zooms, with the tools that give a drag another meaning."""

from typing import Any, Literal

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal

from csviz.figures.figure import Region
from csviz.figures.palette import Palette
from csviz.gui.plots.marks import cosmetic_pen, qcolour

Tool = Literal["pan", "zoom", "lasso", "section", "brush"]

_MIN_BOX_SIZE = 4  # in pixels; a smaller box is a slip of the hand


class PlotViewBox(pg.ViewBox):
    """Owns the region on show. It pans and zooms as pyqtgraph does, and leaves the other tools' drags to its owner.

    Attributes
    ----------
    tool
        What a drag with the left button does.
    modifier_tools
        What it does instead while a key is held.
    """

    region_chosen = Signal()  # by the mouse or a program, and not by `show_region` or a resize
    reset_wanted = Signal()
    traced = Signal(str, QPointF, bool, bool)  # a tool, a position in the scene, and whether it is the first or last
    tool_used = Signal()  # a drag with the left button has ended

    def __init__(self) -> None:
        super().__init__(enableMenu=False, defaultPadding=0)
        self.tool: Tool = "pan"
        self.modifier_tools: dict[Qt.KeyboardModifier, Tool] = {Qt.KeyboardModifier.ShiftModifier: "zoom"}
        self._drag_tool: Tool = "pan"  # that of the drag in progress
        self.is_panning = False  # whether a drag that pans is in progress
        self._palette: Palette | None = None
        self.disableAutoRange()
        self.borderRect.hide()

    @property
    def region(self) -> Region:
        """The values at the left, right, bottom and top edges."""
        x_range, y_range = self.viewRange()
        left, right = reversed(x_range) if self.xInverted() else x_range
        bottom, top = reversed(y_range) if self.yInverted() else y_range
        return float(left), float(right), float(bottom), float(top)

    def show_region(self, region: Region) -> None:
        """Show a region, either of whose axes may run backwards. With the aspect locked, more may come into view."""
        left, right, bottom, top = region
        self.invertX(left > right)
        self.invertY(bottom > top)
        super().setRange(xRange=(left, right), yRange=(bottom, top), padding=0, disableAutoRange=False)
        self.updateMatrix()

    def use_palette(self, palette: Palette) -> None:
        """Take the colour of the zoom box from a palette."""
        self._palette = palette

    def setRange(self, *args: Any, **kwargs: Any) -> None:
        """Set the range, and report it. Every pan and zoom of pyqtgraph's ends here."""
        super().setRange(*args, **kwargs)
        self.updateMatrix()  # pyqtgraph leaves this to the next paint, but the next move of the mouse may come first
        self.region_chosen.emit()

    def autoRange(self, *args: Any, **kwargs: Any) -> None:
        """Ask for the figure's own region. pyqtgraph's would follow the items, and a map's fills any region."""
        self.reset_wanted.emit()

    def enableAutoRange(self, axis: Any = None, enable: Any = True, x: Any = None, y: Any = None) -> None:
        """Treat a request to follow the items, such as that of the button "A", as a reset."""
        is_enabling = bool(enable) if x is None and y is None else bool(x or y)
        if is_enabling:
            self.autoRange()
        else:
            super().enableAutoRange(axis, enable, x, y)

    def mouseDragEvent(self, ev: Any, axis: int | None = None) -> None:
        """Use the tool for a drag with the left button inside the axes. Any other drag pans or zooms."""
        if ev.button() != Qt.MouseButton.LeftButton or axis is not None:
            super().mouseDragEvent(ev, axis)
            return
        ev.accept()
        if ev.isStart():
            self._drag_tool = self.modifier_tools.get(ev.modifiers(), self.tool)
        self.is_panning = self._drag_tool == "pan" and not ev.isFinish()
        if self._drag_tool == "pan":
            super().mouseDragEvent(ev)
        elif self._drag_tool == "zoom":
            self._drag_zoom_box(ev)
        else:
            if ev.isStart():
                self.traced.emit(self._drag_tool, QPointF(ev.buttonDownScenePos()), True, False)
            self.traced.emit(self._drag_tool, QPointF(ev.scenePos()), False, ev.isFinish())
        if ev.isFinish():
            self.tool_used.emit()

    def _drag_zoom_box(self, ev: Any) -> None:
        """Stretch the zoom box to the pointer, and at the end of the drag zoom to it."""
        if ev.isStart() and self._palette:
            self.rbScaleBox.setPen(cosmetic_pen(self._palette.accent))
            self.rbScaleBox.setBrush(qcolour(self._palette.accent + "30"))
        if not ev.isFinish():
            self.updateScaleBox(ev.buttonDownPos(), ev.pos())
            return
        self.rbScaleBox.hide()
        box = QRectF(ev.buttonDownPos(), ev.pos()).normalized()
        if min(box.width(), box.height()) >= _MIN_BOX_SIZE and any(self.mouseEnabled()):
            self.showAxRect(self.mapToView(box).boundingRect())
