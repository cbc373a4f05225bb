"""Messages that appear in place, above the plots, and never block."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from csviz.common.text import shortened
from csviz.gui.state.session import Notice
from csviz.gui.widgets.controls import button, column, empty, label, restyle, row, say, tool
from csviz.gui.widgets.pages import show_text

_LONGEST = 380  # letters; more would squeeze the plots


class NoticeBar(QFrame):
    def __init__(self, closable: bool = True) -> None:
        super().__init__()
        self.notice: Notice | None = None
        self._title, self._text = label(role="heading", wrap=True), label(wrap=True)
        self._text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._offers = row()
        self._closable = closable
        layout = row(column(self._title, self._text, spacing=1), self._offers)
        if closable:
            layout.addWidget(tool("close", "Dismiss", lambda: self.show_notice(None)))
        layout.setStretch(0, 1)
        layout.setContentsMargins(10, 5, 5, 5)
        self.setLayout(layout)
        self.hide()

    def show_notice(self, notice: Notice | None) -> None:
        if notice == self.notice:
            return
        self.notice = notice
        empty(self._offers)
        if notice:
            say(self._title, notice.title)
            self._text.setText(shortened(notice.text, _LONGEST) + (notice.next_step and f"\n▸ {notice.next_step}"))
            if len(notice.text) > _LONGEST:
                self._offers.addWidget(button("Read all", "", partial(show_text, self.window(), notice.text)))
            restyle(self, "role", "alert" if notice.is_problem else "notice")
            for title, act in notice.offers.items():
                self._offers.addWidget(button(title, "", partial(self._take, act)))
        self.setVisible(notice is not None)

    def _take(self, act: Callable[[], object]) -> None:
        if self._closable:
            self.show_notice(None)
        act()
