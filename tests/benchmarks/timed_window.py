"""Starts the window as the `csviz` command does, works it like a person, and prints what it timed as JSON.

`frames.py` runs this once for each measurement, on this code or on a release. So it finds things by their
public names, and imports nothing before the app does.

    python timed_window.py "memory drag:MODEL edit:MODEL pan:drag pan:wheel large:MODEL limit:MODEL soak" [FILE]
"""

import gc
import json
import runpy
import sys
import time
from functools import partial
from itertools import pairwise
from random import Random
from statistics import median

SECONDS = 3  # of a gesture
MOUSE_MS = 8  # a mouse reports 125 times a second


class Hand:
    def __init__(self, window):
        from PySide6.QtCore import QEvent, QObject
        from PySide6.QtWidgets import QWidget

        self.window, self.painted = window, []
        self.map = plot = next(w for w in window.findChildren(QWidget) if getattr(w, "name", "") == "predictor")
        self.area = plot.area.viewport() if hasattr(plot.area, "viewport") else plot.area  # a release had no view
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
        self.pick(model)
        slider = self.find("costSlider")
        home = slider.value()
        frames = []
        counting = self.window.frame_shown.connect(lambda: frames.append(self.window.renderer.frame.scene.result))
        slider.setSliderDown(True)
        painted = len(self.painted)
        found = self.gesture(lambda n: slider.setValue(round(slider.maximum() * (0.2 + 0.7 * to_and_fro(n)))), frames)
        assert len(self.painted) - painted >= len(frames), "frames were counted but not painted"
        slider.setValue(home + 1)
        self.answered(lambda: slider.setSliderDown(False))
        self.window.disconnect(counting)
        stages = self.window.session.stages  # a frame's own would interpolate again
        shares = [share_decided_otherwise(result, stages) for result in frames[:: len(frames) // 20 + 1]]
        return found | {"differ": 100 * sum(shares) / len(shares), "worst": 100 * max(shares)}

    def edit(self, model):
        self.pick(model)
        times, work = [], []
        for number in range(15):
            self.pause(0.08)
            used = time.process_time()
            times.append(self.answered(partial(self.type_cost, number)))
            work.append(time.process_time() - used)
        return {"ms": 1000 * median(times), "cpu": 1000 * median(work)}

    def type_cost(self, number):
        """Each number gives another cost."""
        table = self.find("costTable")
        table.model().setData(table.currentIndex(), round(0.5 + 8.5 * (0.618 * (number + 1) % 1), 3))

    def large(self, model):
        """On so many rows, a draft is shown first."""
        self.pick(model)
        firsts, finals = [], []
        for number in range(3):
            began, seen = time.perf_counter(), len(self.painted)
            finals.append(self.answered(partial(self.type_cost, number)))
            firsts.append(self.painted[seen] - began)
            self.rest()
        return {"first": 1000 * median(firsts), "final": 1000 * median(finals)}

    def limit(self, model):
        """Cost edits, each followed by a limit that halves one of the commonest mistakes, with nothing to reuse."""
        from PySide6.QtCore import Qt

        self.pick(model)
        table, found, frames = self.find("confusionTable").model(), {"cost": [], "limit": []}, []
        self.window.frame_shown.connect(lambda: frames.append((time.perf_counter(), time.process_time())))
        cells = [table.index(a, j) for a in range(table.rowCount()) for j in range(table.columnCount()) if a != j]
        costs = self.find("costTable")
        home = costs.currentIndex()

        def timed(kind, act):
            self.rest()
            seen, began, used = len(frames), time.perf_counter(), time.process_time()
            final, (first, first_used) = self.answered(act), frames[seen]
            found[kind].append((first - began, final, first_used - used, time.process_time() - used))

        for number in range(9):
            costs.setCurrentIndex(home)
            timed("cost", partial(self.type_cost, number))
            cell = sorted(cells, key=lambda cell: -cell.data(Qt.ItemDataRole.UserRole))[number % 3]
            timed("limit", partial(table.setData, cell, cell.data(Qt.ItemDataRole.UserRole) // 2))
            self.answered(self.window.session.undo)
        return {kind: [1000 * median(times) for times in zip(*rows, strict=True)] for kind, rows in found.items()}

    def soak(self, _):
        """2,000 mixed edits, each drawn."""
        from PySide6.QtCore import QCoreApplication, QEvent

        window, session, random, memory = self.window, self.window.session, Random(0), []
        edits = [
            *[lambda: self.type_cost(random.randrange(1000))] * 4,
            lambda: session.change_view(cell=tuple(random.sample(range(4), 2))),
            lambda: self.find("modelPicker").setCurrentIndex(random.randrange(3)),
            window.data_panel.resample.trigger,
            session.undo,
            session.redo,
            lambda: session.unpin() if session.state.pins else session.pin(),
            lambda: session.change_view(region=(-random.uniform(1, 9), 5, -5, random.uniform(1, 9))),
            lambda: session.change_view(probe=(random.gauss(), random.gauss())),
            lambda: window.tabs.setCurrentIndex(random.randrange(window.tabs.count())),
        ]
        for count in range(1, 2001):
            random.choice(edits)()
            self.pause(0.001)
            QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)  # as the app's own loop would
            while window.trainer.worker.busy or window.renderer.busy:
                self.pause(0.002)
            if count in (250, 2000):
                gc.collect()
                memory.append(self.memory("")["MB"])
        return memory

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


def share_decided_otherwise(shown, stages):
    """Of the training and test rows, between a frame's result and the exact one."""
    import numpy as np

    from csviz.experiment.run import run

    exact = run(shown.experiment, stages)
    return float(
        np.append(*(shown.outcome(p).decisions != exact.outcome(p).decisions for p in ("train", "test"))).mean()
    )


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
                found, hand = {"picture": time.time(), "cpu": time.process_time()}, Hand(window)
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
