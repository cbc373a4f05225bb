"""Faults that show on other platforms, or only by luck on this one."""

import os
import stat
import subprocess
import sys

from PySide6.QtGui import QAction, QKeySequence

from csviz.common import processes as isolation
from csviz.gui.window.commands import command_table
from csviz.gui.window.menus import Command

Keys = QKeySequence.StandardKey


def test_the_isolated_worker_does_not_read_its_requests_from_standard_input():
    try:
        assert not stat.S_ISFIFO(isolation.call_in_process(os.fstat, 0).st_mode)
        assert isolation.call_in_process(os.read, 0, 1) == b""
    finally:
        isolation.shut_down()


def test_an_icon_that_qt_has_cloned_can_be_drawn():
    code = """
import gc
from PySide6.QtGui import QIcon
from csviz.gui.widgets import theme
from PySide6.QtWidgets import QApplication
application = QApplication([])
for _ in range(20):
    copy = QIcon(theme.icon("add"))
    copy.setIsMask(True)  # which makes Qt clone the engine
    gc.collect()
    assert copy.pixmap(16, 16).toImage() == theme.icon("add").pixmap(16, 16).toImage()
assert 0 < len(theme._CLONES) < 3
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_commands_have_the_platforms_own_shortcuts_and_none_clash(app):
    standard = {"open": Keys.Open, "save": Keys.Save, "saveAs": Keys.SaveAs, "quit": Keys.Quit, "undo": Keys.Undo}
    standard |= {"redo": Keys.Redo, "copyCosts": Keys.Copy, "pasteCosts": Keys.Paste, "train": Keys.Refresh}
    standard |= {"escape": Keys.Cancel, "fullScreen": Keys.FullScreen, "tour": Keys.HelpContents}
    entries = [entry for menu in command_table(app.window).values() for entry in menu]
    declared, actions = {one.name: one.keys for one in entries if isinstance(one, Command)}, app.window.menus.actions
    for name, key in standard.items():
        assert key in declared[name], name
        assert all(keys in actions[name].shortcuts() for keys in QKeySequence.keyBindings(key)), name
    used = [keys.toString() for action in actions.values() for keys in action.shortcuts()]
    assert len(used) == len(set(used))
    moved = {name for name, action in actions.items() if action.menuRole() != QAction.MenuRole.NoRole}
    assert moved == {"quit", "about"}
