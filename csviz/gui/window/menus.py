"""Building the menus and the toolbar from the table of commands, and keeping them up to date."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QMenuBar

from csviz.gui.state.preferences import recent_files
from csviz.gui.widgets.grey import grey_out
from csviz.gui.widgets.keys import key_name
from csviz.gui.widgets.theme import icon
from csviz.gui.work.renderer import Renderer

Keys = QKeySequence.StandardKey


@dataclass(frozen=True)
class Command:
    name: str  # its action's object name is this with "Action" after it
    title: str
    run: Callable[[], object]
    keys: tuple[str | Keys, ...] = ()
    why_grey: Callable[[], str] = str  # empty while it can be run
    checked: Callable[[], bool] | None = None


Menu = dict[str, "list[Command | Menu | None]"]  # None is a separator

RECENT = "Open &recent"  # filled when it opens
# macOS moves these to the application's menu. Left to guess from the titles, Qt might move others.
_MAC_ROLES = {"quit": QAction.MenuRole.QuitRole, "about": QAction.MenuRole.AboutRole}
_TOOLBAR = (  # groups of commands, with their short titles; each has the icon of its own name
    {"open": "Open", "save": "Save"},
    {"undo": "Undo", "redo": "Redo"},
    {"pin": "Keep"},
    {"figure": "Figure", "model": "Model", "score": "Score a file", "report": "Report"},
    {"projector": "Projector"},
)


class Menus(QObject):
    def __init__(self, window: QMainWindow, table: Menu, renderer: Renderer, open_file: Callable[[str], None]) -> None:
        super().__init__(window)
        self._window, self._renderer, self._open_file = window, renderer, open_file
        self.actions: dict[str, QAction] = {}
        self._commands: list[Command] = []
        self._fill(window.menuBar(), table)
        toolbar = window.addToolBar("Toolbar")
        toolbar.setObjectName("toolbar")
        toolbar.setMovable(False)
        toolbar.toggleViewAction().setVisible(False)
        toolbar.setIconSize(QSize(18, 18))
        toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        for group in _TOOLBAR:
            if toolbar.actions():
                toolbar.addSeparator()
            for name, title in group.items():
                action = self.actions[name]
                action.setIcon(icon(name))
                action.setIconText(title)
                keys = key_name(action.shortcut())
                action.setToolTip(action.text().replace("&", "").rstrip("…") + (f" ({keys})" if keys else ""))
                toolbar.addAction(action)

    def refresh(self) -> None:
        history = self._renderer.session.history
        # An edit that is answered at once should not make the toolbar blink; `_run` checks again.
        is_answering = self._renderer.is_answering and self._window.isVisible()
        for command in self._commands:
            why = command.why_grey()
            if not why or not is_answering or command.name in ("undo", "redo"):
                grey_out(self.actions[command.name], why)
            if command.checked:
                self.actions[command.name].setChecked(command.checked())
        for name, title in (("undo", history.undo_title), ("redo", history.redo_title)):
            self.actions[name].setText(f"&{name.title()} {title or ''}".strip())

    def _run(self, command: Command) -> None:
        if not command.why_grey():
            command.run()
        self.refresh()

    def _fill(self, parent: QMenuBar | QMenu, table: Menu) -> None:
        for title, entries in table.items():
            menu = QMenu(title, parent, toolTipsVisible=True)
            parent.addMenu(menu)
            if title == RECENT:
                menu.aboutToShow.connect(partial(self._list_recent, menu))
            for entry in entries:
                if entry is None:
                    menu.addSeparator()
                elif isinstance(entry, Command):
                    menu.addAction(self._action(entry))
                else:
                    self._fill(menu, entry)

    def _action(self, command: Command) -> QAction:
        action = QAction(command.title, self._window, checkable=command.checked is not None)
        action.setObjectName(f"{command.name}Action")
        bindings = (
            [QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key) for key in command.keys
        )
        action.setShortcuts(list({keys.toString(): keys for group in bindings for keys in group}.values()))
        action.setMenuRole(_MAC_ROLES.get(command.name, QAction.MenuRole.NoRole))
        action.triggered.connect(lambda: self._run(command))
        self.actions[command.name] = action
        self._commands.append(command)
        return action

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in recent_files():
            title = f"{Path(path).name}  —  {Path(path).parent}".replace("&", "&&")
            menu.addAction(title, partial(self._open_file, path))
        if menu.isEmpty():
            grey_out(menu.addAction("No files yet"), "The files that you open or save will be listed here.")
