"""Which columns matter, whether the probabilities can be trusted, and where the cost falls."""

from PySide6.QtWidgets import QWidget

from csviz.explain.breakdown import groupings
from csviz.gui.plots.live import LivePlot
from csviz.gui.tabs.parts import evenly, page
from csviz.gui.widgets.controls import Choice, boxed, label, row, say
from csviz.gui.work.renderer import Renderer


class ExplainTab(QWidget):
    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        self._session = session = renderer.session
        self._data: object = None
        self.plots = {name: LivePlot(name, renderer) for name in ("columns", "reliability", "groups")}
        self.by = Choice("The column to break the cost down by", letters=16)
        self.checked = Choice("The class that is checked against the rows", letters=10)
        self._hint = label(role="muted", wrap=True)
        bar = row(label("Cost by"), self.by, None, label("Check class"), self.checked)
        upper = evenly(self.plots["columns"], self.plots["reliability"])
        self._body = boxed(page((bar, 0), (upper, 1), (self.plots["groups"], 1)))
        layout = page((self._hint, 0), (self._body, 1))
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)
        self._hint.setMargin(8)
        self.by.chosen.connect(lambda name: session.change_view(by=name))
        self.checked.chosen.connect(lambda name: session.change_view(checked_class=name))
        session.viewpoint_changed.connect(self._follow)
        session.experiment_changed.connect(self._follow)
        self._follow()

    def _follow(self) -> None:
        data, viewpoint, opened = self._session.experiment.data, self._session.viewpoint, self._session.state.opened
        say(self._hint, "A model file holds no rows, so there are none to explain it on." if opened else "")
        self._body.setVisible(not opened)
        if data is not self._data:
            self._data = data
            self.by.show_value(None, {None: "Where it differs most"} | {name: name for name in groupings(data)})
            self.checked.show_value(None, {None: "The main class"} | {name: name for name in data.classes})
        self.by.show_value(viewpoint.by)
        self.checked.show_value(viewpoint.checked_class)
