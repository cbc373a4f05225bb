"""Pages shown beside the window: the manual, the shortcuts, the credits and long notes."""

import html
from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QAction, QImage, QTextDocument
from PySide6.QtWidgets import QDialog, QTextBrowser, QWidget

from csviz import __version__
from csviz.common.files import bundled
from csviz.gui.widgets.controls import button, column, row
from csviz.gui.widgets.keys import key_name

_WIDTH = 860
_OTHER_KEYS = {
    "In a table: select a cell": "Arrows",
    "In the costs: edit the cell": "Type a number, or F2",
    "In a plot: move the probe": "Arrows",
    "In a plot: pin the probe, or paint": "Enter",
    "In a plot: pan": "Shift+arrows, or drag",
    "In a plot: zoom": "+ and −, or the wheel",
    "While painting: pan": "Drag with the middle button",
}


class _Browser(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        if kind != QTextDocument.ResourceType.ImageResource.value:
            return super().loadResource(kind, name)
        # Qt draws an image at its own size, however narrow the page is.
        image = QImage(str(bundled("docs") / QUrl(name).path()))
        width = min(image.width(), round((_WIDTH - 70) * self.devicePixelRatioF()))
        if not image.isNull():
            image = image.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
            image.setDevicePixelRatio(max(1.0, width / (_WIDTH - 70)))
        return image


def _show(parent: QWidget, title: str, size: tuple[int, int]) -> QTextBrowser:
    dialog, browser = QDialog(parent), _Browser(openExternalLinks=True)
    dialog.setWindowTitle(title)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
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


def show_manual(parent: QWidget) -> None:
    browser = _show(parent, "csviz manual", (_WIDTH, 660))
    browser.setSource(QUrl.fromLocalFile(str(bundled("docs") / "tour.md")), QTextDocument.ResourceType.MarkdownResource)


def show_shortcuts(parent: QWidget, actions: Sequence[QAction]) -> None:
    keys = {
        action.text().replace("&", "").rstrip("…"): key_name(action.shortcut())
        for action in actions
        if action.shortcuts()
    }
    lines = (f"<tr><td>{html.escape(what)}<td><b>{html.escape(key)}</b>" for what, key in (keys | _OTHER_KEYS).items())
    _show(parent, "Keyboard shortcuts", (500, 640)).setHtml(f"<table cellpadding=3>{''.join(lines)}</table>")


def show_text(parent: QWidget, text: str) -> None:
    _show(parent, "Notes", (560, 380)).setPlainText(text.replace("\n", "\n\n"))


def show_about(parent: QWidget) -> None:
    _show(parent, "About csviz", (520, 340)).setMarkdown(
        f"## csviz {__version__}\n\nSee and control what a classifier's mistakes cost. It implements:\n\n"
        "- K. Asif, W. Xing, S. Behpour and B. D. Ziebart, *Adversarial Cost-Sensitive Classification*, 2015\n"
        "- D. S. Mansjur, Q. Fu and B. H. Juang, *Utilizing Non-Uniform Cost Learning for Active Control of "
        "Inter-class Confusion*, 2008\n\nMIT licence. Built on Qt, NumPy, SciPy and scikit-learn."
    )
