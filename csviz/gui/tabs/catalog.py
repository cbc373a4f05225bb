"""The table of tabs. Each is built when it is first shown, which keeps the start quick."""

from pkgutil import resolve_name
from typing import Any

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QTabWidget, QWidget

from csviz.gui.plots.live import LivePlot
from csviz.gui.widgets.controls import boxed, column, follow_in_tab_order
from csviz.gui.work.renderer import Renderer

TABS = {  # title: ("module:class" under csviz.gui.tabs, tooltip)
    "Surfaces": ("surfaces:SurfacesTab", "What the model decides, everywhere"),
    "Game": ("game:GameTab", "Why it decides so at one point"),
    "Trade-offs": ("trade_offs:TradeOffsTab", "What the selected cost buys"),
    "Training": ("training:TrainingTab", "How the model learnt, step by step"),
    "Truth": ("truth:TruthTab", "Beside the best possible rule"),
    "Compare": ("compare:CompareTab", "Other methods on the same rows"),
    "Rows": ("rows:RowsTab", "The rows behind the selected cell, and why each was decided so"),
    "Explain": ("explain:ExplainTab", "Which columns matter, where the cost falls, and whether to trust it"),
}


class Tabs(QTabWidget):
    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        self._renderer = renderer
        self.built: dict[str, Any] = {}
        self.setAccessibleName("Pictures")
        for title, (_, tip) in TABS.items():
            self.setTabToolTip(self.addTab(boxed(column()), title), tip)
        self.currentChanged.connect(self._opened)
        self._opened(0)

    def open(self, title: str) -> Any:
        self.setCurrentIndex(list(TABS).index(title))
        return self.built[title]

    @property
    def views_on_show(self) -> list[str]:
        """In reading order."""

        def place(plot: LivePlot) -> QPoint:
            return plot.mapTo(self, QPoint())

        shown = [plot for plot in self.currentWidget().findChildren(LivePlot) if plot.isVisible()]
        return [plot.name for plot in sorted(shown, key=lambda plot: (place(plot).y(), place(plot).x()))]

    def _opened(self, index: int) -> None:
        title, holder = self.tabText(index), self.widget(index)
        self._renderer.session.tab = title
        if title not in self.built and holder and (layout := holder.layout()):
            tab: QWidget = resolve_name(f"csviz.gui.tabs.{TABS[title][0]}")(self._renderer)
            self.built[title] = tab
            layout.addWidget(tab)
            tab.show()
            follow_in_tab_order(self.tabBar(), tab)
        self._renderer.refresh()
