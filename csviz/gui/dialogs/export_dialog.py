"""Choosing views, size and style for a figure, with a live preview, and saving or copying it."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QPalette, QResizeEvent
from PySide6.QtWidgets import QApplication, QDialog, QSizePolicy, QWidget

from csviz.common.errors import InputError
from csviz.figures.figure import Figure
from csviz.figures.palette import Style
from csviz.figures.print.animation import (
    ANIMATIONS,
    DEFAULT_FRAMES,
    animation_files,
    check_animation,
    describe_files,
    save_animation,
)
from csviz.figures.print.files import DPI, FONT_SIZES, INCHES, FigureOptions, render, save_figures
from csviz.figures.print.panels import Panels, ScenePanels
from csviz.figures.scene import Scene
from csviz.gui.dialogs import questions
from csviz.gui.state.preferences import settings
from csviz.gui.state.session import Notice
from csviz.gui.widgets.controls import Choice, Number, boxed, button, column, form, grey_out, label, row, scrolled, tick
from csviz.gui.widgets.notices import NoticeBar
from csviz.gui.work.worker import Worker, error_message
from csviz.storage.outputs import (
    ANIMATION,
    FIGURE,
    Output,
    ProtectedFile,
    check_outputs,
)

FIGURE_FILTERS = {"PNG picture": ".png", "SVG drawing": ".svg", "PDF document": ".pdf"}

_ANIMATION_FILTERS = {"GIF animation": ".gif", "Numbered PNG frames": ".png"}
_PER_INCH = {"in": 1.0, "cm": 2.54}
_STYLES = {Style(): "Light", Style(dark=True): "Dark", Style(greyscale=True): "Greyscale"}
_PAUSE = 120  # milliseconds without a change before the preview is drawn again


class ExportDialog(QDialog):
    saved = Signal(str)

    def __init__(
        self,
        panels: Panels,
        views: Sequence[str],
        parent: QWidget | None = None,
        *,
        protected: Sequence[ProtectedFile] = (),
    ) -> None:
        """`protected` are input files, which are never overwritten."""
        super().__init__(parent)
        self.setWindowTitle("Export figure")
        self._panels, self._protected = panels, protected
        self.views = [name for name in dict.fromkeys(views) if name in panels.titles]
        self._inches: dict[str, float] = {}  # the sides that a person has set
        self._previews, self._outputs = Worker("preview", self), Worker("figure", self)
        self._soon = QTimer(self, singleShot=True, interval=_PAUSE)
        self._soon.timeout.connect(self._draw_preview)

        self.ticks = {name: tick(title, name, partial(self._choose, name)) for name, title in panels.titles.items()}
        for name in self.views:
            self.ticks[name].setChecked(True)
        self.unit = Choice("Unit", {"in": "Inches", "cm": "Centimetres"}, letters=9)
        self.sides = {side: Number(side.capitalize(), *INCHES, 0.5, decimals=2) for side in ("width", "height")}
        self.columns = Choice("Panels across", {None: "Automatic", **{count: str(count) for count in range(1, 7)}})
        self.dpi = Number("Resolution", *DPI, 50, " dpi")
        self.font_size = Number("Font size", *FONT_SIZES, 0.5, " pt", decimals=1)
        self.style_choice = Choice("Style", _STYLES, "Greyscale tells the classes apart by pattern, for print")
        result = (panels.scene.final or panels.scene.result) if isinstance(panels, ScenePanels) else None
        moving = {name: one.title for name, one in ANIMATIONS.items() if result and one.applies(result)}
        self.animation = Choice(
            "Animate", {None: "Nothing", **moving}, "Save a GIF, or numbered frames, of these panels"
        )
        self.dpi.show_value(300)
        self.font_size.show_value(FigureOptions().font_size)
        self._recall_page()
        for side, number in self.sides.items():
            number.chosen.connect(partial(self._resize, side))
        for control in (self.unit, self.columns, self.dpi, self.font_size, self.style_choice):
            control.chosen.connect(self._changed)

        self.preview, self.problem, self.status = _Preview(), NoticeBar(closable=False), label(role="muted", wrap=True)
        self.copy_button = button("Copy", "Copy the picture to the clipboard", self._copy)
        self.save_button = button("Save…", "Save as PNG, SVG or PDF", self._save)
        self.save_button.setProperty("role", "primary")
        self.preview.resized.connect(self._soon.start)
        for worker in (self._previews, self._outputs):
            worker.changed.connect(partial(self._follow, worker))
        self._lay_out()
        self._changed()

    @property
    def busy(self) -> bool:
        return self._soon.isActive() or self._previews.busy or self._outputs.busy

    @property
    def options(self) -> FigureOptions:
        width, height = self._inches.get("width"), self._inches.get("height")
        return FigureOptions(width, height, self.dpi.value(), self.font_size.value(), self.columns.value)

    def done(self, result: int) -> None:
        self._remember_page()
        self._soon.stop()
        self._previews.close()
        self._outputs.close()
        super().done(result)

    def _remember_page(self) -> None:
        page = {"inches": self._inches, "unit": self.unit.value, "look": self.style_choice.currentIndex()}
        page |= {"dpi": self.dpi.value(), "font_size": self.font_size.value()}
        settings().setValue("page", json.dumps(page))

    def _recall_page(self) -> None:
        with suppress(ValueError, LookupError, TypeError):  # none yet, or the settings were edited
            page = json.loads(str(settings().value("page")))
            self._inches = {side: float(page["inches"][side]) for side in self.sides if side in page["inches"]}
            self.unit.show_value(page["unit"])
            self.style_choice.show_value(list(_STYLES)[page["look"]])
            self.dpi.show_value(page["dpi"])
            self.font_size.show_value(page["font_size"])

    def _lay_out(self) -> None:
        fields: dict[str, QWidget] = {"Panels across": self.columns, "Unit": self.unit}
        fields |= {side.capitalize(): number for side, number in self.sides.items()}
        fields |= {"Resolution": self.dpi, "Font size": self.font_size, "Style": self.style_choice}
        fields |= {"Animate": self.animation} if self.animation.count() > 1 else {}
        panels = scrolled(column(*self.ticks.values(), None, spacing=4))
        hint = label("They appear in the order ticked.", "muted")
        controls = boxed(column(label("Panels", "heading"), hint, panels, label("Page", "heading"), form(fields)))
        controls.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)
        buttons = [button("Close", "Close this dialog", self.reject), self.copy_button, self.save_button]
        for one in buttons:
            one.setAutoDefault(False)  # Enter confirms a typed number
        foot = row(self.status, *buttons)
        foot.setStretch(0, 1)
        layout = column(row(controls, column(self.problem, self.preview), spacing=14), foot, spacing=10)
        layout.setContentsMargins(14, 12, 14, 12)
        self.setLayout(layout)
        self.resize(1000, 620)

    def _choose(self, name: str, is_wanted: bool) -> None:
        self.views = [other for other in self.views if other != name] + [name] * is_wanted
        self._changed()

    def _resize(self, side: str, value: float) -> None:
        self._inches[side] = min(max(value / _PER_INCH[self.unit.value], INCHES[0]), INCHES[1])
        self._changed()

    def _changed(self) -> None:
        """A side that has not been set follows the panels."""
        size = replace(self.options, dpi=DPI[0]).size(len(self.views))
        factor = _PER_INCH[self.unit.value]
        for number, inches in zip(self.sides.values(), size, strict=True):
            number.setSuffix(f" {self.unit.value}")
            number.show_value(inches * factor, (INCHES[0] * factor, INCHES[1] * factor))
        self._previews.cancel()
        self.preview.show_stale()
        self._soon.start()

    def _draw_preview(self) -> None:
        style, views, options = self.style_choice.value, list(self.views), self.options
        try:
            width, height = options.size(len(views))
        except InputError as error:
            self._refuse(error)
            return
        room = self.preview.size() * self.devicePixelRatioF()
        small = replace(options, dpi=min(max(min(room.width() / width, room.height() / height), DPI[0]), options.dpi))

        def work() -> bytes:
            return render(self._panels.draw(views, small, style), small, style)

        def show(png: bytes) -> None:
            self.problem.show_notice(None)
            self.preview.show_picture(QImage.fromData(png))
            self.status.setText(f"As a PNG: {int(width * options.dpi):,} × {int(height * options.dpi):,} pixels")
            self._enable()

        self.status.setText("Drawing…")
        self._previews.submit(work, show, self._refuse)

    def _save(self) -> None:
        if self.animation.value and isinstance(self._panels, ScenePanels):
            self._save_animation(replace(self._panels.scene, style=self.style_choice.value))
            return
        path = questions.ask_save_path(self, "Save figure", "figure.png", FIGURE_FILTERS)
        if not path:
            return

        def write(panels: list[Figure], options: FigureOptions, style: Style) -> None:
            check_outputs([Output(path, FIGURE)], self._protected)
            save_figures(panels, path, options, style)

        def finish(_: None) -> None:
            self.saved.emit(path)
            self.status.setText(f"Saved {Path(path).name}.")  # it stays open, for the same figure in another format

        self._put_out("Saving…", write, finish)

    def _save_animation(self, scene: Scene) -> None:
        path = questions.ask_save_path(self, "Save animation", "animation.gif", _ANIMATION_FILTERS)
        if not path:
            return

        def finish(written: list[Path]) -> None:
            self.saved.emit(str(written[-1]))
            self.status.setText(f"Saved {describe_files([one.name for one in written])}.")

        asked = self.animation.value, list(self.views), path, self.options

        def write() -> list[Path]:
            check_animation(path, DEFAULT_FRAMES)
            check_outputs([Output(file, ANIMATION) for file in animation_files(path, DEFAULT_FRAMES)], self._protected)
            return save_animation(scene, *asked)

        self.problem.show_notice(None)
        self._outputs.submit(write, finish, self._report)

    def _copy(self) -> None:
        def finish(png: bytes) -> None:
            QApplication.clipboard().setImage(QImage.fromData(png))
            self.status.setText("Copied to the clipboard.")

        self._put_out("Copying…", render, finish)

    def _put_out(
        self, doing: str, make: Callable[[list[Figure], FigureOptions, Style], Any], then: Callable[[Any], None]
    ) -> None:
        style, views, options = self.style_choice.value, list(self.views), self.options

        def work() -> Any:
            return make(self._panels.draw(views, options, style), options, style)

        self.problem.show_notice(None)
        self.status.setText(doing)
        self._outputs.submit(work, then, self._report)

    def _refuse(self, error: Exception) -> None:
        self.preview.show_picture(QImage())
        self._enable()
        self._report(error)

    def _report(self, error: Exception) -> None:
        self.status.clear()
        self.problem.show_notice(Notice(error_message(error), is_problem=True))

    def _follow(self, worker: Worker) -> None:
        if worker.busy and worker.progress[0]:
            self.status.setText(f"{worker.progress[0]}…")
        self._enable()

    def _enable(self) -> None:
        has_picture = self._previews.busy or not self.preview.picture.isNull()
        why = (
            "Wait for the last export to finish." if self._outputs.busy else "There is no figure yet: see the preview."
        )
        for one in (self.copy_button, self.save_button):
            grey_out(one, "" if has_picture and not self._outputs.busy else why)


class _Preview(QWidget):
    """The page, as large as it fits."""

    resized = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.picture, self._is_stale = QImage(), False
        self.setAccessibleName("Preview of the figure")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(QSize(320, 240))

    def show_picture(self, picture: QImage) -> None:
        self.picture, self._is_stale = picture, False
        self.update()

    def show_stale(self) -> None:
        self._is_stale = True
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if not self.picture.isNull() and event.size().width() != event.oldSize().width():
            self.resized.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.picture.isNull():
            return
        size = self.picture.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
        page = QRectF(
            (self.width() - size.width()) // 2, (self.height() - size.height()) // 2, size.width(), size.height()
        )
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.setOpacity(0.45 if self._is_stale else 1)
            painter.drawImage(page, self.picture)
            painter.setPen(self.palette().color(QPalette.ColorRole.Mid))
            painter.drawRect(page.adjusted(0, 0, -1, -1))
