"""Works the window with real events."""

import numpy as np
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QAction, QMouseEvent, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QTableView

from csviz.gui.dialogs.score_dialog import ScoreDialog
from csviz.gui.work.worker import Worker

LEFT, NO_BUTTON, PLAIN = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier


class Driver:
    def __init__(self, window, qtbot):
        self.window, self.session, self.renderer, self.qtbot = window, window.session, window.renderer, qtbot
        self.trainer = window.trainer
        self.costs = window.findChild(QTableView, "costTable")
        self.confusion = window.findChild(QTableView, "confusionTable")
        self.surfaces = window.tabs.built["Surfaces"]
        self.maps = self.surfaces.maps.plots
        window.activateWindow()

    def settle(self, background=False):
        """Wait until the screen holds the answer to all that was done."""
        compare = self.window.tabs.built.get("Compare")
        workers = (self.trainer, self.renderer, self.window.jobs, self.window.data_panel.worker)
        workers += tuple(worker for worker in self.window.tabs.findChildren(Worker) if worker.parent() is not compare)
        waited = (*workers, self.renderer.background) if background else workers

        def is_idle():
            QApplication.processEvents()
            return not any(part.busy for part in waited)

        self.qtbot.waitUntil(lambda: is_idle() and is_idle(), timeout=120_000)

    def wait_for_frame(self):
        """Wait until the last move of a drag has been trained and drawn."""
        QApplication.processEvents()
        self.qtbot.waitUntil(lambda: not self.trainer.busy and not self.renderer.worker.busy, timeout=120_000)

    @property
    def notice(self):
        return self.window.notices.notice.text if self.window.notices.notice else ""

    @property
    def counts(self):
        model = self.confusion.model()
        shape = model.rowCount(), model.columnCount()
        return np.reshape([model.index(*cell).data(Qt.ItemDataRole.UserRole) for cell in np.ndindex(shape)], shape)

    def cost(self, action, actual):
        return self.session.experiment.costs.cells[action][actual].factor

    def do(self, name):
        action = self.window.findChild(QAction, f"{name}Action")
        self.trigger(action)

    def trigger(self, action):
        assert action.isEnabled() and action.isVisible(), f"{action.text()} is not on offer"
        action.trigger()
        self.settle()

    def score_dialog(self):
        """Return the open dialog for scoring, once it has read the file's first rows."""
        [dialog] = [dialog for dialog in self.window.findChildren(ScoreDialog) if dialog.isVisible()]
        self.qtbot.waitUntil(dialog.score_button.isEnabled, timeout=30_000)
        return dialog

    def score(self):
        """Score a file, accepting every default."""
        self.do("score")
        self.click(self.score_dialog().score_button)

    def click(self, widget, position=None):
        QTest.mouseClick(widget, LEFT, PLAIN, position or widget.rect().center())
        self.settle()

    def choose(self, box, value):
        position = next(at for at in range(box.count()) if box.itemData(at) == value)
        box.setCurrentIndex(position)
        self.settle()

    def cell_centre(self, table, action, actual):
        return table.visualRect(table.model().index(action, actual)).center()

    def type_cost(self, action, actual, text):
        self.click(self.costs.viewport(), self.cell_centre(self.costs, action, actual))
        QTest.keyClicks(self.costs, text[0])
        editor = self.costs.indexWidget(self.costs.currentIndex())
        QTest.keyClicks(editor, text[1:])
        QTest.keyClick(editor, Qt.Key.Key_Return)
        self.settle()

    def pixel(self, plot, point):
        return plot.area.position_of(point).toPoint()

    def click_plot(self, plot, point):
        self.hover(plot, point)
        self.click(plot.area.viewport(), self.pixel(plot, point))

    def hover(self, plot, point):
        move(plot.area.viewport(), self.pixel(plot, point), NO_BUTTON)
        self.settle()

    def drag(self, widget, path, between=None):
        QTest.mousePress(widget, LEFT, PLAIN, path[0])
        for position in path[1:]:
            self.wait_for_frame()
            move(widget, position, LEFT)
            if between:
                between()
        QTest.mouseRelease(widget, LEFT, PLAIN, path[-1])
        self.settle()

    def stroke(self, plot, *points):
        self.hover(plot, points[0])
        self.drag(plot.area.viewport(), [self.pixel(plot, point) for point in points])

    def wheel(self, plot, point, notches):
        turn_wheel(plot.area.viewport(), self.pixel(plot, point), notches)
        self.settle()


def turn_wheel(widget, position, notches):
    at, turn = QPointF(position), QPoint(0, 120 * notches)
    event = QWheelEvent(at, widget.mapToGlobal(at), QPoint(), turn, NO_BUTTON, PLAIN, Qt.NoScrollPhase, False)
    QApplication.sendEvent(widget, event)


def move(widget, position, buttons, keys=PLAIN):
    at = QPointF(position)
    QApplication.sendEvent(
        widget, QMouseEvent(QEvent.Type.MouseMove, at, widget.mapToGlobal(at), NO_BUTTON, buttons, keys)
    )
