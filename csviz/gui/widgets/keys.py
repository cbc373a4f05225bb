"""Shortcuts as this platform writes them."""

from PySide6.QtGui import QKeySequence


def key_name(keys: QKeySequence | str) -> str:
    """On macOS, "Ctrl+R" is ⌘R."""
    return QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)
