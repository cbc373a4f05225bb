"""The menu at the end of a map's legend, which switches its layers."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from csviz.figures.maps.layers import LAYERS
from csviz.gui.widgets.controls import tool
from csviz.gui.work.renderer import Renderer


class LayerMenu(QMenu):
    def __init__(self, renderer: Renderer, parent: QWidget) -> None:
        super().__init__("Layers", parent)
        self._renderer = renderer
        self.setToolTipsVisible(True)
        self.switches = {name: self.addAction(layer.title) for name, layer in LAYERS.items()}
        for name, switch in self.switches.items():
            switch.setCheckable(True)
            switch.setToolTip(LAYERS[name].meaning)
            switch.triggered[bool].connect(partial(renderer.session.show_layer, name))  # type: ignore[index, unused-ignore]
        self.aboutToShow.connect(self._follow)

    def _follow(self) -> None:
        frame, viewpoint = self._renderer.frame, self._renderer.session.viewpoint
        for name, switch in self.switches.items():
            switch.setChecked(name in viewpoint.layers)
            switch.setVisible(frame is None or LAYERS[name].applies(frame.scene.result))


def layer_button(renderer: Renderer) -> QToolButton:
    made = tool("layers", "Choose what the maps show")
    made.setText("Layers")
    made.setProperty("role", "quiet")
    made.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    made.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    made.setMenu(LayerMenu(renderer, made))
    return made
