"""The controls for how a file is read: its sheet, separator, header row, decimal mark and encoding.

The first rows of a file, under a row of pickers for what each column is.
"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QPalette, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView, QWidget

from csviz.common.text import shortened
from csviz.data.dataset import ReadOptions
from csviz.gui.widgets.controls import Choice, boxed, column, label, plain_tip, row
from csviz.readers.formats.dialect import SEPARATORS
from csviz.readers.preview import Preview
from csviz.readers.spellings import Doubt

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


ROLES = {
    "number": "Number",
    "category": "Category",
    "date": "Date",
    "label": "Label",
    "current": "Decided today",
    "weight": "Weight",
    "score": "Score",
    "ignored": "Ignored",
}
_MEANINGS = {
    "number": "A feature, read as numbers",
    "category": "A feature, read as categories",
    "date": "A feature, of which the model sees the hour, the weekday and the month",
    "label": "The class to predict",
    "current": "The decisions made today, to compare the model with. Never a feature",
    "weight": "How many cases each row stands for: a count, or a sampling weight. Never a feature",
    "score": "Another system's probability or raw score for a class, to be turned into decisions",
    "ignored": "Not shown to the model, but still there for costs, groups and dates",
}
KEEP_CODES = "keep_codes"
_WAYS: dict[Doubt, dict[str | None, str]] = {
    "spelling": {None: "As guessed", "as_written": "As written", "merge": "Merged"},
    "dates": {None: "Day first", "month_first": "Month first"},
    "codes": {None: "Code: missing", KEEP_CODES: "Code: kept"},
}
_WAY_TIPS = {
    "spelling": "As written: every different text is its own value, NA too. Merged: Yes is yes, and NA is missing.",
    "dates": "Whether 02/01/2024 is in January or in February.",
    "codes": "Whether a code such as -9999, far from the column's other values, means that the cell is missing.",
}
_LONGEST_CELL = 28
Index = QModelIndex | QPersistentModelIndex


class _Rows(QAbstractTableModel):
    def __init__(self, preview: Preview | None, scores: Mapping[str, str], view: QWidget) -> None:
        super().__init__(view)
        self.scored = {column: name for name, column in scores.items()}
        self.classes = [*(preview.class_counts if preview else ()), *scores]
        self.uses = list(preview.uses.items()) if preview else []
        self.rows, self._lines = (preview.rows, preview.lines) if preview else ([], [])
        self.doubts = dict(preview.doubts) if preview else {}
        self.doubts |= {
            name: "dates" if use.text_mode == "month_first" else "spelling" for name, use in self.uses if use.text_mode
        }
        self.missing = preview.options.missing if preview else ()
        self._muted = view.palette().color(QPalette.ColorRole.PlaceholderText)
        self._tint = QColor(view.palette().color(QPalette.ColorGroup.Active, QPalette.ColorRole.Highlight))
        self._tint.setAlphaF(0.16)

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.uses)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        use = self.uses[index.column()][1]
        match role:
            case Qt.ItemDataRole.DisplayRole:
                return shortened(self.rows[index.row()][index.column()], 200)
            case Qt.ItemDataRole.TextAlignmentRole:
                side = Qt.AlignmentFlag.AlignRight if use.numeric else Qt.AlignmentFlag.AlignLeft
                return side | Qt.AlignmentFlag.AlignVCenter
            case Qt.ItemDataRole.ForegroundRole if use.role == "ignored":
                return self._muted
            case Qt.ItemDataRole.BackgroundRole if use.role == "label":
                return self._tint
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return str(self._lines[section]) if role == Qt.ItemDataRole.DisplayRole else None
        name, use = self.uses[section]
        match role:
            case Qt.ItemDataRole.DisplayRole:
                return shortened(name, _LONGEST_CELL)
            case Qt.ItemDataRole.ToolTipRole:
                return plain_tip(name)
            case Qt.ItemDataRole.TextAlignmentRole:
                return Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop
            case Qt.ItemDataRole.ForegroundRole if use.role == "ignored":
                return self._muted
        return None


class _Columns(QTableView):
    """The pickers sit in the header, under the names. Each is made when it first scrolls into view.

    A column has a second one only where its texts might be read another way, or to name the class that it scores.
    """

    role_chosen = Signal(str, str)  # the column, and its role
    way_chosen = Signal(str, object)  # the column, and the way to read its texts or the class that it scores

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("The first rows")
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self.setCornerButtonEnabled(False)
        self.pickers: dict[int, Choice] = {}
        self.way_pickers: dict[int, Choice] = {}
        self._rows = _Rows(None, {}, self)
        specimen = Choice("", ROLES, letters=8)
        specimen.ensurePolished()
        self._picker_size = specimen.sizeHint()
        line = self.fontMetrics().height()
        self._fit_header()
        self.horizontalHeader().setSectionsClickable(False)
        self.verticalHeader().setDefaultSectionSize(line + 8)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.horizontalHeader().sectionResized.connect(self._place_pickers)

    def show_preview(self, preview: Preview | None, scores: Mapping[str, str]) -> None:
        old, self._rows = self._rows, _Rows(preview, scores, self)
        widths = [self.columnWidth(position) for position in range(len(old.uses))]
        if [name for name, _ in old.uses] != [name for name, _ in self._rows.uses]:
            widths = list(map(self._natural_width, range(len(self._rows.uses))))
            for pickers in (self.pickers, self.way_pickers):
                while pickers:
                    picker = pickers.popitem()[1]
                    picker.hide()
                    picker.deleteLater()
        self._fit_header()
        scrolled = self.horizontalScrollBar().value()
        self.setModel(self._rows)
        old.deleteLater()
        self.horizontalHeader().blockSignals(True)
        for position, width in enumerate(widths):
            self.setColumnWidth(position, width)
        self.horizontalHeader().blockSignals(False)
        self.updateGeometries()
        self.horizontalScrollBar().setValue(scrolled)
        for position in self.pickers:
            self._show_use(position)
        self._place_pickers()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self._place_pickers()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_pickers()

    def _fit_header(self) -> None:
        pickers = 1 + bool(self._rows.doubts or self._rows.scored)
        self.horizontalHeader().setFixedHeight(self._picker_top(pickers) + 2)

    def _picker_top(self, place: int) -> int:
        return self.fontMetrics().height() + 11 + place * (self._picker_size.height() + 3)

    def _natural_width(self, position: int) -> int:
        texts = [self._rows.uses[position][0], *(row[position] for row in self._rows.rows[:20])]
        longest = shortened(max(texts, key=len), _LONGEST_CELL)
        return max(self._picker_size.width() + 8, round(1.1 * self.fontMetrics().horizontalAdvance(longest)) + 16)

    def _place_pickers(self) -> None:
        header, count = self.horizontalHeader(), len(self._rows.uses)
        first, last = max(0, self.columnAt(0)), self.columnAt(self.viewport().width())
        for position in range(first, min(count, first + 60) if last < 0 else min(count, last + 1)):
            if position not in self.pickers:
                self._add_picker(position)
        height = self._picker_size.height()
        for place, pickers in enumerate((self.pickers, self.way_pickers)):
            for position, picker in pickers.items():
                left = header.sectionViewportPosition(position)
                picker.setGeometry(left + 4, self._picker_top(place), header.sectionSize(position) - 8, height)

    def _add_picker(self, position: int) -> None:
        name, before = self._rows.uses[position][0], self.way_pickers.get(position - 1, self)
        role, way = Choice(f"Role of {name}", ROLES), Choice(f"How to read {name}")
        for picker, signal in ((role, self.role_chosen), (way, self.way_chosen)):
            picker.setParent(self.horizontalHeader().viewport())
            picker.chosen.connect(partial(signal.emit, name))
        QWidget.setTabOrder(before, role)
        QWidget.setTabOrder(role, way)
        self.pickers[position], self.way_pickers[position] = role, way
        self._show_use(position)
        role.show()

    def _show_use(self, position: int) -> None:
        (name, use), role, way = self._rows.uses[position], self.pickers[position], self.way_pickers[position]
        is_score = name in self._rows.scored
        shown = "score" if is_score else use.role
        offered = {key: title for key, title in ROLES.items() if key != "date" or use.has_calendar}
        role.show_value(shown, offered)
        role.setToolTip(plain_tip(f"{_MEANINGS[shown]}{f' ({use.reason})' if use.reason else ''}."))
        font = role.font()
        font.setBold(shown in ("label", "current", "weight", "score"))
        role.setFont(font)
        way.setVisible(is_score or name in self._rows.doubts)
        if is_score:
            way.show_value(self._rows.scored[name], {one: f"for {one}" for one in self._rows.classes})
            way.setToolTip("The class that this column scores.")
        elif doubt := self._rows.doubts.get(name):
            keeps_codes = doubt == "codes" and f"{name}=" in self._rows.missing
            way.show_value(KEEP_CODES if keeps_codes else use.text_mode, _WAYS[doubt])
            way.setToolTip(plain_tip(_WAY_TIPS[doubt]))


class ImportTable(_Columns):
    """While the label is scrolled out of view, a copy of its column stays at the nearer edge."""

    def __init__(self) -> None:
        self._label: int | None = None
        super().__init__()
        self.pinned = _Columns()
        self.pinned.setParent(self)
        self.pinned.hide()
        self.pinned.setAccessibleName("The label")
        self.pinned.verticalHeader().hide()
        self.pinned.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.pinned.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.pinned.role_chosen.connect(self.role_chosen)
        self.pinned.way_chosen.connect(self.way_chosen)
        self.verticalScrollBar().valueChanged.connect(self.pinned.verticalScrollBar().setValue)
        self.pinned.verticalScrollBar().valueChanged.connect(self.verticalScrollBar().setValue)

    def show_preview(self, preview: Preview | None, scores: Mapping[str, str]) -> None:
        uses = list(preview.uses.items()) if preview else []
        self._label = None
        super().show_preview(preview, scores)
        self._label = at = next((at for at, (_, use) in enumerate(uses) if use.role == "label"), None)
        if preview is None or at is None:
            self.pinned.hide()
            return
        rows = [row[at : at + 1] for row in preview.rows]
        self.pinned.show_preview(replace(preview, uses=dict([uses[at]]), rows=rows, doubts=self._rows.doubts), scores)
        self._place_pickers()

    def _place_pickers(self) -> None:
        super()._place_pickers()
        if self._label is None:
            return
        area, frame = self.viewport().geometry(), self.frameWidth()
        left, width = self.columnViewportPosition(self._label), self.columnWidth(self._label)
        self.pinned.setColumnWidth(0, width)
        edge = area.left() + (0 if left < 0 else area.width() - width)
        self.pinned.setGeometry(edge - frame, 0, width + 2 * frame, area.bottom() + 1 + frame)
        self.pinned.setVisible((left < 0 or left + width > area.width()) and width < area.width() / 2)
        self.pinned.raise_()
