"""The widgets that preview a file.

`ReadSettings` holds the controls for how the file is parsed. `ImportTable` shows its first rows, with pickers in the
header for each column's role.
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
from csviz.gui.widgets.controls import boxed, column, label, plain_tip, row
from csviz.gui.widgets.inputs import Choice
from csviz.readers.formats.dialect import SEPARATORS
from csviz.readers.preview import Preview
from csviz.readers.spellings import Doubt

Index = QModelIndex | QPersistentModelIndex

_SETTING_TITLES = {  # by field of `ReadOptions`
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
_SETTING_OPTIONS: dict[str, dict[Any, str]] = {  # for every setting but the sheet, whose options come from the file
    "separator": {separator: name.capitalize() for separator, name in SEPARATORS.items()},
    "header_row": {0: "None"} | {number: f"Row {number}" for number in range(1, 31)},
    "decimal": {".": "Point: 1.5", ",": "Comma: 1,5"},
    "encoding": _ENCODINGS,
}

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
_ROLE_TIPS = {
    "number": "A feature, read as numbers",
    "category": "A feature, read as categories",
    "date": "A feature, of which the model sees the hour, the weekday and the month",
    "label": "The class to predict",
    "current": "The decisions made today, to compare the model with. Never a feature",
    "weight": "How many cases each row stands for: a count, or a sampling weight. Never a feature",
    "score": "Another system's probability or raw score for a class, to be turned into decisions",
    "ignored": "Not shown to the model, but still there for costs, groups and dates",
}
_BOLD_ROLES = ("label", "current", "weight", "score")

KEEP_CODES = "keep_codes"
_READINGS: dict[Doubt, dict[str | None, str]] = {  # the ways to read a column, for each kind of ambiguity
    "spelling": {None: "As guessed", "as_written": "As written", "merge": "Merged"},
    "dates": {None: "Day first", "month_first": "Month first"},
    "codes": {None: "Code: missing", KEEP_CODES: "Code: kept"},
}
_READING_TIPS = {
    "spelling": "As written: every different text is its own value, NA too. Merged: Yes is yes, and NA is missing.",
    "dates": "Whether 02/01/2024 is in January or in February.",
    "codes": "Whether a code such as -9999, far from the column's other values, means that the cell is missing.",
}

_MAX_COLUMN_CHARACTERS = 28  # a column's name is cut to this, and no cell makes the column wider
_MAX_CELL_CHARACTERS = 200
_ROWS_MEASURED = 20  # for a column's width
_MAX_VISIBLE_COLUMNS = 60
_PICKER_MARGIN = 4  # pixels on each side


class ReadSettings(QWidget):
    """A row of pickers for a file's sheet, separator, header row, decimal mark and encoding."""

    chosen = Signal(str, object)  # a field of `ReadOptions`, and its new value

    def __init__(self) -> None:
        super().__init__()
        self.pickers = {name: Choice(title, letters=10) for name, title in _SETTING_TITLES.items()}
        self._fields = {
            name: boxed(column(label(_SETTING_TITLES[name], "muted"), picker, spacing=2))
            for name, picker in self.pickers.items()
        }
        self.setLayout(row(*self._fields.values(), None, spacing=12))
        for name, picker in self.pickers.items():
            picker.chosen.connect(partial(self.chosen.emit, name))
        self.show_settings(ReadOptions(), ())

    def show_settings(self, settings: ReadOptions, sheets: tuple[str, ...]) -> None:
        """Show the settings that a file was read with, and hide those that its format does not have."""
        for name, picker in self.pickers.items():
            value = getattr(settings, name)
            self._fields[name].setVisible(value is not None)
            if value is None:
                continue
            options = _SETTING_OPTIONS.get(name) or {sheet: sheet for sheet in sheets}
            if value not in options:
                options = options | {value: str(value)}
            picker.show_value(value, options)

    def offer_all(self, options: ReadOptions, *, encoding: bool = True) -> None:
        """Show every text setting if none is shown yet, so that the user has something to try on an unreadable file."""
        if all(field.isHidden() for field in self._fields.values()):
            for name, setting_options in _SETTING_OPTIONS.items():
                self.pickers[name].show_value(getattr(options, name), {None: "Automatic"} | setting_options)
                self._fields[name].setVisible(name != "encoding" or encoding)


class _PreviewModel(QAbstractTableModel):
    """The first rows of a file and what is known of its columns. It is empty if there is no preview."""

    def __init__(self, preview: Preview | None, scores: Mapping[str, str], view: QWidget) -> None:
        super().__init__(view)
        self.uses = dict(preview.uses) if preview else {}
        self.names = list(self.uses)
        self.rows = preview.rows if preview else []
        self._line_numbers = preview.lines if preview else []
        self.missing_codes = preview.options.missing if preview else ()
        class_counts = preview.class_counts if preview else {}
        self.classes = [*class_counts, *scores]
        self.scored_classes = {name: class_name for class_name, name in scores.items()}  # by column name
        self.doubts = dict(preview.doubts) if preview else {}
        for name, use in self.uses.items():
            if use.text_mode:  # a choice that has been made keeps its picker, so that it can be undone
                self.doubts[name] = "dates" if use.text_mode == "month_first" else "spelling"
        self._ignored_colour = view.palette().color(QPalette.ColorRole.PlaceholderText)
        self._label_colour = QColor(view.palette().color(QPalette.ColorGroup.Active, QPalette.ColorRole.Highlight))
        self._label_colour.setAlphaF(0.16)

    def rowCount(self, parent: Index | None = None) -> int:
        """Return the number of rows previewed."""
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        """Return the number of columns in the file."""
        return len(self.names)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        """Return a cell's text, alignment or colours."""
        use = self.uses[self.names[index.column()]]
        match role:
            case Qt.ItemDataRole.DisplayRole:
                return shortened(self.rows[index.row()][index.column()], _MAX_CELL_CHARACTERS)
            case Qt.ItemDataRole.TextAlignmentRole:
                side = Qt.AlignmentFlag.AlignRight if use.numeric else Qt.AlignmentFlag.AlignLeft
                return side | Qt.AlignmentFlag.AlignVCenter
            case Qt.ItemDataRole.ForegroundRole if use.role == "ignored":
                return self._ignored_colour
            case Qt.ItemDataRole.BackgroundRole if use.role == "label":
                return self._label_colour
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        """Head each row with its line number in the file, and each column with its name."""
        if orientation == Qt.Orientation.Vertical:
            return str(self._line_numbers[section]) if role == Qt.ItemDataRole.DisplayRole else None
        name = self.names[section]
        match role:
            case Qt.ItemDataRole.DisplayRole:
                return shortened(name, _MAX_COLUMN_CHARACTERS)
            case Qt.ItemDataRole.ToolTipRole:
                return plain_tip(name)
            case Qt.ItemDataRole.TextAlignmentRole:
                return Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop
            case Qt.ItemDataRole.ForegroundRole if self.uses[name].role == "ignored":
                return self._ignored_colour
        return None


class _PickerTable(QTableView):
    """A table with pickers in its header, under the names. Each is created when it first scrolls into view.

    Every column has a picker for its role, in `pickers`. Its second one, in `way_pickers`, is shown only if its text
    could be read another way, or to name the class that it scores.
    """

    role_chosen = Signal(str, str)  # the column's name, and its role
    way_chosen = Signal(str, object)  # the column's name, and the way to read its text or the class that it scores

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("The first rows")
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self.setCornerButtonEnabled(False)
        self.pickers: dict[int, Choice] = {}  # by column index
        self.way_pickers: dict[int, Choice] = {}
        self._model = _PreviewModel(None, {}, self)
        sample_picker = Choice("", ROLES, letters=8)
        sample_picker.ensurePolished()
        self._picker_size = sample_picker.sizeHint()
        self._fit_header()
        self.horizontalHeader().setSectionsClickable(False)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.horizontalHeader().sectionResized.connect(self._place_pickers)

    def show_preview(self, preview: Preview | None, scores: Mapping[str, str]) -> None:
        """Show a new preview. If its columns are the same as before, their widths and pickers are kept."""
        old_model = self._model
        self._model = _PreviewModel(preview, scores, self)
        columns = range(len(self._model.names))
        if self._model.names == old_model.names:
            widths = [self.columnWidth(index) for index in columns]
        else:
            widths = [self._natural_width(index) for index in columns]
            self._delete_pickers()
        self._fit_header()
        scroll_position = self.horizontalScrollBar().value()
        self.setModel(self._model)
        old_model.deleteLater()
        self.horizontalHeader().blockSignals(True)
        for index, width in enumerate(widths):
            self.setColumnWidth(index, width)
        self.horizontalHeader().blockSignals(False)
        self.updateGeometries()
        self.horizontalScrollBar().setValue(scroll_position)
        for index in self.pickers:
            self._update_pickers(index)
        self._place_pickers()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        """Move the pickers with their columns."""
        super().scrollContentsBy(dx, dy)
        self._place_pickers()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Add pickers for the columns that come into view."""
        super().resizeEvent(event)
        self._place_pickers()

    def _fit_header(self) -> None:
        """Make the header tall enough for one row of pickers, or for two if any column needs a second."""
        n_picker_rows = 2 if self._model.doubts or self._model.scored_classes else 1
        self.horizontalHeader().setFixedHeight(self._picker_top(n_picker_rows) + 2)

    def _picker_top(self, picker_row: int) -> int:
        """Return the y coordinate of a row of pickers within the header."""
        return self.fontMetrics().height() + 11 + picker_row * (self._picker_size.height() + 3)

    def _natural_width(self, index: int) -> int:
        """Return the width that fits a column's picker, its name and its first cells."""
        texts = [self._model.names[index], *(cells[index] for cells in self._model.rows[:_ROWS_MEASURED])]
        longest = shortened(max(texts, key=len), _MAX_COLUMN_CHARACTERS)
        text_width = round(1.1 * self.fontMetrics().horizontalAdvance(longest)) + 16
        return max(self._picker_size.width() + 2 * _PICKER_MARGIN, text_width)

    def _visible_columns(self) -> range:
        """Return the indices of the columns that are in view."""
        first = max(0, self.columnAt(0))
        last = self.columnAt(self.viewport().width())  # -1 if no column reaches the right edge
        stop = first + _MAX_VISIBLE_COLUMNS if last < 0 else last + 1
        return range(first, min(stop, len(self._model.names)))

    def _place_pickers(self) -> None:
        """Create any pickers that the visible columns lack, and move all of them under their columns' names."""
        for index in self._visible_columns():
            if index not in self.pickers:
                self._add_pickers(index)
        header = self.horizontalHeader()
        for picker_row, pickers in enumerate((self.pickers, self.way_pickers)):
            for index, picker in pickers.items():
                left = header.sectionViewportPosition(index) + _PICKER_MARGIN
                width = header.sectionSize(index) - 2 * _PICKER_MARGIN
                picker.setGeometry(left, self._picker_top(picker_row), width, self._picker_size.height())

    def _add_pickers(self, index: int) -> None:
        """Create a column's two pickers, which follow those of the column before in the tab order."""
        name = self._model.names[index]
        role_picker = Choice(f"Role of {name}", ROLES)
        way_picker = Choice(f"How to read {name}")
        for picker, signal in ((role_picker, self.role_chosen), (way_picker, self.way_chosen)):
            picker.setParent(self.horizontalHeader().viewport())
            picker.chosen.connect(partial(signal.emit, name))
        QWidget.setTabOrder(self.way_pickers.get(index - 1, self), role_picker)
        QWidget.setTabOrder(role_picker, way_picker)
        self.pickers[index] = role_picker
        self.way_pickers[index] = way_picker
        self._update_pickers(index)
        role_picker.show()

    def _delete_pickers(self) -> None:
        """Delete every column's pickers."""
        for pickers in (self.pickers, self.way_pickers):
            while pickers:
                _, picker = pickers.popitem()
                picker.hide()
                picker.deleteLater()

    def _update_pickers(self, index: int) -> None:
        """Set a column's two pickers from the preview."""
        name = self._model.names[index]
        self._update_role_picker(self.pickers[index], name)
        self._update_way_picker(self.way_pickers[index], name)

    def _update_role_picker(self, picker: Choice, name: str) -> None:
        """Show a column's role, with its meaning and the reason for any guess in the tooltip."""
        use = self._model.uses[name]
        role = "score" if name in self._model.scored_classes else use.role
        options = {key: title for key, title in ROLES.items() if key != "date" or use.has_calendar}
        picker.show_value(role, options)
        reason = f" ({use.reason})" if use.reason else ""
        picker.setToolTip(plain_tip(f"{_ROLE_TIPS[role]}{reason}."))
        font = picker.font()
        font.setBold(role in _BOLD_ROLES)
        picker.setFont(font)

    def _update_way_picker(self, picker: Choice, name: str) -> None:
        """Show the class that a column scores or the way that it is read, or hide the picker if neither applies."""
        model = self._model
        picker.setVisible(name in model.scored_classes or name in model.doubts)
        if name in model.scored_classes:
            options = {class_name: f"for {class_name}" for class_name in model.classes}
            picker.show_value(model.scored_classes[name], options)
            picker.setToolTip("The class that this column scores.")
        elif doubt := model.doubts.get(name):
            keeps_codes = doubt == "codes" and f"{name}=" in model.missing_codes
            picker.show_value(KEEP_CODES if keeps_codes else model.uses[name].text_mode, _READINGS[doubt])
            picker.setToolTip(plain_tip(_READING_TIPS[doubt]))


class ImportTable(_PickerTable):
    """The preview table. While the label's column is scrolled out of view, a copy stays `pinned` at the nearer edge."""

    def __init__(self) -> None:
        self._label_index: int | None = None  # set first, because the base class may place its pickers
        super().__init__()
        self.pinned = _PickerTable()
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
        """Show a new preview, and copy its label's column into the pinned table."""
        self._label_index = None
        super().show_preview(preview, scores)
        roles = [use.role for use in self._model.uses.values()]
        if preview is None or "label" not in roles:
            self.pinned.hide()
            return
        index = roles.index("label")
        self._label_index = index
        name = self._model.names[index]
        rows = [cells[index : index + 1] for cells in preview.rows]
        label_only = replace(preview, uses={name: preview.uses[name]}, rows=rows, doubts=self._model.doubts)
        self.pinned.show_preview(label_only, scores)
        self._place_pickers()

    def _place_pickers(self) -> None:
        """Place the pickers, and the pinned copy of the label's column."""
        super()._place_pickers()
        if self._label_index is None:
            return
        viewport = self.viewport().geometry()
        border = self.frameWidth()
        left = self.columnViewportPosition(self._label_index)
        width = self.columnWidth(self._label_index)
        self.pinned.setColumnWidth(0, width)
        pinned_left = viewport.left() if left < 0 else viewport.left() + viewport.width() - width
        self.pinned.setGeometry(pinned_left - border, 0, width + 2 * border, viewport.bottom() + 1 + border)
        is_out_of_view = left < 0 or left + width > viewport.width()
        self.pinned.setVisible(is_out_of_view and width < viewport.width() / 2)
        self.pinned.raise_()
