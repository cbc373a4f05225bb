"""The parts of a panel that are out of sight until they are asked for, and those that projector mode hides."""

from collections.abc import Callable

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QBoxLayout, QFrame, QLabel, QLayout, QMenu, QWidget

from csviz.gui.state.session import Session
from csviz.gui.widgets.controls import column, follow_in_tab_order, label, menu_button, row, tool


class Section(QFrame):
    """A card of settings that a menu entry opens. Its body is built when it first opens, to keep the start quick.

    `action` is the checkable menu entry. It is checked while the card is open.
    """

    def __init__(self, title: str, build: Callable[[], QWidget]) -> None:
        super().__init__()
        self.body: QWidget | None = None
        self._build = build
        self.action = QAction(title, self, checkable=True)
        self.action.toggled.connect(self._set_open)
        self.close_button = tool("close", f"Close “{title}”", lambda: self.action.setChecked(False))
        self.close_button.setProperty("role", "corner")
        self._column = column(row(label(title, "title"), None, self.close_button), spacing=4)
        self._column.setContentsMargins(6, 5, 6, 7)
        self.setLayout(self._column)
        self.setProperty("role", "card")
        self.hide()

    def set_available(self, is_available: bool) -> None:
        """Offer the section in its menu, or close it and take it out."""
        if not is_available:
            self.action.setChecked(False)
        self.action.setVisible(is_available)

    def _set_open(self, is_open: bool) -> None:
        """Show or hide the card, building its body if this is the first time."""
        if self.body is None:
            self.body = self._build()
            self._column.addWidget(self.body)
            follow_in_tab_order(self.close_button, self.body)
        self.setVisible(is_open)


def hidden_in_projector(session: Session, part: QWidget | QLayout) -> QWidget:
    """Wrap settings or an export button in a widget that is hidden in projector mode."""
    return _ProjectorHidden(session, part)


class _ProjectorHidden(QWidget):
    """Hides its contents in projector mode, without disturbing whatever else shows and hides them."""

    def __init__(self, session: Session, part: QWidget | QLayout) -> None:
        super().__init__()
        self._session = session
        self.setLayout(part if isinstance(part, QLayout) else column(part))
        session.style_changed.connect(self._follow_mode)
        if session.is_projecting:
            self.hide()

    def _follow_mode(self) -> None:
        """Hide or show the contents, as the mode asks."""
        self.setHidden(self._session.is_projecting)


def panel_heading(session: Session, title: str | QLabel, tip: str, menu: QMenu, *settings: QWidget) -> QBoxLayout:
    """Lay out a panel's heading, with the Options button that drops `menu` down, after any `settings`.

    A heading whose text changes is given as its label.
    """
    heading = label(title, "heading") if isinstance(title, str) else title
    options = menu_button("Options", tip, menu)
    options.setAccessibleName(f"{heading.text()} options")
    return row(heading, None, hidden_in_projector(session, row(*settings, options, spacing=2)))
