"""The main window: the data, costs and model on the left, plots in the middle, and the outcome on the right."""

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
from csviz.gui.files.teaching import Teacher
from csviz.gui.panels.costs import CostPanel
from csviz.gui.panels.data import DataPanel
from csviz.gui.panels.lesson import LessonBar
from csviz.gui.panels.model import ModelPanel
from csviz.gui.panels.outcome import OutcomePanel
from csviz.gui.panels.status import StatusBar
from csviz.gui.plots.live import LivePlot
from csviz.gui.plots.spotlight import Spotlight
from csviz.gui.state.preferences import settings
from csviz.gui.state.session import Notice, Session
from csviz.gui.tabs.catalog import TABS, Tabs
from csviz.gui.widgets.controls import SAVED_MODEL, boxed, column, grey_out, menu_button, rule, scrolled
from csviz.gui.widgets.focus import FocusMarker, focus_next_pane
from csviz.gui.widgets.notices import NoticeBar
from csviz.gui.widgets.sections import hidden_in_projector
from csviz.gui.widgets.theme import Appearance, app_icon
from csviz.gui.window.menus import EXPORT, Menu, Menus
from csviz.gui.window.repainting import PaintHold
from csviz.gui.work.loop import LiveLoop
from csviz.gui.work.worker import Worker

# The commands that the cost panel also offers.
_COST_COMMANDS = ("copyCosts", "pasteCosts", "fillRow", "transpose", "resetCosts", "openCosts", "saveCosts")

# Sizes are in pixels.
_MIN_START_WIDTH = 1280
_MAX_START_WIDTH = 1600
_MIN_START_HEIGHT = 690
_MAX_START_HEIGHT = 1000
_START_SCREEN_FRACTION = 0.9
_BASE_LINE_HEIGHT = 16
_SIDE_WIDTHS = (252, 240)  # of the left and right columns, for text of the base line height
_ROOMY_SIDE_WIDTHS = (290, 290)
_MIN_ROOMY_WIDTH = 1700  # of the window, for text of the base line height
_TABLE_MARGINS = 2.2  # in line heights: what a side column needs besides its table
_MAX_SIDE_FRACTION = 0.27  # of the window's width, up to which a side column grows for its table

# Training waits for the first paint, but no longer than this, since a window that opens out of sight is never painted.
_FIRST_PAINT_TIMEOUT_MS = 300
_OPEN_WINDOWS: set["MainWindow"] = set()  # a window outlives its caller's reference, so that its threads are joined


class MainWindow(QMainWindow):
    """Creates the session, the workers and the panels, and connects them to each other.

    `commands` makes the table of menus for the window. `start` is the file or experiment to open, and by default the
    opening example.
    """

    result_shown = Signal()  # the plots and tables hold the full-quality result of the newest edit
    frame_shown = Signal()  # the maps and the confusion matrix were painted for a newer edit than before
    closed = Signal()  # the window has closed, and its threads have ended

    def __init__(self, commands: Callable[["MainWindow"], Menu], start: PathLike | Experiment | None = None) -> None:
        super().__init__()
        _OPEN_WINDOWS.add(self)
        self._create_state()
        self._create_file_handlers()
        self._create_panels()
        self.menus = Menus(self, commands(self), self.renderer, self.opener.open)
        self._add_command_buttons()
        self._lay_out()
        self._set_initial_geometry()
        self._connect_signals()
        PaintHold(self.loop, self)
        FocusMarker(self)
        self.appearance.apply()  # after the layout, because under a style sheet every move to a new parent is slow
        self.opener.start(start)
        self._refresh()
        self.cost_panel.table.setFocus()

    # Construction

    def _create_state(self) -> None:
        """Create the session on blank data, and the objects that train and draw whatever it holds."""
        self.session = Session(Experiment.start(blank_dataset()), Viewpoint(cell=(0, 1)), Style(), self)
        self.appearance = Appearance(self.session, self)
        self.loop = LiveLoop(self.session, self)
        self.trainer = self.loop.trainer
        self.renderer = self.loop.renderer

    def _create_file_handlers(self) -> None:
        """Create the objects that open, save and export files."""
        self.jobs = FileJobs(self.session, self)
        self.saver = Saver(self.renderer, self.jobs, self)
        self.cost_files = CostFiles(self.session, self.jobs, self.saver, self)
        self.opener = Opener(self.session, self.jobs, self.saver, self.cost_files, self)
        self.teacher = Teacher(self.session, self.saver, self)
        self.exporter = Exporter(self.renderer, self.jobs, self.saver, self)

    def _create_panels(self) -> None:
        """Create the panels, the notice bars, the tabs and the status bar."""
        self.data_panel = DataPanel(self.renderer, self.saver, self.opener)
        self.cost_panel = CostPanel(self.session)
        self.model_panel = ModelPanel(self.trainer)
        self.notices = NoticeBar()
        self.standing = NoticeBar(closable=False)  # for a notice that stays as long as its cause does
        self.lesson_bar = LessonBar(self.renderer, self.teacher)
        self.tabs = Tabs(self.renderer)
        self.outcome_panel = OutcomePanel(self.renderer)
        self.status = StatusBar(self.trainer, self.jobs)

    def _add_command_buttons(self) -> None:
        """Offer some of the menus' commands where they are needed: in the panels' menus, and beside the tabs."""
        actions = self.menus.actions
        self.data_panel.menu.insertAction(self.data_panel.resample, actions["pasteData"])
        self.cost_panel.add_commands([actions[name] for name in _COST_COMMANDS])
        self.outcome_panel.menu.addSeparator()
        self.outcome_panel.menu.addActions([actions["pin"], actions["unpin"]])
        tip = "Save a figure, a report, a table or the model, or score a file"
        self.export_button = menu_button("Export", tip, self.menus.by_title[EXPORT])
        self.export_button.setProperty("role", "export")
        corner = hidden_in_projector(self.session, self.export_button)
        corner.setContentsMargins(0, 0, 0, 2)
        self.tabs.setCornerWidget(corner)

    def _lay_out(self) -> None:
        """Arrange the panels in three resizable columns."""
        left = column(self.data_panel, rule(), self.cost_panel, rule(), self.model_panel, None, spacing=8)
        left.setContentsMargins(10, 2, 2, 8)
        middle = column(self.notices, self.standing, self.lesson_bar, self.tabs, spacing=4)
        middle.setContentsMargins(0, 2, 0, 2)
        right = column(self.outcome_panel, None, spacing=8)
        right.setContentsMargins(2, 2, 8, 8)

        self._columns = QSplitter(childrenCollapsible=False, handleWidth=6)
        self._left_column = scrolled(left)
        self._right_column = scrolled(right)
        self._columns.addWidget(self._left_column)
        self._columns.addWidget(boxed(middle))
        self._columns.addWidget(self._right_column)
        for index, stretch in enumerate((0, 1, 0)):
            self._columns.setStretchFactor(index, stretch)
        self.setCentralWidget(self._columns)

        shown_beside_enlarged_plot = (
            self.cost_panel.sentence,
            self.cost_panel.slider,
            self.outcome_panel.cost,
            self.outcome_panel.basis,
        )
        self.spotlight = Spotlight(self._columns, shown_beside_enlarged_plot)
        self.setStatusBar(self.status)
        self.setWindowIcon(app_icon())
        self.setAcceptDrops(True)

    def _set_initial_geometry(self) -> None:
        """Size the window to suit the screen, then restore any geometry saved by the last run."""
        screen = self.screen().availableSize()
        width = min(round(screen.width() * _START_SCREEN_FRACTION), _MAX_START_WIDTH)
        height = min(round(screen.height() * _START_SCREEN_FRACTION), _MAX_START_HEIGHT)
        self.resize(max(width, _MIN_START_WIDTH), max(height, _MIN_START_HEIGHT))
        geometry = settings().value("geometry")
        if isinstance(geometry, QByteArray):
            self.restoreGeometry(geometry)
        self._size_columns()
        columns = settings().value("columns")
        if isinstance(columns, QByteArray):
            self._columns.restoreState(columns)

    def _connect_signals(self) -> None:
        """Connect the parts that do not know about each other."""
        self.renderer.result_shown.connect(self._on_result_shown)
        self.renderer.frame_ready.connect(lambda: self.cost_panel.show_model_costs(self.renderer.frame))
        self.renderer.frame_shown.connect(self.frame_shown)
        self.session.noticed.connect(self.notices.show_notice)
        self.session.noticed.connect(self._uncover_notice)
        self.spotlight.changed.connect(self.renderer.refresh)
        self.renderer.export_wanted.connect(lambda view: self.exporter.figure([view]))
        self.session.style_changed.connect(self._size_columns)
        self.session.experiment_changed.connect(self._size_columns)
        self.outcome_panel.model.modelReset.connect(self._size_columns)
        self.trainer.worker.changed.connect(self._on_training_changed)
        self.exporter.scorer.finished.connect(self.outcome_panel.show_scored)
        self.opener.tab_wanted.connect(self._show_tab)
        self.outcome_panel.selection.rows_wanted.connect(lambda: self._show_tab("Rows"))
        self.opener.tab_wanted.connect(lambda: self.cost_panel.table.setFocus())
        self.teacher.step_entered.connect(self._show_tab)
        self.data_panel.paint.toggled.connect(self._set_painting)
        self.model_panel.solver_details.toggled.connect(self.status.show_details)
        self.trainer.result_changed.connect(self._on_result_changed)
        self.saver.changed.connect(self._refresh)
        self.renderer.frame_ready.connect(self._refresh)

    # Commands

    def export_figure(self) -> None:
        """Open the figure export dialog on the enlarged plot, or else on the plots of the current tab."""
        plot = self.spotlight.plot
        views = [plot.name] if isinstance(plot, LivePlot) else self.tabs.views_on_show
        self.exporter.figure(views)

    def export_report(self) -> None:
        """Export the report, including the comparison of models if there is an up-to-date one."""
        compare_tab = self.tabs.built.get("Compare")
        comparison = compare_tab.comparison if compare_tab and not compare_tab.is_stale else None
        self.exporter.report(comparison)

    def escape(self) -> None:
        """Do the first that applies: stop work, shrink a plot, stop painting, clear the lasso, or free the probe."""
        if self.jobs.busy or self.trainer.worker.busy:
            self.status.stop_work()
        elif self.spotlight.plot:
            self.spotlight.shrink()
        elif self.data_panel.paint.isChecked():
            self.data_panel.paint.setChecked(False)
        elif self.session.selection:
            self.session.select(None)
        else:
            self.session.change_view(probe_pinned=False)

    def focus_pane(self, step: int) -> None:
        """Move the keyboard's focus to the next pane, or with a `step` of -1 to the previous one."""
        self.spotlight.shrink()
        panes = {
            self.data_panel: self.data_panel.source,
            self.cost_panel: self.cost_panel.table,
            self.model_panel: self.model_panel.picker,
            self.notices: None,
            self.standing: None,
            self.lesson_bar: self.lesson_bar.next,
            self.tabs: self.tabs.tabBar(),
            self.outcome_panel: self.outcome_panel.table,
        }
        focus_next_pane(panes, step)

    def toggle_full_screen(self) -> None:
        """Enter or leave full screen."""
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)

    def quit(self) -> None:
        """Close the window, after asking about any unsaved changes."""
        self.saver.leave(self.close, insist=True)

    # Qt events

    def showEvent(self, event: QShowEvent) -> None:
        """Let training start soon, even if the window is never painted."""
        QTimer.singleShot(_FIRST_PAINT_TIMEOUT_MS, self, self._allow_training)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Let training start once the first paint is done."""
        if not self.trainer.is_on_screen:
            QTimer.singleShot(0, self, self._allow_training)

    def _allow_training(self) -> None:
        """Tell the trainer that it no longer delays the window's first appearance."""
        self.trainer.is_on_screen = True

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Fit the side columns and projector mode's text to the new size."""
        self._size_columns()
        self.appearance.follow_size()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        """Accept local files."""
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        """Open the dropped file, as a cost file if it was dropped on the costs."""
        path = next(url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile())
        position = self.cost_panel.mapFrom(self, event.position().toPoint())
        handler = self.cost_files if self.cost_panel.rect().contains(position) else self.opener
        event.acceptProposedAction()
        # Open it after the drop has ended, so that a question does not hold up the file manager.
        QTimer.singleShot(0, self, lambda: handler.open(path))

    def closeEvent(self, event: QCloseEvent) -> None:
        """Ask a user about unsaved changes. A program that calls `close` is not asked, so that it never blocks."""
        if event.spontaneous():
            event.ignore()
            QTimer.singleShot(0, self, self.quit)
            return
        if self not in _OPEN_WINDOWS:
            return
        _OPEN_WINDOWS.remove(self)
        self._save_geometry()
        self._stop_workers()
        self.opener.recovery.close()
        for dialog in self.findChildren(QDialog):
            dialog.close()
        processes = sys.modules.get("csviz.common.processes")  # if it was never imported, there are no child processes
        if processes and not _OPEN_WINDOWS:
            processes.shut_down()
        self.closed.emit()

    def _save_geometry(self) -> None:
        """Remember the window's place and its columns' widths for the next start."""
        preferences = settings()
        preferences.setValue("geometry", self.saveGeometry())
        if not self.appearance.projector:
            preferences.setValue("columns", self._columns.saveState())

    def _stop_workers(self) -> None:
        """Cancel all background work, and wait for its threads to end."""
        self.jobs.cancel()
        workers = self.findChildren(Worker)
        for worker in workers:  # cancel all before waiting for any, so that they wind down together
            worker.cancel()
        for worker in workers:
            worker.close()

    # Reactions to signals

    def _on_result_shown(self) -> None:
        """Fix the probe at its first automatic position, so that it does not jump with every edit."""
        frame = self.renderer.frame
        if frame and self.session.viewpoint.probe is None and frame.scene.viewpoint.probe is None:
            self.session.change_view(probe=frame.probe.point)
        self.result_shown.emit()

    def _on_training_changed(self) -> None:
        """Disable the commands that need a result, once training has proved slow."""
        if self.trainer.worker.is_slow:
            self.menus.refresh()

    def _on_result_changed(self) -> None:
        """Refresh the window, unless a frame is on its way that will do so."""
        if not self.renderer.is_answering:
            self._refresh()

    def _uncover_notice(self, notice: Notice | None) -> None:
        """Shrink an enlarged plot, which would hide a new notice."""
        if notice:
            self.spotlight.shrink()

    def _size_columns(self) -> None:
        """Widen the side columns for larger text, and for tables of many classes, long names or formulas."""
        if self.session.is_dragging:
            return
        line_height = max(QFontMetrics(QApplication.font()).height(), _BASE_LINE_HEIGHT)
        text_scale = line_height / _BASE_LINE_HEIGHT
        base_widths = _ROOMY_SIDE_WIDTHS if self.width() >= _MIN_ROOMY_WIDTH * text_scale else _SIDE_WIDTHS
        widths_for_text = [round(width * text_scale) for width in base_widths]
        margins = round(_TABLE_MARGINS * line_height)
        left_contents = max(self.cost_panel.table.wanted_width(), self.cost_panel.assumptions.wanted_width())
        contents = (left_contents, self.outcome_panel.wanted_width())
        max_width = max(*widths_for_text, round(self.width() * _MAX_SIDE_FRACTION))
        wanted_widths = [
            min(max(width, inner + margins), max_width) for width, inner in zip(widths_for_text, contents, strict=True)
        ]
        if self._columns.property("wantedWidths") == wanted_widths:
            return  # keep any widths that the user has dragged
        self._columns.setProperty("wantedWidths", wanted_widths)
        for side_column in (self._left_column, self._right_column):
            side_column.setMinimumWidth(round(0.9 * min(_SIDE_WIDTHS) * text_scale))
        left, right = wanted_widths
        middle = self.width() - left - right - 2 * self._columns.handleWidth()
        self._columns.setSizes([left, middle, right])

    def _set_painting(self, is_wanted: bool) -> None:
        """Switch the painting of points on or off. The menu entry springs back if the data cannot be painted."""
        surfaces = self.tabs.open("Surfaces") if is_wanted else self.tabs.built["Surfaces"]
        is_active = surfaces.brushes.set_active(is_wanted)
        self.data_panel.paint.setChecked(is_active)
        self._refresh()

    def _show_tab(self, title: str) -> None:
        """Open the tab that a newly opened file or a step of a lesson asks for."""
        self.spotlight.shrink()
        self.data_panel.paint.setChecked(False)
        self.tabs.open(title if title in TABS else "Surfaces")

    def _refresh(self) -> None:
        """Bring the title, the enabled panels, the standing notice and the menus up to date."""
        if self.session.gesture and self.isWindowModified():
            return  # the rest can wait for the end of the drag
        self._refresh_title()
        grey_out(self.cost_panel, self.session.why_costs_are_fixed)
        grey_out(self.model_panel, SAVED_MODEL if self.session.state.opened else "")
        can_paint = self.tabs.built["Surfaces"].brushes.can_paint
        if not can_paint:
            self.data_panel.paint.setChecked(False)
        self.data_panel.paint.setVisible(can_paint)
        self.standing.show_notice(self._standing_notice())
        self.menus.refresh()

    def _refresh_title(self) -> None:
        """Show the work's name, and whether it has unsaved changes."""
        name = self.saver.name.replace("[*]", "[*][*]")  # "[*]" is where Qt puts its mark for unsaved changes
        self.setWindowTitle(f"{name}[*] — csviz")
        if self.saver.is_modified != self.isWindowModified():  # setting it waits for the display
            self.setWindowModified(self.saver.is_modified)

    def _standing_notice(self) -> Notice | None:
        """Return the notice that explains why the model cannot be trained, if there is one."""
        if self.session.state.opened:
            text = "This is a saved model. It holds no rows, so it can be explored and used, but not retrained."
            text += f" {self.session.why_costs_are_fixed or 'It decides under any costs that you give it.'}"
            return Notice(text, offers={"Score a file…": self.exporter.score})
        is_blank_canvas = len(self.session.experiment.data) == 0 and self.data_panel.paint.isChecked()
        return None if is_blank_canvas else self.trainer.problem_notice
