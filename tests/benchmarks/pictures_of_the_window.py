"""Retakes the manual's screenshots and the README's animation from the real window."""

import os
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from PySide6.QtCore import QPoint
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest

from tests.benchmarks.window import opened, pause
from tests.gui.driver import LEFT, PLAIN, move

ROOT = Path(__file__).parents[2]
IMAGES = ROOT / "docs" / "images"
ARROW = [(0, 0), (0, 17), (4, 13), (7, 19), (10, 18), (7, 12), (12, 12)]


def grab(window):
    for _ in range(3):
        pause(30)
        while window.trainer.worker.busy or window.renderer.busy or window.jobs.busy:
            pause(10)
        while window.renderer.background.busy:
            pause(10)
    image = window.grab().toImage().convertToFormat(QImage.Format.Format_RGBA8888)
    return Image.frombytes("RGBA", (image.width(), image.height()), bytes(image.constBits())).convert("RGB")


def keep(window, name):
    window.session.notify(None)
    grab(window).save(IMAGES / f"{name}.png", optimize=True)


def animate(window):
    slider = window.cost_panel.slider
    frames, home = [], 8 + (slider.width() - 16) * slider.value() / slider.maximum()
    QTest.mousePress(slider, LEFT, PLAIN, QPoint(round(home), slider.height() // 2))
    for phase in np.linspace(0, 2 * np.pi, 30, endpoint=False):
        hand = QPoint(round(home + 62 * (np.sin(phase + 0.6) - np.sin(0.6)) * 1.2), slider.height() // 2)
        move(slider, hand, LEFT)
        frames.append(grab(window))
        at = slider.mapTo(window, hand)
        ImageDraw.Draw(frames[-1]).polygon([(at.x() + x, at.y() + y) for x, y in ARROW], "black", "white")
    QTest.mouseRelease(slider, LEFT, PLAIN, hand)
    colours = frames[8].quantize(255, Image.Quantize.FASTOCTREE)
    first, *rest = (frame.quantize(palette=colours, dither=Image.Dither.NONE) for frame in frames)
    first.save(IMAGES / "drag.gif", save_all=True, append_images=rest, duration=130, loop=0, optimize=True)


def main():
    window = opened()
    do = {name: action.trigger for name, action in window.menus.actions.items()}
    do["lightTheme"]()
    window.resize(1280, 780)
    keep(window, "window")
    animate(window)
    do["asif-fig2Example"]()
    keep(window, "window-game")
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
    window.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["CSVIZ_HOME"]:
        main()
