"""The dialog that chooses a figure's views, size and style, with a live preview, and saves or copies the figure."""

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
from csviz.gui.widgets.controls import boxed, button, check_box, column, form, grey_out, label, row, scrolled
from csviz.gui.widgets.inputs import Choice, Number
from csviz.gui.widgets.notices import NoticeBar
from csviz.gui.work.worker import Worker, error_message
from csviz.storage.outputs import ANIMATION, FIGURE, Output, ProtectedFile, check_outputs

FIGURE_FILTERS = {"PNG picture": ".png", "SVG drawing": ".svg", "PDF document": ".pdf"}

_ANIMATION_FILTERS = {"GIF animation": ".gif", "Numbered PNG frames": ".png"}
_UNITS_PER_INCH = {"in": 1.0, "cm": 2.54}
_STYLES = {Style(): "Light", Style(dark=True): "Dark", Style(greyscale=True): "Greyscale"}
_MIN_INCHES, _MAX_INCHES = INCHES
_MIN_DPI, _MAX_DPI = DPI
_DEFAULT_DPI = 300
_MAX_COLUMNS = 6
_PREVIEW_DELAY_MS = 120  # the preview is drawn again after this long without a change
_STALE_OPACITY = 0.45


class ExportDialog(QDialog):
    """Exports some of `panels` as one figure.

    `views` names the panels that are ticked at first. The `protected` files are inputs, which are never overwritten.
    """

    saved = Signal(str)  # the path that was written

    def __init__(
        self,
        panels: Panels,
        views: Sequence[str],
        parent: QWidget | None = None,
        *,
        protected: Sequence[ProtectedFile] = (),
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Export figure")
        self._panels = panels
        self._protected = protected
        self.views = [name for name in dict.fromkeys(views) if name in panels.titles]
        self._inches: dict[str, float] = {}  # the width and the height, if the user has set them
        self._preview_worker = Worker("preview", self)
        self._export_worker = Worker("figure", self)
        self._preview_timer = QTimer(self, singleShot=True, interval=_PREVIEW_DELAY_MS)
        self._create_controls()
        self._restore_page_settings()
        self._create_preview_and_buttons()
        self._connect_signals()
        self._lay_out()
        self._on_settings_changed()

    @property
    def busy(self) -> bool:
        """Return whether a preview or an export is pending."""
        return self._preview_timer.isActive() or self._preview_worker.busy or self._export_worker.busy

    @property
    def options(self) -> FigureOptions:
        """Return the page that the controls describe."""
        return FigureOptions(
            width=self._inches.get("width"),
            height=self._inches.get("height"),
            dpi=self.dpi.value(),
            font_size=self.font_size.value(),
            columns=self.columns.value,
        )

    def done(self, result: int) -> None:
        """Remember the page settings and stop the workers before closing."""
        self._save_page_settings()
        self._preview_timer.stop()
        self._preview_worker.close()
        self._export_worker.close()
        super().done(result)

    # Construction

    def _create_controls(self) -> None:
        """Create a check box for each panel, and the controls of the page."""
        self.ticks = {
            name: check_box(title, name, partial(self._toggle_view, name))
            for name, title in self._panels.titles.items()
        }
        for name in self.views:
            self.ticks[name].setChecked(True)
        self.unit = Choice("Unit", {"in": "Inches", "cm": "Centimetres"}, letters=9)
        self.sides = {
            side: Number(side.capitalize(), _MIN_INCHES, _MAX_INCHES, step=0.5, decimals=2)
            for side in ("width", "height")
        }
        column_counts = {count: str(count) for count in range(1, _MAX_COLUMNS + 1)}
        self.columns = Choice("Panels across", {None: "Automatic", **column_counts})
        self.dpi = Number("Resolution", _MIN_DPI, _MAX_DPI, step=50, suffix=" dpi")
        self.dpi.show_value(_DEFAULT_DPI)
        self.font_size = Number("Font size", *FONT_SIZES, step=0.5, suffix=" pt", decimals=1)
        self.font_size.show_value(FigureOptions().font_size)
        self.style_choice = Choice("Style", _STYLES, tip="Greyscale tells the classes apart by pattern, for print")
        animations = {None: "Nothing"} | self._available_animations()
        self.animation = Choice("Animate", animations, tip="Save a GIF, or numbered frames, of these panels")

    def _available_animations(self) -> dict[str, str]:
        """Return the titles of the animations that apply to the panels' result, by name."""
        if not isinstance(self._panels, ScenePanels):
            return {}
        result = self._panels.scene.final or self._panels.scene.result
        return {name: animation.title for name, animation in ANIMATIONS.items() if result and animation.applies(result)}

    def _create_preview_and_buttons(self) -> None:
        """Create the preview, the places for messages, and the Copy and Save buttons."""
        self.preview = _Preview()
        self.problem = NoticeBar(closable=False)
        self.status = label(role="muted", wrap=True)
        self.copy_button = button("Copy", "Copy the picture to the clipboard", self._copy)
        self.save_button = button("Save…", "Save as PNG, SVG or PDF", self._save)
        self.save_button.setProperty("role", "primary")

    def _connect_signals(self) -> None:
        """Redraw the preview after any change, and show the workers' progress."""
        self._preview_timer.timeout.connect(self._draw_preview)
        for side, spin_box in self.sides.items():
            spin_box.chosen.connect(partial(self._set_side, side))
        for control in (self.unit, self.columns, self.dpi, self.font_size, self.style_choice):
            control.chosen.connect(self._on_settings_changed)
        self.preview.resized.connect(self._preview_timer.start)
        for worker in (self._preview_worker, self._export_worker):
            worker.changed.connect(partial(self._show_progress, worker))

    def _lay_out(self) -> None:
        """Put the controls on the left, the preview on the right, and the buttons below."""
        fields: dict[str, QWidget] = {
            "Panels across": self.columns,
            "Unit": self.unit,
            "Width": self.sides["width"],
            "Height": self.sides["height"],
            "Resolution": self.dpi,
            "Font size": self.font_size,
            "Style": self.style_choice,
        }
        if self.animation.count() > 1:
            fields["Animate"] = self.animation
        panels = scrolled(column(*self.ticks.values(), None, spacing=4))
        hint = label("They appear in the order ticked.", "muted")
        controls = boxed(column(label("Panels", "heading"), hint, panels, label("Page", "heading"), form(fields)))
        controls.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Preferred)

        buttons = [button("Close", "Close this dialog", self.reject), self.copy_button, self.save_button]
        for push_button in buttons:
            push_button.setAutoDefault(False)  # Enter confirms a typed number
        footer = row(self.status, *buttons)
        footer.setStretch(0, 1)

        body = row(controls, column(self.problem, self.preview), spacing=14)
        layout = column(body, footer, spacing=10)
        layout.setContentsMargins(14, 12, 14, 12)
        self.setLayout(layout)
        self.resize(1000, 620)

    # The settings

    def _save_page_settings(self) -> None:
        """Store the page's size and style in the preferences, for the next export."""
        page = {
            "inches": self._inches,
            "unit": self.unit.value,
            "look": self.style_choice.currentIndex(),
            "dpi": self.dpi.value(),
            "font_size": self.font_size.value(),
        }
        settings().setValue("page", json.dumps(page))

    def _restore_page_settings(self) -> None:
        """Set the controls as they were at the last export."""
        with suppress(ValueError, LookupError, TypeError):  # nothing is stored yet, or the preferences were edited
            page = json.loads(str(settings().value("page")))
            self._inches = {side: float(page["inches"][side]) for side in self.sides if side in page["inches"]}
            self.unit.show_value(page["unit"])
            self.style_choice.show_value(list(_STYLES)[page["look"]])
            self.dpi.show_value(page["dpi"])
            self.font_size.show_value(page["font_size"])

    def _toggle_view(self, name: str, is_ticked: bool) -> None:
        """Add a view at the end of the figure, or remove it."""
        self.views = [view for view in self.views if view != name]
        if is_ticked:
            self.views.append(name)
        self._on_settings_changed()

    def _set_side(self, side: str, length: float) -> None:
        """Fix the width or the height at a length in the chosen unit."""
        inches = length / _UNITS_PER_INCH[self.unit.value]
        self._inches[side] = min(max(inches, _MIN_INCHES), _MAX_INCHES)
        self._on_settings_changed()

    def _on_settings_changed(self) -> None:
        """Show the page's size, in which a side that the user has not set follows the panels, and redraw soon."""
        size = replace(self.options, dpi=_MIN_DPI).size(len(self.views))
        factor = _UNITS_PER_INCH[self.unit.value]
        for spin_box, inches in zip(self.sides.values(), size, strict=True):
            spin_box.setSuffix(f" {self.unit.value}")
            spin_box.show_value(inches * factor, span=(_MIN_INCHES * factor, _MAX_INCHES * factor))
        self._preview_worker.cancel()
        self.preview.show_stale()
        self._preview_timer.start()

    # The preview

    def _draw_preview(self) -> None:
        """Render the figure in the background, at no more than the resolution that the preview can show."""
        style = self.style_choice.value
        views = list(self.views)
        options = self.options
        try:
            width, height = options.size(len(views))
        except InputError as error:
            self._on_preview_failed(error)
            return
        pixels = self.preview.size() * self.devicePixelRatioF()
        fitting_dpi = min(pixels.width() / width, pixels.height() / height)
        preview_options = replace(options, dpi=min(max(fitting_dpi, _MIN_DPI), options.dpi))

        def draw() -> bytes:
            """Render the preview as a PNG."""
            return render(self._panels.draw(views, preview_options, style), preview_options, style)

        def show(png: bytes) -> None:
            """Show the preview, with the size that the full picture would have."""
            self.problem.show_notice(None)
            self.preview.show_picture(QImage.fromData(png))
            self.status.setText(f"As a PNG: {int(width * options.dpi):,} × {int(height * options.dpi):,} pixels")
            self._update_buttons()

        self.status.setText("Drawing…")
        self._preview_worker.submit(draw, show, self._on_preview_failed)

    def _on_preview_failed(self, error: Exception) -> None:
        """Clear the preview, and show why the figure cannot be drawn."""
        self.preview.show_picture(QImage())
        self._update_buttons()
        self._show_error(error)

    # Saving and copying

    def _save(self) -> None:
        """Save the animation if one is chosen, and otherwise the figure."""
        if self.animation.value and isinstance(self._panels, ScenePanels):
            self._save_animation(replace(self._panels.scene, style=self.style_choice.value))
        else:
            self._save_figure()

    def _save_figure(self) -> None:
        """Ask for a name, and write the figure."""
        path = questions.ask_save_path(self, "Save figure", "figure.png", FIGURE_FILTERS)
        if not path:
            return

        def write(figures: list[Figure], options: FigureOptions, style: Style) -> None:
            """Write the file, unless that would lose something."""
            check_outputs([Output(path, FIGURE)], self._protected)
            save_figures(figures, path, options, style)

        def on_written(_: None) -> None:
            """Confirm the save. The dialog stays open, for the same figure in another format."""
            self.saved.emit(path)
            self.status.setText(f"Saved {Path(path).name}.")

        self._export("Saving…", write, on_written)

    def _save_animation(self, scene: Scene) -> None:
        """Ask for a name, and write the animation as a GIF or as numbered frames."""
        path = questions.ask_save_path(self, "Save animation", "animation.gif", _ANIMATION_FILTERS)
        if not path:
            return
        animation = self.animation.value
        views = list(self.views)
        options = self.options

        def write() -> list[Path]:
            """Write the files, unless that would lose something."""
            check_animation(path, DEFAULT_FRAMES)
            check_outputs([Output(file, ANIMATION) for file in animation_files(path, DEFAULT_FRAMES)], self._protected)
            return save_animation(scene, animation, views, path, options)

        def on_written(files: list[Path]) -> None:
            """Confirm the save."""
            self.saved.emit(str(files[-1]))
            self.status.setText(f"Saved {describe_files([file.name for file in files])}.")

        self.problem.show_notice(None)
        self._export_worker.submit(write, on_written, self._show_error)

    def _copy(self) -> None:
        """Render the figure, and put it on the clipboard."""

        def on_rendered(png: bytes) -> None:
            """Set the clipboard, which only the GUI thread may do."""
            QApplication.clipboard().setImage(QImage.fromData(png))
            self.status.setText("Copied to the clipboard.")

        self._export("Copying…", render, on_rendered)

    def _export(
        self, status: str, export: Callable[[list[Figure], FigureOptions, Style], Any], on_done: Callable[[Any], None]
    ) -> None:
        """Draw the panels at full size and pass them to `export` in the background, then its result to `on_done`."""
        style = self.style_choice.value
        views = list(self.views)
        options = self.options
        self.problem.show_notice(None)
        self.status.setText(status)
        self._export_worker.submit(
            lambda: export(self._panels.draw(views, options, style), options, style), on_done, self._show_error
        )

    # Feedback

    def _show_error(self, error: Exception) -> None:
        """Show an error above the preview."""
        self.status.clear()
        self.problem.show_notice(Notice(error_message(error), is_problem=True))

    def _show_progress(self, worker: Worker) -> None:
        """Show what a busy worker is doing."""
        message, _ = worker.progress
        if worker.busy and message:
            self.status.setText(f"{message}…")
        self._update_buttons()

    def _update_buttons(self) -> None:
        """Enable Copy and Save while there is a figure and no export is running."""
        if self._export_worker.busy:
            reason = "Wait for the last export to finish."
        elif self.preview.picture.isNull() and not self._preview_worker.busy:
            reason = "There is no figure yet: see the preview."
        else:
            reason = ""
        grey_out(self.copy_button, reason)
        grey_out(self.save_button, reason)


class _Preview(QWidget):
    """Shows a picture of the page, as large as fits."""

    resized = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.picture = QImage()
        self._is_stale = False
        self.setAccessibleName("Preview of the figure")
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(QSize(320, 240))

    def show_picture(self, picture: QImage) -> None:
        """Show a new picture, or nothing if it is null."""
        self.picture = picture
        self._is_stale = False
        self.update()

    def show_stale(self) -> None:
        """Fade the picture until the next one arrives."""
        self._is_stale = True
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Ask for a new picture when the width changes."""
        if not self.picture.isNull() and event.size().width() != event.oldSize().width():
            self.resized.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the picture in the centre, with a thin border."""
        if self.picture.isNull():
            return
        size = self.picture.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio)
        left = (self.width() - size.width()) // 2
        top = (self.height() - size.height()) // 2
        page = QRectF(left, top, size.width(), size.height())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.setOpacity(_STALE_OPACITY if self._is_stale else 1)
            painter.drawImage(page, self.picture)
            painter.setPen(self.palette().color(QPalette.ColorRole.Mid))
            painter.drawRect(page.adjusted(0, 0, -1, -1))
