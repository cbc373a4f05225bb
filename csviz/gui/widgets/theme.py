"""The window's colours, fonts and icons, in light and dark and for a projector.

The person's choice of theme and projector mode.
"""

from functools import cache
from string import Template

from PySide6.QtCore import QByteArray, QObject, QRect, QRectF, QSize, Qt, QTimer
from PySide6.QtGui import QColor, QFont, QIcon, QIconEngine, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication, QWidget
from shiboken6 import isValid

from csviz.common.cache import LRUCache
from csviz.common.files import bundled
from csviz.figures.palette import Style
from csviz.gui.state.preferences import settings
from csviz.gui.state.session import Session

_COLOURS = {  # light, dark
    "window": ("#f4f5f8", "#24272f"),
    "paper": ("#ffffff", "#1b1d23"),
    "field": ("#ffffff", "#2f333d"),
    "text": ("#1d2230", "#e6e8ee"),
    "muted": ("#5d6575", "#a3aab9"),
    "faint": ("#9aa1af", "#6c7384"),
    "edge": ("#cdd1da", "#454a58"),
    "line": ("#e2e4ea", "#343843"),
    "accent": ("#5552c9", "#7572e6"),
    "tint": ("#e9e9fb", "#34345a"),
    "problem": ("#b3261e", "#ff9d94"),
    "alert": ("#fdeae7", "#4f2c2c"),
}
_ROLES = {
    "window": ("Window", "AlternateBase"),
    "paper": ("Base", "ToolTipBase"),
    "field": ("Button",),
    "text": ("WindowText", "Text", "ButtonText", "ToolTipText"),
    "muted": ("PlaceholderText",),
    "edge": ("Mid",),
    "accent": ("Highlight", "Accent", "Link"),
}
_CLONES: list[QIconEngine] = []


def system_is_dark() -> bool:
    return QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark


def colour(name: str, style: Style) -> QColor:
    return QColor(_COLOURS[name][style.dark])


def apply_theme(style: Style) -> None:
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    font = QFont(_system_font())
    size = font.pointSizeF() * style.scale
    font.setPointSizeF(size)
    values = {name: pair[style.dark] for name, pair in _COLOURS.items()}
    sheet = Template((bundled("resources") / "style.qss").read_text("utf-8")).safe_substitute(
        values,
        icons=(bundled("resources") / "icons").as_posix(),
        normal=f"{size:.2f}",
        small=f"{size * 0.92:.1f}",
        heading=f"{size * 1.2:.1f}",
        figure=f"{size * 2.7:.1f}",
    )
    if sheet == app.styleSheet():
        return
    palette = QPalette(colour("field", style), colour("window", style))
    for name, roles in _ROLES.items():
        for role in roles:
            palette.setColor(QPalette.ColorRole[role], colour(name, style))
    palette.setColor(QPalette.ColorRole.HighlightedText, QColor("white"))
    for role in _ROLES["text"]:
        palette.setColor(QPalette.ColorGroup.Disabled, QPalette.ColorRole[role], colour("faint", style))
    app.setStyleSheet("")  # widgets under a style sheet ignore a new palette and font
    app.setStyle("Fusion")
    app.setPalette(palette)
    app.setFont(font)
    app.setStyleSheet(sheet)


@cache
def _system_font() -> QFont:
    font = QApplication.font()
    if font.pointSizeF() <= 0:
        font.setPointSizeF(font.pixelSize() * 0.75)
    return font


def app_icon() -> QIcon:
    return QIcon(str(bundled("resources") / "icons" / "app.svg"))


@cache
def icon(name: str) -> QIcon:
    return QIcon(_InkIcon((bundled("resources") / "icons" / f"{name}.svg").read_text("utf-8")))


class _InkIcon(QIconEngine):
    """An SVG drawn at any size in the text colour of the moment, so that it follows the theme."""

    def __init__(self, svg: str) -> None:
        super().__init__()
        self._svg = svg
        self._pixmaps: LRUCache[QPixmap] = LRUCache(maxsize=16)

    def clone(self) -> QIconEngine:
        # Qt takes the copy, but PySide6 does not know that, and would free it with its last Python reference.
        _CLONES[:] = [*filter(isValid, _CLONES), _InkIcon(self._svg)]
        return _CLONES[-1]

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        group = QPalette.ColorGroup.Disabled if mode == QIcon.Mode.Disabled else QPalette.ColorGroup.Active
        ink = QApplication.palette().color(group, QPalette.ColorRole.Text).name()
        size = size.expandedTo(QSize(1, 1))
        key = (size.width(), size.height(), ink)
        return QPixmap(self._pixmaps.get(key, lambda: self._render(size, ink)))

    def _render(self, size: QSize, ink: str) -> QPixmap:
        """Draw the SVG at this size in the colour `ink`."""
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            renderer = QSvgRenderer(QByteArray(self._svg.replace("currentColor", ink).encode()))
            renderer.render(painter, QRectF(pixmap.rect()))
        return pixmap

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        painter.drawPixmap(rect, self.pixmap(rect.size() * painter.device().devicePixelRatioF(), mode, state))


_PROJECTOR_SCALES = {960: 1.5, 820: 1.3, 0: 1.15}  # from a window of so many pixels high


class Appearance(QObject):
    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._window = session, window
        self.theme = str(settings().value("theme", "system"))
        self.projector = False
        QApplication.styleHints().colorSchemeChanged.connect(self.apply)

    @property
    def _projector_scale(self) -> float:
        """In a low or narrow window, larger text would crowd the plots out."""
        room = min(self._window.height(), 0.6 * self._window.width())
        return next(scale for least, scale in _PROJECTOR_SCALES.items() if room >= least)

    def follow_size(self) -> None:
        if self.projector and self._projector_scale != self._session.style.scale:
            QTimer.singleShot(0, self, self.apply)

    def use_theme(self, theme: str) -> None:
        self.theme = theme
        settings().setValue("theme", theme)
        self.apply()

    def toggle_projector(self) -> None:
        self.projector = not self.projector
        self.apply()

    def apply(self, *ignored: object) -> None:
        dark = {"light": False, "dark": True}.get(self.theme, system_is_dark())
        style = Style(dark=dark, scale=self._projector_scale if self.projector else 1.0)
        apply_theme(style)
        self._session.restyle(style)
