"""Starts the window as the `csviz` command does, works it like a person, and prints what it timed as JSON.

`frames.py` runs this once for each measurement, on this code or on commit 046bca8. So it finds things by their
public names, and imports nothing before the app does.

    python timed_window.py "start" | "pan" | "drag:MODEL edit:MODEL …" [FILE]
"""

import json
import os
import runpy
import sys
import time
from itertools import pairwise

SECONDS = float(os.environ.get("SECONDS_A_GESTURE", "3"))
MOUSE_MS = 8  # a mouse reports 125 times a second


class Hand:
    def __init__(self, window):
        from PySide6.QtCore import QEvent, QObject
        from PySide6.QtWidgets import QWidget

        self.window, self.painted = window, []
        self.map = plot = next(w for w in window.findChildren(QWidget) if getattr(w, "name", "") == "predictor")
        self.area = plot.area if hasattr(plot, "area") else plot.plot.viewport()
        painted, last = self.painted, [None]

        class Paints(QObject):
            def eventFilter(self, watched, event):
                if event.type() == QEvent.Type.Paint and plot.figure is not last[0]:
                    last[0] = plot.figure
                    painted.append(time.perf_counter())
                return False

        self.area.installEventFilter(Paints(window))

    def find(self, name):
        from PySide6.QtWidgets import QWidget

        return self.window.findChild(QWidget, name)

    def pause(self, seconds):
        from PySide6.QtCore import QEventLoop, QTimer

        loop = QEventLoop()
        QTimer.singleShot(round(1000 * seconds), loop.quit)
        loop.exec()

    def answered(self, act):
        """Seconds from `act` until its full-quality result has been painted."""
        from PySide6.QtCore import QEventLoop
        from PySide6.QtWidgets import QApplication

        loop, came = QEventLoop(), []

        def arrive():
            came.append(True)
            loop.quit()

        self.window.result_shown.connect(arrive)
        began = time.perf_counter()
        act()
        if not came:
            loop.exec()
        self.window.result_shown.disconnect(arrive)
        QApplication.sendPostedEvents()
        return time.perf_counter() - began

    def rest(self):
        """Until the sweep and the baselines have filled in, as they do while a person looks."""
        for _ in range(60):
            used = time.process_time()
            self.pause(0.3)
            if time.process_time() - used < 0.02:
                return

    def pick(self, model):
        picker = self.find("modelPicker")
        if model not in (picker.currentData(), "default"):
            self.answered(lambda: picker.setCurrentIndex(picker.findData(model)))
        self.rest()

    def gesture(self, step, frames):
        """`step(n)` is the mouse's nth report. A pause is a gap between the ticks of a 2 ms timer."""
        from PySide6.QtCore import Qt, QTimer

        mouse, clock = (QTimer(interval=ms, timerType=Qt.TimerType.PreciseTimer) for ms in (MOUSE_MS, 2))
        began, used, before = time.perf_counter(), time.process_time(), len(frames)
        ticks = [began]
        mouse.timeout.connect(lambda: step(round((time.perf_counter() - began) * 1000 / MOUSE_MS)))
        clock.timeout.connect(lambda: ticks.append(time.perf_counter()))
        mouse.start(), clock.start()
        self.pause(SECONDS)
        mouse.stop(), clock.stop()
        count, gaps = len(frames) - before, [later - tick for tick, later in pairwise(ticks)]
        return {
            "rate": count / (time.perf_counter() - began),
            "cpu": 1000 * (time.process_time() - used) / max(count, 1),
            "longest": 1000 * max(gaps),
            "mean": 1000 * sum(gap**2 for gap in gaps) / sum(gaps),  # the pause that a random moment falls in
        }

    def drag(self, model):
        from PySide6.QtWidgets import QSlider

        self.pick(model)
        sliders = self.window.findChildren(QSlider)
        slider = self.find("costSlider") or next(s for s in sliders if s.accessibleName().startswith("Cost of"))
        frames, home = self.painted, slider.value()
        if hasattr(self.window, "frame_shown"):
            frames = []
            self.window.frame_shown.connect(lambda: frames.append(None))
        slider.setSliderDown(True)
        found = self.gesture(lambda n: slider.setValue(round(slider.maximum() * (0.2 + 0.7 * to_and_fro(n)))), frames)
        slider.setValue(home + 1)
        self.answered(lambda: slider.setSliderDown(False))
        return found

    def edit(self, model):
        self.pick(model)
        table, times = self.find("costTable"), []
        for number in range(15):
            self.pause(0.08)
            cost = round(0.5 + 8.5 * (0.618 * (number + 1) % 1), 3)
            times.append(self.answered(lambda cost=cost: table.model().setData(table.currentIndex(), cost)))
        return {"ms": 1000 * sorted(times)[len(times) // 2]}

    def pan(self, by):
        """Frames are redrawn pictures: sliding the last one along does not count."""
        from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
        from PySide6.QtGui import QMouseEvent, QWheelEvent
        from PySide6.QtWidgets import QApplication

        left, none, plain = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
        area, middle = self.area, QPointF(self.area.rect().center())

        def send(kind, along, button, buttons):
            at = middle + QPointF(100 * along, 40 * along)
            QApplication.sendEvent(area, QMouseEvent(kind, at, area.mapToGlobal(at), button, buttons, plain))

        def turn(n):
            by = QPoint(0, 12 if n // 30 % 2 else -12)
            phase = Qt.ScrollPhase.NoScrollPhase
            QApplication.sendEvent(
                area, QWheelEvent(middle, area.mapToGlobal(middle), QPoint(), by, none, plain, phase, False)
            )

        self.rest()
        if by == "wheel":
            return self.gesture(turn, self.painted)
        send(QEvent.Type.MouseButtonPress, 0, left, left)
        found = self.gesture(lambda n: send(QEvent.Type.MouseMove, to_and_fro(n), none, left), self.painted)
        send(QEvent.Type.MouseButtonRelease, 0, left, none)
        return found

    def memory(self, _):
        import psutil

        self.rest()
        process = psutil.Process()
        return {"MB": sum(one.memory_info().rss for one in (process, *process.children(recursive=True))) / 1e6}


def to_and_fro(n):
    """From 0 to 1 and back, in about a second."""
    return 1 - abs(n / 61.3 % 2 - 1)


def main():
    import csviz.gui

    open_window, tasks = csviz.gui.open_window, sys.argv[1].split()

    def opened(*arguments, **keywords):
        from PySide6.QtCore import QTimer

        window = open_window(*arguments, **keywords)
        window.resize(1440, 880)

        def work():
            try:
                window.repaint()
                found, hand = {"picture": time.time()}, Hand(window)
                for task in tasks:
                    name, _, subject = task.partition(":")
                    found[task] = getattr(hand, name)(subject)
                print(json.dumps(found), flush=True)
            except BaseException:
                sys.__excepthook__(*sys.exc_info())
            window.close()

        def begin():
            window.result_shown.disconnect(begin)
            QTimer.singleShot(0, work)

        window.result_shown.connect(begin)
        return window

    csviz.gui.open_window = opened
    sys.argv = ["csviz", *sys.argv[2:]]
    runpy.run_module("csviz", run_name="__main__")


if __name__ == "__main__":
    main()
