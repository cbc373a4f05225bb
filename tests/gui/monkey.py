"""Seeded random use of the window, for the monkey test and the soak."""

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QDialog, QDoubleSpinBox, QLineEdit, QSlider

from csviz.gui.plots.plot import Plot
from csviz.gui.plots.scales import LogScales
from tests.gui.driver import LEFT, NO_BUTTON, PLAIN, move, turn_wheel

_COSTS = ["0", "3", "0.2", "-1", "1e9", "1e-9", "x1", "2 * x2", "2..9", "max(x1, 0) + 1", "amount", "oops", ""]
_NAMES = ["A", "<b>x", "=1+1", "$x_1$ 100%", "", "a very long name for a class indeed", "10", "€"]
_DRAG_KEYS = [PLAIN, PLAIN, Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier]
_KEYS = [Qt.Key.Key_Left, Qt.Key.Key_Up, Qt.Key.Key_Plus, Qt.Key.Key_Minus, Qt.Key.Key_Home, Qt.Key.Key_Return]


class Monkey:
    """It never waits for an answer, so its actions land in the middle of training, loading and export."""

    def __init__(self, window, seed, skipped=("quit",)):
        self.window, self.random, self.skipped = window, np.random.default_rng(seed), skipped
        self.log = []

    def pick(self, options):
        return options[self.random.integers(len(options))]

    def act(self):
        deeds = [self.command, self.option, self.type_cost, self.drag_cost, self.press, self.choose, self.choose]
        deed = self.pick(
            [*deeds, self.command, self.slide, self.spin, self.write, self.gesture, self.gesture, self.answer_dialog]
        )
        self.log.append((deed.__name__, deed()))
        QTest.qWait(int(self.pick([0, 0, 5, 40, 150])))  # so that the next act may interrupt work at any stage

    def usable(self, kind):
        found = self.window.centralWidget().findChildren(kind)
        found = [widget for widget in found if widget.isVisible() and widget.isEnabled()]
        return self.pick(found) if found else None

    def spot(self, widget):
        return QPoint(*(int(self.random.integers(max(size, 1))) for size in (widget.width(), widget.height())))

    def drag(self, widget, keys=PLAIN):
        QTest.mousePress(widget, LEFT, keys, self.spot(widget))
        for _ in range(3):
            QTest.qWait(11)
            move(widget, end := self.spot(widget), LEFT, keys)
        QTest.mouseRelease(widget, LEFT, keys, end)

    def command(self):
        name = self.pick([name for name in self.window.menus.actions if name not in self.skipped])
        self.window.menus.actions[name].trigger()
        return name

    def option(self):
        panel = self.pick([self.window.data_panel, self.window.model_panel])
        entry = self.pick([entry for entry in panel.menu.actions() if entry.isVisible() and entry.text()])
        entry.trigger()
        return entry.text()

    def type_cost(self):
        model, text = self.window.cost_panel.table.model(), self.pick(_COSTS)
        cell = (int(self.random.integers(model.rowCount())), int(self.random.integers(model.columnCount())))
        model.setData(model.index(*cell), text)
        return cell, text

    def drag_cost(self):
        self.drag(self.pick([self.window.cost_panel.table, self.window.outcome_panel.table]).viewport())

    def press(self):
        button = self.usable(QAbstractButton)
        if button.accessibleName() != "Change the colour" and not (hasattr(button, "menu") and button.menu()):
            button.click()
            return button.text() or button.accessibleName()
        return None

    def choose(self):
        if box := self.usable(QComboBox):
            assert box.count(), f"{box.accessibleName()} is shown with nothing to choose"
            box.setCurrentIndex(int(self.random.integers(box.count())))
            return box.accessibleName(), box.currentText()
        return None

    def slide(self):
        if slider := self.usable(QSlider):
            self.drag(slider)

    def spin(self):
        if box := self.usable(QDoubleSpinBox):
            box.stepBy(int(self.pick([-50, -1, 1, 2])))

    def write(self):
        if (line := self.usable(QLineEdit)) and not isinstance(line.parent(), QDoubleSpinBox):
            line.setText(self.pick(_NAMES))
            QTest.keyClick(line, Qt.Key.Key_Return)

    def gesture(self):
        if plot := self.usable(Plot):
            viewport = plot.area.viewport()
            move(viewport, self.spot(viewport), NO_BUTTON)
            self.pick(
                [
                    lambda: self.drag(viewport, self.pick(_DRAG_KEYS)),
                    lambda: turn_wheel(viewport, self.spot(viewport), int(self.pick([-200, -2, 1, 20, 200]))),
                    lambda: plot.use_scales(LogScales(x=self.pick([False, True]), y=self.pick([False, True]))),
                    lambda: QTest.mouseClick(viewport, LEFT, PLAIN, self.spot(viewport)),
                    lambda: QTest.keyClick(plot.area, self.pick(_KEYS)),
                ]
            )()

    def answer_dialog(self):
        for dialog in QApplication.topLevelWidgets():
            if isinstance(dialog, QDialog) and dialog.isVisible():
                self.pick([dialog.accept, dialog.accept, dialog.reject])()
