"""The table of commands, from which the menus, the shortcuts and their help page are made."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from csviz.costs.sheet import CostSheet
from csviz.gui.tabs.catalog import TABS
from csviz.gui.widgets.controls import SAVED_MODEL, UP_TO_DATE
from csviz.gui.widgets.notices import show_about, show_manual, show_shortcuts
from csviz.gui.window.lesson_commands import examples_menu
from csviz.gui.window.main_window import MainWindow
from csviz.gui.window.menus import EXPORT, RECENT, Command, Entries, Keys, Menu

_TABLE_TITLES = {"costs": "Costs", "confusion": "Confusion", "results": "Results"}


def command_table(window: MainWindow) -> Menu:
    """Return all of the window's menus, with their commands in order."""
    return {
        "&File": _file_menu(window),
        "&Edit": _edit_menu(window),
        "&View": _view_menu(window),
        "E&xamples": examples_menu(window),
        "&Help": _help_menu(window),
    }


class _Requirements:
    """The conditions that commands need. Each method returns why its condition is not met, or "" if it is."""

    def __init__(self, window: MainWindow) -> None:
        self._session = window.session
        self._trainer = window.trainer
        self._renderer = window.renderer
        self._brushes = window.tabs.built["Surfaces"].brushes

    def data(self) -> str:
        """Require an experiment with rows, as opposed to a saved model."""
        return SAVED_MODEL if self._session.state.opened else ""

    def costs(self) -> str:
        """Require costs that can be edited."""
        return self._session.why_costs_are_fixed

    def plane(self) -> str:
        """Require data whose rows are points of the map."""
        return self.data() or ("" if self._brushes.can_paint else "Painting needs exactly two columns of numbers.")

    def result(self) -> str:
        """Require the result of the newest edit to be on screen."""
        if self._renderer.is_current:
            return ""
        if self._trainer.problem:
            return "There is no result: the message above the plots says why."
        if self._renderer.busy or self._trainer.worker.busy:
            return "Wait for training to finish."
        return "Train the model first."

    def data_and_result(self) -> str:
        """Require a current result that was evaluated on real rows."""
        return self.data() or self.result()

    def untrained_edit(self) -> str:
        """Require an edit that the model has not been trained on."""
        return UP_TO_DATE if self._trainer.is_current else ""

    def undo_step(self) -> str:
        """Require something to undo."""
        return "" if self._session.history.undo_title else "There is nothing to undo."

    def redo_step(self) -> str:
        """Require something to redo."""
        return "" if self._session.history.redo_title else "There is nothing to redo."

    def pins(self) -> str:
        """Require a kept result."""
        return "" if self._session.state.pins else "No result has been kept."


def _file_menu(window: MainWindow) -> Entries:
    """Return the commands that open, save and export."""
    needs = _Requirements(window)
    save_as = partial(window.saver.save, ask=True)
    return [
        Command("open", "&Open…", window.opener.ask, (Keys.Open,)),
        {RECENT: []},
        Command("pasteData", "&Paste data…", window.opener.paste_data, ("Ctrl+Shift+V",)),
        Command("openCosts", "Open &costs…", window.cost_files.ask, ("Ctrl+Shift+O",), why_disabled=needs.costs),
        None,
        Command("save", "&Save", window.saver.save, (Keys.Save,), why_disabled=needs.data),
        Command("saveAs", "Save &as…", save_as, (Keys.SaveAs, "Ctrl+Shift+S"), why_disabled=needs.data),
        Command("saveCosts", "Save costs…", window.cost_files.save),
        None,
        {EXPORT: _export_menu(window)},
        None,
        Command("quit", "&Quit", window.quit, (Keys.Quit, "Ctrl+Q")),
    ]


def _export_menu(window: MainWindow) -> Entries:
    """Return the commands that take something out of csviz. The Export button shows them too."""
    needs = _Requirements(window)
    exporter = window.exporter
    tables: Entries = [
        Command(f"{name}Export", f"{title}…", partial(exporter.table, name), why_disabled=needs.data_and_result)
        for name, title in _TABLE_TITLES.items()
    ]
    return [
        Command("figure", "&Figure…", window.export_figure, ("Ctrl+E",), why_disabled=needs.result),
        Command("page", "Page to take &home…", exporter.page, why_disabled=needs.data_and_result),
        Command("report", "&Report…", window.export_report, why_disabled=needs.data_and_result),
        {"&Table": tables},
        Command("points", "&Data as CSV…", exporter.points, why_disabled=needs.data),
        None,
        Command("model", "&Model…", exporter.model, ("Ctrl+Shift+E",), why_disabled=needs.data_and_result),
        Command("python", "Model as P&ython, SQL, Excel or ONNX…", exporter.runnable_model, why_disabled=needs.result),
        None,
        Command("score", "&Score a file…", exporter.score, why_disabled=needs.result),
    ]


def _edit_menu(window: MainWindow) -> Entries:
    """Return the commands that undo, change the costs, train and copy."""
    needs = _Requirements(window)
    session = window.session
    exporter = window.exporter
    paint = window.data_panel.paint
    copy_tables: Entries = [
        Command(f"{name}Copy", title, partial(exporter.copy_table, name), why_disabled=needs.data_and_result)
        for name, title in _TABLE_TITLES.items()
    ]
    return [
        Command("undo", "&Undo", session.undo, (Keys.Undo,), why_disabled=needs.undo_step),
        Command("redo", "&Redo", session.redo, (Keys.Redo, "Ctrl+Shift+Z", "Ctrl+Y"), why_disabled=needs.redo_step),
        None,
        *_cost_commands(window),
        None,
        Command("paint", "Paint points", paint.toggle, ("Ctrl+B",), why_disabled=needs.plane, checked=paint.isChecked),
        Command(
            "train", "Tr&ain now", window.trainer.train, ("Ctrl+R", Keys.Refresh), why_disabled=needs.untrained_edit
        ),
        Command("escape", "Stop, or free the probe", window.escape, (Keys.Cancel,)),
        None,
        Command(
            "copyCommand",
            "Copy as co&mmand",
            exporter.copy_command,
            ("Ctrl+Shift+C",),
            why_disabled=needs.data_and_result,
        ),
        Command("copyPython", "Copy as P&ython", exporter.copy_python, why_disabled=needs.data_and_result),
        {"Copy as Mar&kdown": copy_tables},
    ]


def _cost_commands(window: MainWindow) -> list[Command]:
    """Return the part of the Edit menu that acts on the costs."""
    needs = _Requirements(window)
    session = window.session

    def edit_costs(undo_title: str, change: Callable[[CostSheet], CostSheet]) -> None:
        """Apply `change` to the costs, as one undo step."""
        session.edit(undo_title, lambda experiment: experiment.with_costs(change(experiment.costs)))

    def with_row_filled(costs: CostSheet) -> CostSheet:
        """Copy the selected cost along its row."""
        cell = session.viewpoint.cell
        return costs.with_row_filled(*cell) if cell else costs

    def zero_one(costs: CostSheet) -> CostSheet:
        """Return zero-one costs with the same classes and unit."""
        return replace(CostSheet.zero_one(costs.classes), unit=costs.unit)

    transpose = partial(edit_costs, "transpose", CostSheet.transposed)
    fill_row = partial(edit_costs, "fill", with_row_filled)
    reset = partial(edit_costs, "reset", zero_one)
    focus = window.cost_panel.table.setFocus
    return [
        Command("copyCosts", "&Copy costs", window.cost_files.copy, (Keys.Copy,)),
        Command("pasteCosts", "&Paste costs", window.cost_files.paste, (Keys.Paste,), why_disabled=needs.costs),
        Command("transpose", "&Transpose costs", transpose, ("Ctrl+T",), why_disabled=needs.costs),
        Command("fillRow", "&Fill the row with this cost", fill_row, ("Ctrl+F",), why_disabled=needs.costs),
        Command("resetCosts", "R&eset costs", reset, why_disabled=needs.costs),
        Command("focusCosts", "Go to the costs", focus, ("Ctrl+L",), why_disabled=needs.costs),
    ]


def _view_menu(window: MainWindow) -> Entries:
    """Return the commands that switch tabs, keep results and change the window's look."""
    needs = _Requirements(window)
    session = window.session
    appearance = window.appearance
    tabs = [_tab_command(window, number, title) for number, title in enumerate(TABS, start=1)]
    themes: Entries = [
        _theme_command(window, "system", "Follow the system"),
        _theme_command(window, "light", "Light"),
        _theme_command(window, "dark", "Dark"),
    ]
    return [
        *tabs,
        None,
        Command("pin", "&Keep this result", session.pin, ("Ctrl+D",), why_disabled=needs.data_and_result),
        Command("unpin", "Forget the kept results", session.unpin, ("Ctrl+Shift+D",), why_disabled=needs.pins),
        Command("fit", "&Fit the data", lambda: session.change_view(region=None), ("Ctrl+0",)),
        Command("nextPane", "Go to the &next pane", partial(window.focus_pane, 1), ("F6",)),
        Command("previousPane", "Go to the previous pane", partial(window.focus_pane, -1), ("Shift+F6",)),
        None,
        {"&Theme": themes},
        Command(
            "projector", "P&rojector mode", appearance.toggle_projector, ("F9",), checked=lambda: appearance.projector
        ),
        Command(
            "fullScreen",
            "Full screen",
            window.toggle_full_screen,
            (Keys.FullScreen, "F11"),
            checked=window.isFullScreen,
        ),
    ]


def _tab_command(window: MainWindow, number: int, title: str) -> Command:
    """Return the command that opens a tab, with its number as the shortcut."""
    return Command(
        name=f"tab{number}",
        title=title,
        run=partial(window.tabs.open, title),
        keys=(f"Ctrl+{number}",),
        why_disabled=lambda: window.tabs.unavailable.get(title, ""),
    )


def _theme_command(window: MainWindow, theme: str, title: str) -> Command:
    """Return the command that switches to a theme, and is checked while that theme is in use."""
    appearance = window.appearance
    use_theme = partial(appearance.use_theme, theme)
    return Command(f"{theme}Theme", title, use_theme, checked=lambda: appearance.theme == theme)


def _help_menu(window: MainWindow) -> Entries:
    """Return the commands that open the manual, the list of shortcuts and the credits."""

    def list_shortcuts() -> None:
        """Show the shortcuts of the window's actions, which are created only after this table."""
        show_shortcuts(window, list(window.menus.actions.values()), window.menus.by_title[EXPORT].actions())

    return [
        Command("tour", "Ten-minute &tour", partial(show_manual, window), (Keys.HelpContents, "F1")),
        Command("shortcuts", "&Keyboard shortcuts", list_shortcuts, ("Ctrl+/",)),
        Command("about", "&About csviz", partial(show_about, window)),
    ]
