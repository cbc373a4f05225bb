"""The person's choice of theme and projector mode."""

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QApplication, QWidget

from csviz.figures.palette import Style
from csviz.gui.state.preferences import settings
from csviz.gui.state.session import Session
from csviz.gui.widgets.theme import apply_theme, system_is_dark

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
