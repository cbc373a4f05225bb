"""A heading in a list of choices. It is painted above an item, so that every item stays a real choice."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QPainter, QPalette
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

HEADING = Qt.ItemDataRole.UserRole + 1  # of the first item under it
_PADDING = 4


class HeadedItems(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        line = option.fontMetrics.height() + _PADDING
        return QSize(super().sizeHint(option, index).width(), line + _heading_height(option, index))

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        item, height = QStyleOptionViewItem(option), _heading_height(option, index)
        item.rect = option.rect.adjusted(0, height, 0, 0)
        super().paint(painter, item, index)
        if height:
            box = option.rect.adjusted(_PADDING, _PADDING, -_PADDING, -item.rect.height())
            painter.save()
            painter.setPen(option.palette.color(QPalette.ColorRole.Mid))
            painter.drawLine(box.topLeft(), box.topRight())
            painter.setPen(option.palette.color(QPalette.ColorRole.PlaceholderText))
            painter.drawText(box, Qt.AlignmentFlag.AlignBottom, index.data(HEADING))
            painter.restore()


def _heading_height(option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> int:
    return option.fontMetrics.height() + 3 * _PADDING if index.data(HEADING) else 0
