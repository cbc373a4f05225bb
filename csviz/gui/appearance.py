"""The person's choice of theme and projector mode."""

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QApplication

from csviz.figures.view import Style
from csviz.gui.preferences import settings
from csviz.gui.session import Session
from csviz.gui.theme import PROJECTOR_SCALE, apply_theme, system_is_dark


class Appearance(QObject):
    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self._session = session
        self.theme = str(settings().value("theme", "system"))
        self.projector = False
        QApplication.styleHints().colorSchemeChanged.connect(self.apply)

    def use_theme(self, theme: str) -> None:
        self.theme = theme
        settings().setValue("theme", theme)
        self.apply()

    def toggle_projector(self) -> None:
        self.projector = not self.projector
        self.apply()

    def apply(self, *ignored: object) -> None:
        dark = {"light": False, "dark": True}.get(self.theme, system_is_dark())
        style = Style(dark=dark, scale=PROJECTOR_SCALE if self.projector else 1.0)
        apply_theme(style)
        self._session.restyle(style)
