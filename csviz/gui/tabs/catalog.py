"""The table of tabs. Each is built when it is first shown, which keeps the start quick."""

from __future__ import annotations

from collections.abc import Callable
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QTabWidget, QWidget

from csviz.common.quality import Quality
from csviz.data.dataset import Recipe
from csviz.gui.plots.live import LivePlot
from csviz.gui.widgets.controls import boxed, column, follow_in_tab_order
from csviz.gui.widgets.grey import NO_STEPS, SAVED_MODEL
from csviz.gui.work.renderer import Renderer

if TYPE_CHECKING:
    from csviz.gui.work.frames import Frame


class TabKind(NamedTuple):
    widget: str  # "module:class" under csviz.gui.tabs
    tip: str
    speaks: Callable[[Frame], bool] = lambda frame: True  # whether it has anything to say
    otherwise: str = ""
    needs_rows: bool = True


TABS = {
    "Surfaces": TabKind("surfaces:SurfacesTab", "What the model decides, everywhere", needs_rows=False),
    "Game": TabKind(
        "game:GameTab",
        "Why it decides so at one point",
        lambda frame: frame.has_view("payoff"),
        "This model weighs no costs at a point, so there are no sums to show.",
        needs_rows=False,
    ),
    "Trade-offs": TabKind("trade_offs:TradeOffsTab", "What the selected cost buys"),
    "Training": TabKind(
        "training:TrainingTab",
        "How the model learnt, step by step",
        lambda frame: frame.has_view("training"),
        NO_STEPS,
    ),
    "Truth": TabKind(
        "truth:TruthTab",
        "Beside the best possible rule",
        lambda frame: frame.has_view("true") or frame.has_view("baseline"),
        "The true rule is known only for generated data that has not been edited.",
    ),
    "Compare": TabKind("compare:CompareTab", "Other methods on the same rows"),
    "Rows": TabKind("rows:RowsTab", "The rows behind the selected cell, and why each was decided so"),
    "Explain": TabKind("explain:ExplainTab", "Which columns matter, where the cost falls, and whether to trust it"),
}
_MOST_TABS = 7
# Which give way first when too many have something to say. The View menu still opens them.
_LEAST_ON_GENERATED, _LEAST_ON_FILES = ("Explain", "Rows"), ("Game", "Truth")


class Tabs(QTabWidget):
    """The open tab is never taken away, even when it falls silent."""

    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        self._renderer = renderer
        self.built: dict[str, Any] = {}
        self.silent: dict[str, str] = {}  # those with nothing to say, and why
        self._least = _LEAST_ON_GENERATED
        self.setAccessibleName("Pictures")
        for title, kind in TABS.items():
            self.setTabToolTip(self.addTab(boxed(column()), title), kind.tip)
        self.currentChanged.connect(self._opened)
        renderer.frame_ready.connect(self._follow)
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
        title, holder = list(TABS)[index], self.widget(index)
        self._renderer.session.tab = title
        self._offer()
        if title not in self.built and holder and (layout := holder.layout()):
            tab: QWidget = resolve_name(f"csviz.gui.tabs.{TABS[title].widget}")(self._renderer)
            self.built[title] = tab
            layout.addWidget(tab)
            tab.show()
            follow_in_tab_order(self.tabBar(), tab)
        self._renderer.refresh()

    def _follow(self) -> None:
        frame, is_saved = self._renderer.frame, self._renderer.session.state.opened is not None
        if frame is None or frame.scene.quality is Quality.PREVIEW:
            return
        result = frame.scene.result
        self.silent = {title: kind.otherwise for title, kind in TABS.items() if not kind.speaks(frame)}
        self.silent |= {title: SAVED_MODEL for title, kind in TABS.items() if is_saved and kind.needs_rows}
        self._least = _LEAST_ON_GENERATED if isinstance(result.data.origin, Recipe) else _LEAST_ON_FILES
        game, name = list(TABS).index("Game"), "Game" if result.model.plays_game else "Risks"
        if self.tabText(game) != name:
            self.setTabText(game, name)
        self._offer()

    def _offer(self) -> None:
        current, bar = self._renderer.session.tab, self.tabBar()
        shown = [title for title in TABS if title == current or title not in self.silent]
        for title in self._least:
            if len(shown) > _MOST_TABS and title != current:
                shown.remove(title)
        changes = {at: title in shown for at, title in enumerate(TABS) if bar.isTabVisible(at) != (title in shown)}
        for at, is_shown in changes.items():
            bar.setTabVisible(at, is_shown)
        if changes:
            bar.updateGeometry()
            self.setTabText(0, self.tabText(0))  # has Qt lay the bar out again
