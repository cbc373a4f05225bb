"""Formats keyboard shortcuts."""

from PySide6.QtGui import QKeySequence


def key_name(keys: QKeySequence | str) -> str:
    """Format a shortcut as this platform writes it. On macOS, "Ctrl+R" becomes ⌘R."""
    return QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)
