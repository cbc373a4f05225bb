"""Builds the menus from the table of commands, and keeps them up to date."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QMenuBar

from csviz.gui.state.preferences import recent_files
from csviz.gui.widgets.controls import grey_out
from csviz.gui.work.renderer import Renderer

Keys = QKeySequence.StandardKey


@dataclass(frozen=True)
class Command:
    """One entry of a menu.

    Attributes
    ----------
    name : str
        Identifies the command. Its action's object name is this followed by "Action".
    title : str
        The text in the menu, with "&" before the mnemonic.
    run : callable
        Carries the command out.
    keys : tuple
        Its shortcuts, as text or as the platform's standard keys.
    why_disabled : callable
        Returns why the command cannot be run now, or "" if it can.
    checked : callable, optional
        Returns the state of a command that has a check mark.
    """

    name: str
    title: str
    run: Callable[[], object]
    keys: tuple[str | Keys, ...] = ()
    why_disabled: Callable[[], str] = lambda: ""
    checked: Callable[[], bool] | None = None


Entries = list["Command | Menu | None"]  # a command, a submenu, or None for a separator
Menu = dict[str, Entries]  # by the menu's title

RECENT = "Open &recent"  # the title of the menu that is filled each time it opens
EXPORT = "&Export"  # the title of the menu that the Export button also shows
# macOS moves these to the application's menu. Left to guess from the titles, Qt might move others.
_MAC_ROLES = {"quit": QAction.MenuRole.QuitRole, "about": QAction.MenuRole.AboutRole}


class Menus(QObject):
    """The window's menu bar. `actions` holds each command's `QAction` by its name, and `by_title` each `QMenu`."""

    def __init__(self, window: QMainWindow, table: Menu, renderer: Renderer, open_file: Callable[[str], None]) -> None:
        super().__init__(window)
        self._window = window
        self._renderer = renderer
        self._open_file = open_file
        self.actions: dict[str, QAction] = {}
        self.by_title: dict[str, QMenu] = {}
        self._commands: list[Command] = []
        self._add_menus(window.menuBar(), table)

    def refresh(self) -> None:
        """Enable, check and retitle the actions to match the window's state."""
        # Disabling actions for an edit that is answered at once would make an open menu blink. `_run` checks again.
        avoid_blinking = self._renderer.is_answering and self._window.isVisible()
        for command in self._commands:
            action = self.actions[command.name]
            reason = command.why_disabled()
            if not reason or not avoid_blinking or command.name in ("undo", "redo"):
                grey_out(action, reason)
            if command.checked:
                action.setChecked(command.checked())
        history = self._renderer.session.history
        self.actions["undo"].setText(f"&Undo {history.undo_title or ''}".strip())
        self.actions["redo"].setText(f"&Redo {history.redo_title or ''}".strip())

    def _run(self, command: Command) -> None:
        """Run a command, if it is allowed at this moment."""
        if not command.why_disabled():
            command.run()
        self.refresh()

    def _add_menus(self, parent: QMenuBar | QMenu, table: Menu) -> None:
        """Add the table's menus to `parent`, with their submenus."""
        for title, entries in table.items():
            menu = QMenu(title, parent, toolTipsVisible=True)
            parent.addMenu(menu)
            self.by_title[title] = menu
            if title == RECENT:
                menu.aboutToShow.connect(partial(self._list_recent_files, menu))
            for entry in entries:
                if entry is None:
                    menu.addSeparator()
                elif isinstance(entry, Command):
                    menu.addAction(self._create_action(entry))
                else:
                    self._add_menus(menu, entry)

    def _create_action(self, command: Command) -> QAction:
        """Create and register the action that runs a command."""
        action = QAction(command.title, self._window, checkable=command.checked is not None)
        action.setObjectName(f"{command.name}Action")
        action.setShortcuts(_shortcuts(command))
        action.setMenuRole(_MAC_ROLES.get(command.name, QAction.MenuRole.NoRole))
        action.triggered.connect(lambda: self._run(command))
        self.actions[command.name] = action
        self._commands.append(command)
        return action

    def _list_recent_files(self, menu: QMenu) -> None:
        """Fill the menu with the files that were last opened or saved."""
        menu.clear()
        for path in recent_files():
            title = f"{Path(path).name}  —  {Path(path).parent}".replace("&", "&&")
            menu.addAction(title, partial(self._open_file, path))
        if menu.isEmpty():
            grey_out(menu.addAction("No files yet"), "The files that you open or save will be listed here.")


def _shortcuts(command: Command) -> list[QKeySequence]:
    """Return a command's shortcuts on this platform, each once, since a standard key may repeat an explicit one."""
    by_text = {}
    for key in command.keys:
        sequences = [QKeySequence(key)] if isinstance(key, str) else QKeySequence.keyBindings(key)
        for sequence in sequences:
            by_text[sequence.toString()] = sequence
    return list(by_text.values())
