"""Retakes the manual's screenshots and the README's animation from the real window. Run it on a quiet machine."""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from PySide6.QtCore import QEventLoop, QPoint, Qt, QTimer
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from csviz.gui import open_window
from tests.gui.driver import LEFT, PLAIN, move

ROOT = Path(__file__).parents[2]
IMAGES = ROOT / "docs" / "images"
DRAG_SECONDS = 3
ARROW = [(0, 0), (0, 17), (4, 13), (7, 19), (10, 18), (7, 12), (12, 12)]


def pause(milliseconds):
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def grab(window):
    for _ in range(3):
        pause(30)
        while window.trainer.worker.busy or window.renderer.busy or window.jobs.busy:
            pause(10)
        while window.renderer.background.busy:
            pause(10)
    return as_image(window.grab())


def as_image(pixmap):
    image = pixmap.toImage().convertToFormat(QImage.Format.Format_RGBA8888)
    return Image.frombytes("RGBA", (image.width(), image.height()), bytes(image.constBits())).convert("RGB")


def keep(window, name):
    window.session.notify(None)
    grab(window).save(IMAGES / f"{name}.png", optimize=True)


def animate(window):
    """A drag as it happens. The screen is filmed, and each picture is shown for as long as it lasted."""
    slider, film, began = window.cost_panel.slider, [], time.perf_counter()
    home = 8 + (slider.width() - 16) * slider.value() / slider.maximum()

    def hand():
        phase = 2 * np.pi * min((time.perf_counter() - began) / DRAG_SECONDS, 1)
        across = np.clip(home + 0.28 * slider.width() * np.sin(phase), 8, slider.width() - 8)
        return QPoint(round(across), slider.height() // 2)

    mouse, camera = (QTimer(interval=ms, timerType=Qt.TimerType.PreciseTimer) for ms in (8, 40))
    mouse.timeout.connect(lambda: move(slider, hand(), LEFT))
    camera.timeout.connect(
        lambda: film.append((time.perf_counter(), hand(), window.screen().grabWindow(window.winId())))
    )
    QTest.mousePress(slider, LEFT, PLAIN, hand())
    mouse.start(), camera.start()
    pause(1000 * DRAG_SECONDS)
    mouse.stop(), camera.stop()
    QTest.mouseRelease(slider, LEFT, PLAIN, hand())
    times, frames = [when for when, _, _ in film], [as_image(picture) for _, _, picture in film]
    for frame, (_, place, _) in zip(frames, film, strict=True):
        at = slider.mapTo(window, place)
        ImageDraw.Draw(frame).polygon([(at.x() + x, at.y() + y) for x, y in ARROW], "black", "white")
    colours = frames[len(frames) // 4].quantize(255, Image.Quantize.FASTOCTREE)
    first, *rest = (frame.quantize(palette=colours, dither=Image.Dither.NONE) for frame in frames)
    lengths = np.diff(np.round(100 * np.array([*times, times[-1] + 0.04]))) * 10  # a GIF counts in hundredths
    first.save(IMAGES / "drag.gif", save_all=True, append_images=rest, duration=lengths.tolist(), loop=0, optimize=True)


def main():
    QApplication([])
    window = open_window()
    grab(window)
    do = {name: action.trigger for name, action in window.menus.actions.items()}
    do["lightTheme"]()
    window.resize(1280, 780)
    keep(window, "window")
    animate(window)
    do["asif-fig2Example"]()
    keep(window, "window-game")
    do["asif-fig6Example"]()
    grab(window)
    do["nextStep"]()
    keep(window, "window-section")
    do["openingExample"]()
    window.session.change_view(shows_pair=True)
    keep(window, "window-two-models")
    do["darkTheme"]()
    do["mansjurExample"]()
    keep(window, "window-truth")
    do["lightTheme"]()
    window.opener.open(str(ROOT / "sample_data" / "loans.csv"), preview=False)
    grab(window)
    window.cost_files.open(str(ROOT / "sample_data" / "loans_costs.csv"))
    grab(window)
    window.session.change_view(cell=(1, 0))
    keep(window, "window-analyst")
    window.session.edit("model", lambda experiment: experiment.with_model("scorecard"))
    keep(window, "window-rule")
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["CSVIZ_HOME"]:
        main()
