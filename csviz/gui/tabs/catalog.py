"""The table of tabs, and the widget that holds them. Each is built when first shown, which keeps the start quick."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, NamedTuple

from PySide6.QtCore import QEvent, QObject, QPoint
from PySide6.QtWidgets import QMenu, QTabWidget, QWidget

from csviz.common.quality import Quality
from csviz.data.dataset import Recipe
from csviz.gui.plots.live import LivePlot
from csviz.gui.widgets.controls import NO_STEPS, SAVED_MODEL, boxed, column, follow_in_tab_order, grey_out, menu_button
from csviz.gui.work.renderer import Renderer

if TYPE_CHECKING:
    from csviz.experiment.result import Result
    from csviz.gui.work.frames import Frame


class TabKind(NamedTuple):
    """Describes a tab without importing it."""

    widget: str  # "module:class" under csviz.gui.tabs; the class takes the `Renderer`
    tooltip: str
    applies: Callable[[Frame], bool] = lambda frame: True  # whether the tab has anything to show for a frame
    unavailable_reason: str = ""  # for when it does not apply
    needs_rows: bool = True  # then it is unavailable for a saved model, which holds none
    is_listed_when_unavailable: bool = True  # under More, in grey


TABS = {
    "Surfaces": TabKind("surfaces:SurfacesTab", "What the model decides, everywhere", needs_rows=False),
    "Game": TabKind(
        "plot_tabs:GameTab",
        "Why it decides so at one point",
        applies=lambda frame: frame.has_view("payoff"),
        unavailable_reason="This model weighs no costs at a point, so there are no sums to show.",
        needs_rows=False,
    ),
    "Trade-offs": TabKind("plot_tabs:TradeOffsTab", "What the selected cost buys"),
    "Training": TabKind(
        "plot_tabs:TrainingTab",
        "How the model learnt, step by step",
        applies=lambda frame: frame.has_view("training"),
        unavailable_reason=NO_STEPS,
    ),
    "Truth": TabKind(
        "plot_tabs:TruthTab",
        "Beside the best possible rule",
        applies=lambda frame: frame.has_view("true") or frame.has_view("baseline"),
        unavailable_reason="The true rule is known only for generated data that has not been edited.",
    ),
    "Compare": TabKind("compare:CompareTab", "Other methods on the same rows"),
    "Rows": TabKind("rows:RowsTab", "The rows behind the selected cell, and why each was decided so"),
    "Explain": TabKind("plot_tabs:ExplainTab", "Which columns matter, where the cost falls, and whether to trust it"),
    "What if": TabKind(
        "what_if:WhatIfTab",
        "Which assumptions matter, and the kept results as scenarios",
        applies=lambda frame: frame.has_view("sensitivity"),
        unavailable_reason="The costs use no named assumption. Type one in a formula, or start from a template.",
        is_listed_when_unavailable=False,
    ),
}
_MAX_VISIBLE_TABS = 5
# The tabs that get a place in the bar, best first, as far as they apply. The others are under More.
_PREFERRED_FOR_GENERATED_DATA = ("Surfaces", "What if", "Game", "Trade-offs", "Truth", "Compare", "Rows")
_PREFERRED_FOR_FILES = ("Surfaces", "What if", "Explain", "Rows", "Trade-offs", "Compare")
_PREFERRED_FOR_GAMES_ON_FILES = ("Surfaces", "What if", "Explain", "Rows", "Game", "Trade-offs")


class Tabs(QTabWidget):
    """Shows the tabs that suit the newest frame best, and the rest in a menu. The open tab is never hidden."""

    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        self._renderer = renderer
        self.built: dict[str, Any] = {}  # by title, the tabs that have been opened
        self.unavailable: dict[str, str] = {}  # by title, why a tab has nothing to show
        self._preferred: tuple[str, ...] = _PREFERRED_FOR_GENERATED_DATA
        self._last_shown = (0, "")  # the identity of the last frame's data, and the name of its model
        self.setAccessibleName("Pictures")
        for title, kind in TABS.items():
            index = self.addTab(boxed(column()), title)
            self.setTabToolTip(index, kind.tooltip)
        self._build_more_button()
        self.currentChanged.connect(self._show_tab)
        renderer.frame_ready.connect(self._update_availability)
        self._show_tab(0)

    def _build_more_button(self) -> None:
        """Create the button after the last tab, whose menu lists the tabs that are not in the bar."""
        self.more_menu = QMenu(self, toolTipsVisible=True)
        self.more_menu.aboutToShow.connect(self._list_other_tabs)
        self._more_button = menu_button("More", "The other pictures and tables", self.more_menu)
        self._more_button.setParent(self)
        self.tabBar().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Keep the More button beside the tab bar."""
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Move):
            bar = self.tabBar().geometry()
            size = self._more_button.sizeHint()
            self._more_button.setGeometry(bar.right() + 5, bar.top() + 1, size.width(), bar.height() - 4)
        return False

    def _list_other_tabs(self) -> None:
        """Fill the More menu. A tab that has nothing to show is grey, and says why."""
        self.more_menu.clear()
        for index, (title, kind) in enumerate(TABS.items()):
            is_listed = kind.is_listed_when_unavailable or title not in self.unavailable
            if is_listed and not self.isTabVisible(index):
                entry = self.more_menu.addAction(self.tabText(index), partial(self.open, title))
                entry.setToolTip(kind.tooltip)
                grey_out(entry, self.unavailable.get(title, ""))

    def open(self, title: str) -> Any:
        """Switch to a tab, and return its widget."""
        self.setCurrentIndex(list(TABS).index(title))
        return self.built[title]

    @property
    def views_on_show(self) -> list[str]:
        """The names of the views that the open tab shows, in reading order."""

        def reading_order(plot: LivePlot) -> tuple[int, int]:
            """Return a key that sorts from top to bottom, and then from left to right."""
            corner = plot.mapTo(self, QPoint())
            return corner.y(), corner.x()

        visible = [plot for plot in self.currentWidget().findChildren(LivePlot) if plot.isVisible()]
        return [plot.name for plot in sorted(visible, key=reading_order)]

    def _show_tab(self, index: int) -> None:
        """Build the tab that has become current, if this is its first time, and ask for its plots."""
        title = list(TABS)[index]
        self._renderer.session.tab = title
        self._update_tab_bar()
        container = self.widget(index)
        layout = container.layout() if container else None
        if title not in self.built and layout is not None:
            tab_class = resolve_name(f"csviz.gui.tabs.{TABS[title].widget}")
            tab: QWidget = tab_class(self._renderer)
            self.built[title] = tab
            layout.addWidget(tab)
            tab.show()
            follow_in_tab_order(self._more_button, tab)
        self._renderer.refresh()

    def _update_availability(self) -> None:
        """Work out which tabs apply to the newest frame. The previews in a drag change nothing."""
        frame = self._renderer.frame
        if frame is None or frame.scene.quality is Quality.PREVIEW:
            return
        result = frame.scene.result
        self.unavailable = {title: kind.unavailable_reason for title, kind in TABS.items() if not kind.applies(frame)}
        if self._renderer.session.state.opened is not None:
            self.unavailable |= {title: SAVED_MODEL for title, kind in TABS.items() if kind.needs_rows}
        if isinstance(result.data.origin, Recipe):
            self._preferred = _PREFERRED_FOR_GENERATED_DATA
        elif result.model.plays_game or result.model.is_readable:
            self._preferred = _PREFERRED_FOR_GAMES_ON_FILES
        else:
            self._preferred = _PREFERRED_FOR_FILES
        self._retitle_game_tab(result)
        self._update_tab_bar()
        self._open_new_rule(result)

    def _retitle_game_tab(self, result: Result) -> None:
        """Name the Game tab for what it shows of this model."""
        index = list(TABS).index("Game")
        title = "Game" if result.model.plays_game else "Risks"
        tooltip = TABS["Game"].tooltip
        if result.model.is_readable:
            title = "Rule"
            tooltip = "The whole rule, and how it does against the blend"
        if self.tabText(index) != title:
            self.setTabText(index, title)
            self.setTabToolTip(index, tooltip)

    def _open_new_rule(self, result: Result) -> None:
        """Show the rule of a readable model that has just been picked, or opened from a model file."""
        session = self._renderer.session
        last_data, last_model = self._last_shown
        self._last_shown = (id(result.experiment.data), result.experiment.model)
        is_same_data = last_data == id(result.experiment.data)
        is_picked = is_same_data and last_model != result.experiment.model and session.tab != "Compare"
        if result.model.is_readable and (is_picked or (session.state.opened and not is_same_data)):
            self.open("Game")

    def _update_tab_bar(self) -> None:
        """Show the open tab and the preferred ones that apply, as far as there is room."""
        current = self._renderer.session.tab
        visible = [title for title in self._preferred if title not in self.unavailable][:_MAX_VISIBLE_TABS]
        if current not in visible:
            visible = [*visible[: _MAX_VISIBLE_TABS - 1], current]
        bar = self.tabBar()
        has_changed = False
        for index, title in enumerate(TABS):
            if bar.isTabVisible(index) != (title in visible):
                bar.setTabVisible(index, title in visible)
                has_changed = True
        if has_changed:
            bar.updateGeometry()
            self.setTabText(0, self.tabText(0))  # this makes Qt lay the bar out again
