"""The one table of commands, from which the menus, the toolbar, the shortcuts and their help are made."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence

from csviz.costs.sheet import CostSheet
from csviz.examples.catalog import EXAMPLES
from csviz.gui.dialogs import pages
from csviz.gui.tabs.catalog import TABS

if TYPE_CHECKING:
    from csviz.gui.window import MainWindow

Keys = QKeySequence.StandardKey


@dataclass(frozen=True)
class Command:
    name: str  # its action's object name is this with "Action" after it
    title: str
    run: Callable[[], object]
    keys: tuple[str | Keys, ...] = ()
    enabled: Callable[[], object] | None = None
    checked: Callable[[], bool] | None = None
    picture: str = ""
    short: str = ""  # its title on the toolbar


Menu = dict[str, "list[Command | Menu | None]"]  # None is a separator; an empty list is filled when it opens

RECENT = "Open &recent"
TOOLBAR = (
    "open",
    "save",
    None,
    "undo",
    "redo",
    None,
    "pin",
    None,
    "figure",
    "model",
    "score",
    "report",
    None,
    "projector",
)
ON_COSTS = ("copyCosts", "pasteCosts", "fillRow", "transpose", "resetCosts", "openCosts", "saveCosts")


def menus(window: MainWindow) -> Menu:
    session, stage, export, costs = window.session, window.stage, window.exporter, window.cost_files

    def editable() -> bool:
        return not session.state.opened

    def shown() -> bool:
        return stage.is_current

    def judged() -> bool:
        return shown() and editable()

    def savable() -> bool:
        return judged() and session.experiment.kind.savable

    def edit_costs(title: str, change: Callable[[CostSheet], CostSheet]) -> Callable[[], object]:
        return lambda: session.edit(title, lambda old: old.with_costs(change(old.costs)))

    def zero_one(old: CostSheet) -> CostSheet:
        return replace(CostSheet.zero_one(old.classes), unit=old.unit)

    def fill_row(old: CostSheet) -> CostSheet:
        return old.filled_along(*session.viewpoint.cell) if session.viewpoint.cell else old

    def theme(name: str, title: str) -> Command:
        look = window.appearance
        return Command(f"{name}Theme", title, partial(look.use_theme, name), checked=lambda: look.theme == name)

    tables = {"costs": "Costs", "confusion": "Confusion", "results": "Results"}
    examples: list[Command | Menu | None] = [
        Command(f"{name}Example", example.title, partial(window.opener.example, example))
        for name, example in EXAMPLES.items()
    ]
    return {
        "&File": [
            Command("open", "&Open…", window.opener.ask, (Keys.Open,), picture="open", short="Open"),
            {RECENT: []},
            Command("pasteData", "&Paste data…", window.opener.paste_data, ("Ctrl+Shift+V",)),
            Command("openCosts", "Open &costs…", costs.ask, ("Ctrl+Shift+O",), editable),
            None,
            Command("save", "&Save", window.saver.save, (Keys.Save,), editable, picture="save", short="Save"),
            Command("saveAs", "Save &as…", partial(window.saver.save, ask=True), ("Ctrl+Shift+S",), editable),
            Command("saveCosts", "Save costs…", costs.save),
            Command("points", "Save points as CSV…", export.points, (), editable),
            None,
            Command(
                "figure", "Export &figure…", window.export_figure, ("Ctrl+E",), shown, picture="figure", short="Figure"
            ),
            Command(
                "model", "Export &model…", export.model, ("Ctrl+Shift+E",), savable, picture="model", short="Model"
            ),
            Command(
                "python",
                "Export model as P&ython…",
                export.python,
                (),
                lambda: shown() and session.experiment.kind.savable,
            ),
            {
                "Export &table": [
                    Command(f"{name}Export", f"{title}…", partial(export.table, name), (), judged)
                    for name, title in tables.items()
                ]
            },
            Command("report", "Export r&eport…", export.report, (), judged, picture="report", short="Report"),
            Command("score", "Score a f&ile…", export.score, (), shown, picture="score", short="Score a file"),
            None,
            Command("quit", "&Quit", window.quit, ("Ctrl+Q",)),
        ],
        "&Edit": [
            Command(
                "undo",
                "&Undo",
                session.undo,
                (Keys.Undo,),
                lambda: session.history.undo_title,
                picture="undo",
                short="Undo",
            ),
            Command(
                "redo",
                "&Redo",
                session.redo,
                (Keys.Redo, "Ctrl+Shift+Z", "Ctrl+Y"),
                lambda: session.history.redo_title,
                picture="redo",
                short="Redo",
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
            Command(
                "paint",
                "Paint points",
                window.data_panel.paint.toggle,
                ("Ctrl+B",),
                editable,
                window.data_panel.paint.isChecked,
            ),
            Command("train", "Tr&ain now", session.train, ("Ctrl+R", "F5"), lambda: not session.is_current),
            Command("escape", "Stop, or free the probe", window.escape, ("Esc",)),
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
            *(
                Command(f"tab{at}", title, partial(window.tabs.open, title), (f"Ctrl+{at}",))
                for at, title in enumerate(TABS, 1)
            ),
            None,
            Command("pin", "&Pin this result", session.pin, ("Ctrl+D",), judged, picture="pin", short="Pin"),
            Command("unpin", "Remove all pins", session.unpin, ("Ctrl+Shift+D",), lambda: session.state.pins),
            Command("fit", "&Fit the data", lambda: session.look(region=None), ("Ctrl+0",)),
            None,
            {"&Theme": [theme("system", "Follow the system"), theme("light", "Light"), theme("dark", "Dark")]},
            Command(
                "projector",
                "P&rojector mode",
                window.appearance.toggle_projector,
                ("F9",),
                None,
                lambda: window.appearance.projector,
                "projector",
                "Projector",
            ),
            Command("fullScreen", "Full screen", window.toggle_full_screen, ("F11",), None, window.isFullScreen),
        ],
        "E&xamples": examples,
        "&Help": [
            Command("tour", "Ten-minute &tour", partial(pages.show_manual, window), ("F1",)),
            Command(
                "shortcuts",
                "&Keyboard shortcuts",
                lambda: pages.show_shortcuts(window, list(window.menus.actions.values())),
                ("Ctrl+/",),
            ),
            Command("about", "&About csviz", partial(pages.show_about, window)),
        ],
    }
