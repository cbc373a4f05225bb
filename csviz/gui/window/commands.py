"""The one table of commands, from which the menus, the toolbar, the shortcuts and their help are made."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from csviz.costs.sheet import CostSheet
from csviz.examples.catalog import FROM_THE_PAPERS, LESSONS, Example
from csviz.gui.tabs.catalog import TABS
from csviz.gui.widgets import pages
from csviz.gui.widgets.grey import SAVED_MODEL, UP_TO_DATE
from csviz.gui.window.main_window import MainWindow
from csviz.gui.window.menus import RECENT, Command, Keys, Menu


def command_table(window: MainWindow) -> Menu:
    session, renderer, export, costs = window.session, window.renderer, window.exporter, window.cost_files
    trainer, appearance, paint = window.trainer, window.appearance, window.data_panel.paint

    def editable() -> str:
        return SAVED_MODEL if session.state.opened else ""

    def shown() -> str:
        if renderer.is_current:
            return ""
        if trainer.problem:
            return "There is no result: the message above the plots says why."
        return "Wait for training to finish." if renderer.busy or trainer.worker.busy else "Train the model first."

    def judged() -> str:
        return editable() or shown()

    def unless(holds: Callable[[], object], why: str) -> Callable[[], str]:
        return lambda: "" if holds() else why

    def tab(number: int, title: str) -> Command:
        show, keys = partial(window.tabs.open, title), (f"Ctrl+{number}",)
        return Command(f"tab{number}", title, show, keys, lambda: window.tabs.unavailable.get(title, ""))

    def edit_costs(title: str, change: Callable[[CostSheet], CostSheet]) -> Callable[[], object]:
        return lambda: session.edit(title, lambda old: old.with_costs(change(old.costs)))

    def zero_one(old: CostSheet) -> CostSheet:
        return replace(CostSheet.zero_one(old.classes), unit=old.unit)

    def fill_row(old: CostSheet) -> CostSheet:
        return old.with_row_filled(*session.viewpoint.cell) if session.viewpoint.cell else old

    def show_shortcuts() -> None:
        pages.show_shortcuts(window, list(window.menus.actions.values()))

    def theme(name: str, title: str) -> Command:
        return Command(
            f"{name}Theme", title, partial(appearance.use_theme, name), checked=lambda: appearance.theme == name
        )

    def examples(group: dict[str, Example]) -> list[Command]:
        return [
            Command(f"{name}Example", one.title, partial(window.opener.example, one)) for name, one in group.items()
        ]

    tables = {"costs": "Costs", "confusion": "Confusion", "results": "Results"}
    return {
        "&File": [
            Command("open", "&Open…", window.opener.ask, (Keys.Open,)),
            {RECENT: []},
            Command("pasteData", "&Paste data…", window.opener.paste_data, ("Ctrl+Shift+V",)),
            Command("openCosts", "Open &costs…", costs.ask, ("Ctrl+Shift+O",), editable),
            None,
            Command("save", "&Save", window.saver.save, (Keys.Save,), editable),
            Command(
                "saveAs", "Save &as…", partial(window.saver.save, ask=True), (Keys.SaveAs, "Ctrl+Shift+S"), editable
            ),
            Command("saveCosts", "Save costs…", costs.save),
            Command("points", "Save points as CSV…", export.points, (), editable),
            None,
            Command("figure", "Export &figure…", window.export_figure, ("Ctrl+E",), shown),
            Command("model", "Export &model…", export.model, ("Ctrl+Shift+E",), judged),
            Command("python", "Export model as P&ython…", export.python, (), shown),
            {
                "Export &table": [
                    Command(f"{name}Export", f"{title}…", partial(export.table, name), (), judged)
                    for name, title in tables.items()
                ]
            },
            Command("report", "Export r&eport…", window.export_report, (), judged),
            Command("score", "Score a f&ile…", export.score, (), shown),
            None,
            Command("quit", "&Quit", window.quit, (Keys.Quit, "Ctrl+Q")),
        ],
        "&Edit": [
            Command(
                "undo",
                "&Undo",
                session.undo,
                (Keys.Undo,),
                unless(lambda: session.history.undo_title, "There is nothing to undo."),
            ),
            Command(
                "redo",
                "&Redo",
                session.redo,
                (Keys.Redo, "Ctrl+Shift+Z", "Ctrl+Y"),
                unless(lambda: session.history.redo_title, "There is nothing to redo."),
            ),
            None,
            Command("copyCosts", "&Copy costs", costs.copy, (Keys.Copy,)),
            Command("pasteCosts", "&Paste costs", costs.paste, (Keys.Paste,), editable),
            Command(
                "transpose", "&Transpose costs", edit_costs("transpose", CostSheet.transposed), ("Ctrl+T",), editable
            ),
            Command("fillRow", "&Fill the row with this cost", edit_costs("fill", fill_row), ("Ctrl+F",), editable),
            Command("resetCosts", "R&eset costs", edit_costs("reset", zero_one), (), editable),
            Command("focusCosts", "Go to the costs", window.cost_panel.table.setFocus, ("Ctrl+L",), editable),
            None,
            Command("paint", "Paint points", paint.toggle, ("Ctrl+B",), editable, paint.isChecked),
            Command(
                "train",
                "Tr&ain now",
                trainer.train,
                ("Ctrl+R", Keys.Refresh),
                unless(lambda: not trainer.is_current, UP_TO_DATE),
            ),
            Command("escape", "Stop, or free the probe", window.escape, (Keys.Cancel,)),
            None,
            Command("copyCommand", "Copy as co&mmand", export.copy_command, ("Ctrl+Shift+C",), judged),
            Command("copyPython", "Copy as P&ython", export.copy_python, (), judged),
            {
                "Copy as Mar&kdown": [
                    Command(f"{name}Copy", title, partial(export.copy_table, name), (), judged)
                    for name, title in tables.items()
                ]
            },
        ],
        "&View": [
            *(tab(number, title) for number, title in enumerate(TABS, 1)),
            None,
            Command("pin", "&Keep this result", session.pin, ("Ctrl+D",), judged),
            Command(
                "unpin",
                "Forget the kept results",
                session.unpin,
                ("Ctrl+Shift+D",),
                unless(lambda: session.state.pins, "No result has been kept."),
            ),
            Command("fit", "&Fit the data", lambda: session.change_view(region=None), ("Ctrl+0",)),
            None,
            {"&Theme": [theme("system", "Follow the system"), theme("light", "Light"), theme("dark", "Dark")]},
            Command(
                "projector",
                "P&rojector mode",
                appearance.toggle_projector,
                ("F9",),
                checked=lambda: appearance.projector,
            ),
            Command(
                "fullScreen",
                "Full screen",
                window.toggle_full_screen,
                (Keys.FullScreen, "F11"),
                checked=window.isFullScreen,
            ),
        ],
        "E&xamples": [*examples(LESSONS), None, *examples(FROM_THE_PAPERS)],
        "&Help": [
            Command("tour", "Ten-minute &tour", partial(pages.show_manual, window), (Keys.HelpContents, "F1")),
            Command("shortcuts", "&Keyboard shortcuts", show_shortcuts, ("Ctrl+/",)),
            Command("about", "&About csviz", partial(pages.show_about, window)),
        ],
    }
