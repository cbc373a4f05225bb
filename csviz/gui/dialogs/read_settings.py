"""The controls for how a file is read: its sheet, separator, header row, decimal mark and encoding."""

from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from csviz.data.dataset import ReadOptions
from csviz.gui.widgets.controls import Choice, boxed, column, label, row
from csviz.readers.formats.dialect import SEPARATORS

_SETTINGS = {
    "sheet": "Sheet",
    "separator": "Separator",
    "header_row": "Header row",
    "decimal": "Decimal mark",
    "encoding": "Encoding",
}
_ENCODINGS = {  # by the names that `codecs` gives them
    "utf-8": "UTF-8",
    "utf-8-sig": "UTF-8 with a mark",
    "utf-16-le": "UTF-16",
    "cp1252": "Western",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "mac-roman": "Mac Roman",
    "cp932": "Japanese",
    "gb18030": "Simplified Chinese",
    "big5": "Traditional Chinese",
    "cp949": "Korean",
}
_OPTIONS: dict[str, dict[Any, str]] = {
    "separator": {mark: name.capitalize() for mark, name in SEPARATORS.items()},
    "header_row": {0: "None"} | {number: f"Row {number}" for number in range(1, 31)},
    "decimal": {".": "Point: 1.5", ",": "Comma: 1,5"},
    "encoding": _ENCODINGS,
}


class ReadSettings(QWidget):
    chosen = Signal(str, object)  # a field of `ReadOptions`, and its new value

    def __init__(self) -> None:
        super().__init__()
        self.pickers = {name: Choice(title, letters=10) for name, title in _SETTINGS.items()}
        self._fields = {
            name: boxed(column(label(_SETTINGS[name], "muted"), picker, spacing=2))
            for name, picker in self.pickers.items()
        }
        self.setLayout(row(*self._fields.values(), None, spacing=12))
        for name, picker in self.pickers.items():
            picker.chosen.connect(partial(self.chosen.emit, name))
        self.show_settings(ReadOptions(), ())

    def show_settings(self, settings: ReadOptions, sheets: tuple[str, ...]) -> None:
        """Only those that the file's format has."""
        for name, picker in self.pickers.items():
            value = getattr(settings, name)
            offered = _OPTIONS.get(name) or {sheet: sheet for sheet in sheets}
            self._fields[name].setVisible(value is not None)
            if value is not None:
                picker.show_value(value, offered if value in offered else offered | {value: str(value)})

    def offer_all(self, options: ReadOptions, *, encoding: bool = True) -> None:
        """For a file that has never been read, so that there is something to try."""
        if all(field.isHidden() for field in self._fields.values()):
            for name in _OPTIONS:
                self.pickers[name].show_value(getattr(options, name), {None: "Automatic"} | _OPTIONS[name])
                self._fields[name].setVisible(name != "encoding" or encoding)
