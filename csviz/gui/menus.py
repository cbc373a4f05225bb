"""Building the menus and the toolbar from the table of commands, and keeping them up to date."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar

from csviz.gui.commands import RECENT, TOOLBAR, Command, Menu, menus
from csviz.gui.state.preferences import recent_files
from csviz.gui.widgets.theme import icon

if TYPE_CHECKING:
    from csviz.gui.window import MainWindow


class Menus(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self.actions: dict[str, QAction] = {}
        self._enabled: dict[str, bool] = {}
        self._commands: list[Command] = []
        self._fill(window.menuBar(), menus(window))
        toolbar = window.addToolBar("Toolbar")
        toolbar.setObjectName("toolbar")
        toolbar.setMovable(False)
        toolbar.toggleViewAction().setVisible(False)
        toolbar.setIconSize(QSize(18, 18))
        toolbar.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        for name in TOOLBAR:
            if name is None:
                toolbar.addSeparator()
            else:
                toolbar.addAction(self.actions[name])

    def refresh(self) -> None:
        history = self._window.session.history
        # An edit that is answered at once should not make the toolbar blink; `_run` checks again.
        is_answering = self._window.is_answering
        for command in self._commands:
            if command.enabled:
                was, now = self._enabled.get(command.name), bool(command.enabled())
                if now != was and (now or not is_answering or command.name in ("undo", "redo")):
                    self._enabled[command.name] = now
                    self.actions[command.name].setEnabled(now)
            if command.checked:
                self.actions[command.name].setChecked(command.checked())
        for name, title in (("undo", history.undo_title), ("redo", history.redo_title)):
            self.actions[name].setText(f"&{name.title()} {title or ''}".strip())

    def _run(self, command: Command) -> None:
        if command.enabled is None or command.enabled():
            command.run()
        self.refresh()

    def _fill(self, parent: QMenuBar | QMenu, table: Menu) -> None:
        for title, entries in table.items():
            menu = QMenu(title, parent)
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
        if command.picture:
            action.setIcon(icon(command.picture))
            action.setIconText(command.short)
            keys = action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
            action.setToolTip(command.title.replace("&", "").rstrip("…") + (f" ({keys})" if keys else ""))
        action.triggered.connect(lambda: self._run(command))
        self.actions[command.name] = action
        self._commands.append(command)
        return action

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in recent_files():
            title = f"{Path(path).name}  —  {Path(path).parent}".replace("&", "&&")
            menu.addAction(title, partial(self._window.opener.open, path))
        if menu.isEmpty():
            menu.addAction("No files yet").setEnabled(False)
