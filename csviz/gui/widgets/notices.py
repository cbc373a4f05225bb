"""Text shown to the user without blocking the window.

Short messages appear in a `NoticeBar` above the plots. Longer text opens as a page beside the window: long notes, the
manual, the keyboard shortcuts and the credits.
"""

import html
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QAction, QImage, QTextDocument
from PySide6.QtWidgets import QDialog, QFrame, QTextBrowser, QWidget

from csviz import __version__
from csviz.common.files import bundled
from csviz.common.text import shortened
from csviz.gui.state.session import Notice
from csviz.gui.widgets.controls import (
    button,
    clear_layout,
    column,
    key_name,
    label,
    restyle,
    row,
    tool,
)

_MAX_NOTICE_LENGTH = 380  # characters; more would squeeze the plots
_MANUAL_WIDTH = 860
_MAX_IMAGE_WIDTH = _MANUAL_WIDTH - 70  # leaves room for the margins and the scroll bar
_KEYS_OUTSIDE_MENUS = {
    "In a table: select a cell": "Arrows",
    "In the costs: edit the cell": "Type a number, or F2",
    "In a plot: move the probe": "Arrows",
    "In a plot: pin the probe, or paint": "Enter",
    "In a plot: pan": "Shift+arrows, or drag",
    "In a plot: zoom": "+ and −, or the wheel",
    "While painting: pan": "Drag with the middle button",
}


class NoticeBar(QFrame):
    """A bar that shows one notice, with a button for each action that the notice offers."""

    def __init__(self, closable: bool = True) -> None:
        super().__init__()
        self.notice: Notice | None = None
        self._closable = closable
        self._text = label(wrap=True)
        self._text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._buttons = row()

        layout = row(self._text, self._buttons)
        if closable:
            layout.addWidget(tool("close", "Dismiss", lambda: self.show_notice(None)))
        layout.setStretch(0, 1)
        layout.setContentsMargins(10, 5, 5, 5)
        self.setLayout(layout)
        self.hide()

    def show_notice(self, notice: Notice | None) -> None:
        """Show `notice` in place of the present one, or hide the bar if it is None."""
        if notice == self.notice:
            return
        self.notice = notice
        clear_layout(self._buttons)
        if notice:
            self._fill(notice)
        self.setVisible(notice is not None)

    def _fill(self, notice: Notice) -> None:
        """Set the bar's text, colour and buttons."""
        self._text.setText(shortened(notice.text, _MAX_NOTICE_LENGTH))
        if len(notice.text) > _MAX_NOTICE_LENGTH:
            self._buttons.addWidget(button("Read all", "", partial(_show_notes, self.window(), notice.text)))
        restyle(self, "role", "alert" if notice.is_problem else "notice")
        for title, action in notice.offers.items():
            self._buttons.addWidget(button(title, "", partial(self._run_action, action)))

    def _run_action(self, action: Callable[[], object]) -> None:
        """Dismiss the notice if the bar is closable, and run the action that the user clicked."""
        if self._closable:
            self.show_notice(None)
        action()


def show_manual(parent: QWidget) -> None:
    """Open the manual at the tour."""
    browser = _open_page(parent, "csviz manual", size=(_MANUAL_WIDTH, 660))
    tour = QUrl.fromLocalFile(str(bundled("docs") / "tour.md"))
    browser.setSource(tour, QTextDocument.ResourceType.MarkdownResource)


def show_shortcuts(parent: QWidget, actions: Sequence[QAction], exports: Sequence[QAction]) -> None:
    """Open a table of the actions' shortcuts, followed by the keys that work in tables and plots.

    The titles of the `exports` are only nouns, so they get their verb here.
    """
    shortcuts = {}
    for action in actions:
        if action.shortcuts():
            title = f"Export {plain_title(action).lower()}" if action in exports else plain_title(action)
            shortcuts[title] = key_name(action.shortcut())
    shortcuts |= _KEYS_OUTSIDE_MENUS
    rows = [f"<tr><td>{html.escape(title)}<td><b>{html.escape(keys)}</b>" for title, keys in shortcuts.items()]
    browser = _open_page(parent, "Keyboard shortcuts", size=(500, 640))
    browser.setHtml(f"<table cellpadding=3>{''.join(rows)}</table>")


def plain_title(action: QAction) -> str:
    """Return an action's title without its mnemonic and its ellipsis."""
    return action.text().replace("&", "").rstrip("…")


def show_about(parent: QWidget) -> None:
    """Open the page with the version and the credits."""
    browser = _open_page(parent, "About csviz", size=(520, 340))
    browser.setMarkdown(
        f"## csviz {__version__}\n\nSee and control what a classifier's mistakes cost. It implements:\n\n"
        "- K. Asif, W. Xing, S. Behpour and B. D. Ziebart, *Adversarial Cost-Sensitive Classification*, 2015\n"
        "- D. S. Mansjur, Q. Fu and B. H. Juang, *Utilizing Non-Uniform Cost Learning for Active Control of "
        "Inter-class Confusion*, 2008\n\nMIT licence. Built on Qt, NumPy, SciPy and scikit-learn."
    )


def _show_notes(parent: QWidget, text: str) -> None:
    """Open a page with the whole text of a long notice, each line as a paragraph."""
    browser = _open_page(parent, "Notes", size=(560, 380))
    browser.setPlainText(text.replace("\n", "\n\n"))


def _open_page(parent: QWidget, title: str, size: tuple[int, int]) -> QTextBrowser:
    """Open an empty page beside the window, and return its browser for the caller to fill."""
    dialog = QDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    browser = _Browser(openExternalLinks=True)
    browser.document().setDocumentMargin(14)
    back = button("Back", "The page before", browser.backward)
    back.hide()
    browser.backwardAvailable.connect(back.setVisible)

    layout = column(browser, row(back, None, button("Close", "", dialog.close)))
    layout.setContentsMargins(8, 8, 8, 8)
    dialog.setLayout(layout)
    dialog.resize(*size)
    dialog.show()
    return browser


class _Browser(QTextBrowser):
    """A text browser that shrinks the manual's images to fit. Qt would draw them at their own size."""

    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        """Load images from the manual's folder, no wider than the page."""
        if kind != QTextDocument.ResourceType.ImageResource.value:
            return super().loadResource(kind, name)
        image = QImage(str(bundled("docs") / QUrl(name).path()))
        width = min(image.width(), round(_MAX_IMAGE_WIDTH * self.devicePixelRatioF()))
        if not image.isNull():
            image = image.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
            image.setDevicePixelRatio(max(1.0, width / _MAX_IMAGE_WIDTH))
        return image
