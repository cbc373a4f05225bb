"""The main window: inputs on the left, pictures in the middle, the outcome and the data's settings on the right."""

import sys
from collections.abc import Callable

from PySide6.QtCore import QByteArray, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QFontMetrics, QPaintEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QDialog, QMainWindow, QSplitter

from csviz.common.files import PathLike
from csviz.data.editing import blank_dataset
from csviz.experiment.experiment import Experiment
from csviz.figures.palette import Style
from csviz.figures.scene import Viewpoint
from csviz.gui.files.cost_files import CostFiles
from csviz.gui.files.exporting import Exporter
from csviz.gui.files.jobs import FileJobs
from csviz.gui.files.opening import Opener
from csviz.gui.files.saving import Saver
from csviz.gui.panels.costs import CostPanel
from csviz.gui.panels.data import DataPanel
from csviz.gui.panels.model import ModelPanel
from csviz.gui.panels.outcome import OutcomePanel
from csviz.gui.panels.status import StatusBar
from csviz.gui.plots.live import LivePlot
from csviz.gui.plots.spotlight import Spotlight
from csviz.gui.state.preferences import settings
from csviz.gui.state.session import Notice, Session
from csviz.gui.tabs.catalog import TABS, Tabs
from csviz.gui.widgets.controls import boxed, column, rule, scrolled
from csviz.gui.widgets.grey import SAVED_MODEL, grey_out
from csviz.gui.widgets.notices import NoticeBar
from csviz.gui.widgets.theme import Appearance, app_icon
from csviz.gui.window.menus import Menu, Menus
from csviz.gui.window.repainting import OnePaintAFrame, SteadyLayouts
from csviz.gui.work.renderer import Renderer
from csviz.gui.work.trainer import Trainer
from csviz.gui.work.worker import Worker

_ON_COSTS = ("copyCosts", "pasteCosts", "fillRow", "transpose", "resetCosts", "openCosts", "saveCosts")
_SIDE_WIDTH = 280
_FIRST_PAINT_MS = 300  # a window that opens out of sight is never painted
_OPEN_WINDOWS: set["MainWindow"] = set()  # a window outlives its caller's reference, so that its threads are joined


class MainWindow(QMainWindow):
    result_shown = Signal()  # the plots and tables hold the full-quality result of the newest edit
    frame_shown = Signal()  # the maps and the confusion matrix were painted for a newer edit than before
    closed = Signal()  # its threads have ended

    def __init__(self, commands: Callable[["MainWindow"], Menu], start: PathLike | Experiment | None = None) -> None:
        super().__init__()
        _OPEN_WINDOWS.add(self)
        self.session = session = Session(Experiment.start(blank_dataset()), Viewpoint(cell=(0, 1)), Style(), self)
        self.appearance = Appearance(session, self)
        self.trainer = Trainer(session, self)
        self.renderer = Renderer(self.trainer, self)
        self.jobs = FileJobs(session, self)
        self.saver = Saver(self.renderer, self.jobs, self)
        self.cost_files = CostFiles(session, self.jobs, self.saver, self)
        self.opener = Opener(session, self.jobs, self.saver, self.cost_files, self)
        self.exporter = Exporter(self.renderer, self.jobs, self.saver, self)

        self.data_panel = DataPanel(self.renderer, self.saver, self.opener)
        self.cost_panel = CostPanel(session)
        self.model_panel = ModelPanel(self.trainer)
        self.notices, self.standing = NoticeBar(), NoticeBar(closable=False)
        self.tabs = Tabs(self.renderer)
        self.outcome_panel = OutcomePanel(self.renderer)
        self.status = StatusBar(self.trainer, self.jobs)
        self.menus = Menus(self, commands(self), self.renderer, self.opener.open)
        self.cost_panel.add_commands([self.menus.actions[name] for name in _ON_COSTS])
        self._lay_out()
        self._connect()
        SteadyLayouts(self.renderer, (self.cost_panel, self.outcome_panel), self)
        OnePaintAFrame(self.renderer, self)
        self.appearance.apply()  # last, because under a style sheet every move to a new parent is slow
        self.opener.start(start)
        self._follow()
        self.cost_panel.table.setFocus()

    def export_figure(self) -> None:
        plot = self.spotlight.plot
        self.exporter.figure([plot.name] if isinstance(plot, LivePlot) else self.tabs.views_on_show)

    def export_report(self) -> None:
        compare = self.tabs.built.get("Compare")
        self.exporter.report(compare.comparison if compare and not compare.is_stale else None)

    def escape(self) -> None:
        if self.jobs.busy or self.trainer.worker.busy:
            self.status.stop_work()
        elif self.spotlight.plot:
            self.spotlight.shrink()
        elif self.data_panel.paint.isChecked():
            self.data_panel.paint.setChecked(False)
        else:
            self.session.change_view(probe_pinned=False)

    def toggle_full_screen(self) -> None:
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)

    def quit(self) -> None:
        self.saver.leave(self.close, insist=True)

    def showEvent(self, event: QShowEvent) -> None:
        QTimer.singleShot(_FIRST_PAINT_MS, self, self._release_training)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.appearance.follow_size()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self.trainer.is_on_screen:
            QTimer.singleShot(0, self, self._release_training)

    def _release_training(self) -> None:
        self.trainer.is_on_screen = True

    def closeEvent(self, event: QCloseEvent) -> None:
        """A person is asked about unsaved changes. A program that calls `close` is not, so that it never blocks."""
        if event.spontaneous():
            event.ignore()
            QTimer.singleShot(0, self, self.quit)
            return
        if self not in _OPEN_WINDOWS:
            return
        _OPEN_WINDOWS.remove(self)
        remembered = settings()
        remembered.setValue("geometry", self.saveGeometry())
        if not self.appearance.projector:
            remembered.setValue("columns", self._columns.saveState())
        self.jobs.cancel()
        workers = self.findChildren(Worker)
        for worker in workers:  # all at once, so that they wind down together
            worker.cancel()
        for worker in workers:
            worker.close()
        self.opener.recovery.close()
        for dialog in self.findChildren(QDialog):
            dialog.close()
        if (isolation := sys.modules.get("csviz.common.processes")) and not _OPEN_WINDOWS:
            isolation.shut_down()
        self.closed.emit()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        """A file dropped on the costs is a cost file."""
        path = next(url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile())
        on_costs = self.cost_panel.rect().contains(self.cost_panel.mapFrom(self, event.position().toPoint()))
        event.acceptProposedAction()
        # After the drop has ended, so that a question does not hold up the file manager.
        QTimer.singleShot(0, self, lambda: (self.cost_files if on_costs else self.opener).open(path))

    def _lay_out(self) -> None:
        inputs = column(self.data_panel, rule(), self.cost_panel, rule(), self.model_panel, None, spacing=8)
        inputs.setContentsMargins(12, 8, 6, 8)
        middle = column(self.notices, self.standing, self.tabs, spacing=4)
        middle.setContentsMargins(0, 6, 0, 6)
        outcome = column(self.outcome_panel, self.data_panel.settings, None, spacing=8)
        outcome.setContentsMargins(6, 8, 12, 8)
        self._columns = QSplitter(childrenCollapsible=False, handleWidth=6)
        self._sides = (scrolled(inputs), scrolled(outcome))
        for at, part in enumerate((self._sides[0], boxed(middle), self._sides[1])):
            self._columns.addWidget(part)
            self._columns.setStretchFactor(at, int(at == 1))
        self.setCentralWidget(self._columns)
        companions = self.cost_panel.sentence, self.cost_panel.slider, self.outcome_panel.cost, self.outcome_panel.basis
        self.spotlight = Spotlight(self._columns, companions)
        self.setStatusBar(self.status)
        self.setWindowIcon(app_icon())
        self.setAcceptDrops(True)
        screen = self.screen().availableSize()
        self.resize(
            max(min(1600, round(screen.width() * 0.9)), 1280), max(min(1000, round(screen.height() * 0.9)), 690)
        )
        self._size_columns()
        for key, restore in (("geometry", self.restoreGeometry), ("columns", self._columns.restoreState)):
            if isinstance(saved := settings().value(key), QByteArray):
                restore(saved)

    def _size_columns(self) -> None:
        """The sides grow with the text, and with a table of many classes."""
        line = max(QFontMetrics(QApplication.font()).height(), 16)
        side = round(_SIDE_WIDTH * line / 16)
        wanted = max(side, min(round(line * (6 + 1.35 * len(self.session.experiment.costs.classes))), 420))
        if self._columns.property("side") != wanted:
            self._columns.setProperty("side", wanted)
            for area in self._sides:
                area.setMinimumWidth(round(side * 0.85))
            side = max(side, min(wanted, round(self.width() * 0.27)))
            self._columns.setSizes([side, self.width() - 2 * side, side])

    def _connect(self) -> None:
        session = self.session
        self.renderer.result_shown.connect(self._result_shown)
        self.renderer.frame_ready.connect(lambda: self.cost_panel.show_model_costs(self.renderer.frame))
        self.renderer.frame_shown.connect(self.frame_shown)
        session.noticed.connect(self.notices.show_notice)
        session.noticed.connect(lambda notice: self.spotlight.shrink() if notice else None)  # or it would go unread
        self.spotlight.changed.connect(self.renderer.refresh)
        self.renderer.export_wanted.connect(lambda view: self.exporter.figure([view]))
        session.style_changed.connect(self._size_columns)
        session.experiment_changed.connect(self._size_columns)
        self.trainer.worker.changed.connect(lambda: self.menus.refresh() if self.trainer.worker.is_slow else None)
        self.exporter.scorer.finished.connect(self.outcome_panel.show_scored)
        self.opener.tab_wanted.connect(self._show_tab)
        self.data_panel.paint.toggled.connect(self._paint)
        self.trainer.result_changed.connect(lambda: None if self.renderer.is_answering else self._follow())
        for signal in (self.saver.changed, self.renderer.frame_ready):
            signal.connect(self._follow)

    def _paint(self, wanted: bool) -> None:
        surfaces = self.tabs.open("Surfaces") if wanted else self.tabs.built["Surfaces"]
        self.data_panel.paint.setChecked(surfaces.brushes.set_active(wanted))
        self._follow()

    def _show_tab(self, title: str) -> None:
        self.data_panel.paint.setChecked(False)
        self.tabs.open(title if title in TABS else "Surfaces")
        self.cost_panel.table.setFocus()

    def _result_shown(self) -> None:
        frame = self.renderer.frame
        if frame and self.session.viewpoint.probe is None and frame.scene.viewpoint.probe is None:
            self.session.change_view(probe=frame.probe.point)  # or it would jump about with every edit
        self.result_shown.emit()

    def _follow(self) -> None:
        session, opened = self.session, self.session.state.opened
        if session.gesture and self.isWindowModified():
            return  # the rest can wait for the end of the drag
        self.setWindowTitle(f"{self.saver.name.replace('[*]', '[*][*]')}[*] — csviz")
        if self.saver.is_modified != self.isWindowModified():  # setting it waits for the display
            self.setWindowModified(self.saver.is_modified)
        for panel in (self.cost_panel, self.model_panel, self.data_panel.paint):
            grey_out(panel, SAVED_MODEL if opened else "")
        if self.data_panel.paint.isChecked() and not self.tabs.built["Surfaces"].brushes.can_paint:
            self.data_panel.paint.setChecked(False)
        if opened:
            text = "This is a saved model. It holds no rows, so it can be explored and used, but not retrained."
            self.standing.show_notice(Notice(text, offers={"Score a file…": self.exporter.score}))
        else:
            is_blank_canvas = len(session.experiment.data) == 0 and self.data_panel.paint.isChecked()
            self.standing.show_notice(None if is_blank_canvas else self.trainer.problem_notice)
        self.menus.refresh()
