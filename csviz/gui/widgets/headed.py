"""Paints headings in a drop-down list."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QPainter, QPalette
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

HEADING = Qt.ItemDataRole.UserRole + 1  # the data role that holds the heading to paint above an item
_HEADING_PADDING = 4


class HeadedItems(QStyledItemDelegate):
    """Paints a heading above the first item of each group, so that every item in the list stays a real choice."""

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        """Leave room for the item's heading."""
        line_height = option.fontMetrics.height() + _HEADING_PADDING
        return QSize(super().sizeHint(option, index).width(), line_height + _heading_height(option, index))

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        """Paint the item, and above it a line and the heading if it has one."""
        heading_height = _heading_height(option, index)
        item = QStyleOptionViewItem(option)
        item.rect = option.rect.adjusted(0, heading_height, 0, 0)
        super().paint(painter, item, index)
        if heading_height:
            box = option.rect.adjusted(_HEADING_PADDING, _HEADING_PADDING, -_HEADING_PADDING, -item.rect.height())
            painter.save()
            painter.setPen(option.palette.color(QPalette.ColorRole.Mid))
            painter.drawLine(box.topLeft(), box.topRight())
            painter.setPen(option.palette.color(QPalette.ColorRole.PlaceholderText))
            painter.drawText(box, Qt.AlignmentFlag.AlignBottom, index.data(HEADING))
            painter.restore()


def _heading_height(option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> int:
    """Return the height in pixels of an item's heading, or 0 if it has none."""
    return option.fontMetrics.height() + 3 * _HEADING_PADDING if index.data(HEADING) else 0
