"""The window's colours, fonts and icons, and the user's choice of a light or dark theme and of projector mode."""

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

_COLOURS = {  # (light, dark), by the names that style.qss uses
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
_PALETTE_ROLES = {  # the roles of Qt's palette that each colour fills
    "window": ("Window", "AlternateBase"),
    "paper": ("Base", "ToolTipBase"),
    "field": ("Button",),
    "text": ("WindowText", "Text", "ButtonText", "ToolTipText"),
    "muted": ("PlaceholderText",),
    "edge": ("Mid",),
    "accent": ("Highlight", "Accent", "Link"),
}
_PROJECTOR_SCALES = {960: 1.75, 820: 1.5, 0: 1.3}  # the scale of the text, by the window's minimum height in pixels
_POINTS_PER_PIXEL = 0.75
_CLONES: list[QIconEngine] = []  # the icon engines that Qt owns, kept alive for it


class Appearance(QObject):
    """Holds the user's choice of theme and projector mode, and applies it to the widgets and the plots."""

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(window)
        self._session = session
        self._window = window
        self.theme = str(settings().value("theme", "system"))
        self.projector = False
        QApplication.styleHints().colorSchemeChanged.connect(self.apply)

    def use_theme(self, theme: str) -> None:
        """Switch to the "light", "dark" or "system" theme, and remember it for the next start."""
        self.theme = theme
        settings().setValue("theme", theme)
        self.apply()

    def toggle_projector(self) -> None:
        """Switch the larger text of projector mode on or off."""
        self.projector = not self.projector
        self.apply()

    def follow_size(self) -> None:
        """Rescale the text in projector mode, if the window's new size calls for it."""
        if self.projector and self._projector_scale() != self._session.style.scale:
            QTimer.singleShot(0, self, self.apply)

    def apply(self, *ignored: object) -> None:
        """Restyle the application and the plots according to the present choices."""
        scale = self._projector_scale() if self.projector else 1.0
        style = Style(dark=self._is_dark(), scale=scale)
        apply_theme(style)
        self._session.restyle(style)

    def _is_dark(self) -> bool:
        """Return whether the chosen theme, or failing that the system's, is dark."""
        if self.theme in ("light", "dark"):
            return self.theme == "dark"
        return QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark

    def _projector_scale(self) -> float:
        """Return how much to enlarge the text. In a low or narrow window, large text would crowd the plots out."""
        usable_height = min(self._window.height(), 0.6 * self._window.width())
        return next(scale for min_height, scale in _PROJECTOR_SCALES.items() if usable_height >= min_height)


def colour(name: str, style: Style) -> QColor:
    """Return the theme's colour of this name, in its light or dark variant."""
    return QColor(_COLOURS[name][style.dark])


def apply_theme(style: Style) -> None:
    """Set the whole application's palette, font and style sheet, unless they are already those of `style`."""
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    font = QFont(_system_font())
    font_size = font.pointSizeF() * style.scale
    font.setPointSizeF(font_size)
    style_sheet = _style_sheet(style, font_size)
    if style_sheet == app.styleSheet():
        return
    palette = _palette(style)
    app.setStyleSheet("")  # widgets under a style sheet ignore a new palette and font
    app.setStyle("Fusion")
    app.setPalette(palette)
    app.setFont(font)
    app.setStyleSheet(style_sheet)


def _style_sheet(style: Style, font_size: float) -> str:
    """Fill the style sheet's template with the theme's colours and font sizes."""
    template = Template((bundled("resources") / "style.qss").read_text("utf-8"))
    colours = {name: variants[style.dark] for name, variants in _COLOURS.items()}
    return template.safe_substitute(
        colours,
        icons=(bundled("resources") / "icons").as_posix(),
        normal=f"{font_size:.2f}",
        small=f"{font_size * 0.92:.1f}",
        heading=f"{font_size * 1.2:.1f}",
        figure=f"{font_size * 2.7:.1f}",
        long_figure=f"{font_size * 1.9:.1f}",
    )


def _palette(style: Style) -> QPalette:
    """Build Qt's palette from the theme's colours."""
    palette = QPalette(colour("field", style), colour("window", style))
    for name, roles in _PALETTE_ROLES.items():
        for role in roles:
            palette.setColor(QPalette.ColorRole[role], colour(name, style))
    palette.setColor(QPalette.ColorRole.HighlightedText, QColor("white"))
    for role in _PALETTE_ROLES["text"]:
        palette.setColor(QPalette.ColorGroup.Disabled, QPalette.ColorRole[role], colour("faint", style))
    return palette


@cache
def _system_font() -> QFont:
    """Return the font that the application had before any theme, with its size in points."""
    font = QApplication.font()
    if font.pointSizeF() <= 0:
        font.setPointSizeF(font.pixelSize() * _POINTS_PER_PIXEL)
    return font


def app_icon() -> QIcon:
    """Return the application's own icon."""
    return QIcon(str(bundled("resources") / "icons" / "app.svg"))


@cache
def icon(name: str) -> QIcon:
    """Return the bundled icon of this name, which follows the theme's text colour."""
    svg = (bundled("resources") / "icons" / f"{name}.svg").read_text("utf-8")
    return QIcon(_ThemedIconEngine(svg))


class _ThemedIconEngine(QIconEngine):
    """Draws an SVG at any size in the present text colour, so that the icon follows the theme."""

    def __init__(self, svg: str) -> None:
        super().__init__()
        self._svg = svg
        self._pixmaps: LRUCache[QPixmap] = LRUCache(maxsize=16)

    def clone(self) -> QIconEngine:
        """Return a copy for Qt to own."""
        # PySide6 does not know that Qt owns the copy, and would free it with its last Python reference.
        copy = _ThemedIconEngine(self._svg)
        _CLONES[:] = [engine for engine in _CLONES if isValid(engine)]
        _CLONES.append(copy)
        return copy

    def pixmap(self, size: QSize, mode: QIcon.Mode, state: QIcon.State) -> QPixmap:
        """Return the icon at this size, from the cache if it has been drawn before."""
        group = QPalette.ColorGroup.Disabled if mode == QIcon.Mode.Disabled else QPalette.ColorGroup.Active
        text_colour = QApplication.palette().color(group, QPalette.ColorRole.Text).name()
        size = size.expandedTo(QSize(1, 1))
        key = (size.width(), size.height(), text_colour)
        return QPixmap(self._pixmaps.get(key, lambda: self._render(size, text_colour)))

    def paint(self, painter: QPainter, rect: QRect, mode: QIcon.Mode, state: QIcon.State) -> None:
        """Paint the icon at the device's resolution."""
        size = rect.size() * painter.device().devicePixelRatioF()
        painter.drawPixmap(rect, self.pixmap(size, mode, state))

    def _render(self, size: QSize, text_colour: str) -> QPixmap:
        """Draw the SVG at this size and in this colour."""
        pixmap = QPixmap(size)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            renderer = QSvgRenderer(QByteArray(self._svg.replace("currentColor", text_colour).encode()))
            renderer.render(painter, QRectF(pixmap.rect()))
        return pixmap
