"""The window's speed and memory. `python -m tests.benchmarks.window [start edit drag large soak]`

It uses the display if there is one (run it under Xvfb for real painting), and Qt's offscreen platform otherwise.
"""

import gc
import os
import subprocess
import sys
import tempfile
import time
from statistics import median

import numpy as np
import psutil

EMPTY = """
from PySide6.QtWidgets import QApplication
import pyqtgraph
app = QApplication([]); window = pyqtgraph.PlotWidget(); window.resize(1280, 720); window.show(); app.processEvents()
print(flush=True)
"""
OURS = """
from PySide6.QtWidgets import QApplication
from csviz.gui import open_window
app = QApplication([]); window = open_window(); app.processEvents()
print(flush=True)
window.result_shown.connect(lambda: print(flush=True))
app.exec()
"""


def start():
    def timed(code, marks):
        began = time.perf_counter()
        with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as child:
            times = [child.stdout.readline() and time.perf_counter() - began for _ in range(marks)]
            time.sleep(2 * (marks - 1))  # the sweep and the baselines fill in
            memory = psutil.Process(child.pid).memory_info().rss / 1e6
            child.kill()
        return *times, memory

    runs = [(timed(EMPTY, 1), timed(OURS, 2)) for _ in range(7)]
    empty, (shown, trained, memory) = median(run[0][0] for run in runs), np.median([run[1] for run in runs], axis=0)
    print(f"window on screen: {shown:.2f} s, {shown / empty:.2f}x an empty PySide6 + pyqtgraph window ({empty:.2f} s)")
    print(f"trained picture: {trained:.2f} s; memory on the opening example: {memory:.0f} MB")


def opened():
    from PySide6.QtWidgets import QApplication

    from csviz.gui import open_window

    QApplication.instance() or QApplication([])
    window = open_window()
    window.resize(1440, 880)
    wait(window.result_shown)
    pause(500)
    return window


def wait(signal, act=lambda: None):
    """Seconds from `act` until `signal` has come and the window has been painted."""
    from PySide6.QtCore import QEventLoop
    from PySide6.QtWidgets import QApplication

    loop, came = QEventLoop(), []

    def arrive():
        came.append(True)
        loop.quit()

    signal.connect(arrive)
    began = time.perf_counter()
    act()
    if not came:
        loop.exec()
    signal.disconnect(arrive)
    QApplication.processEvents()
    QApplication.processEvents()
    return time.perf_counter() - began


def pause(milliseconds):
    from PySide6.QtCore import QEventLoop, QTimer

    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def set_cost(window, cost, cell=(0, 3)):
    table = window.cost_panel.table.model()
    table.setData(table.index(*cell), round(float(cost), 3))


def pick(window, model):
    picker = window.model_panel.picker
    if picker.currentData() != model:
        wait(window.result_shown, lambda: picker.setCurrentIndex(picker.findData(model)))


def peer_frame(window):
    """The plain way to a new picture: refit scikit-learn's quadratic logistic regression and evaluate each pixel."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import PolynomialFeatures, StandardScaler

    result, (width, height) = window.trainer.result, window.tabs.built["Surfaces"].maps.plots[0].pixels
    grid = np.random.default_rng(0).normal(size=(width * height, 2))
    times = []
    for _ in range(5):
        began = time.perf_counter()
        model = make_pipeline(StandardScaler(), PolynomialFeatures(), LogisticRegression(max_iter=1000))
        model.fit(result.data.X[result.train.rows], result.train.actual).predict_proba(grid)
        times.append(time.perf_counter() - began)
    return median(times)


def edit():
    window = opened()
    peer = peer_frame(window)
    for model in ("adversarial", "gmm"):
        pick(window, model)
        times = []
        for cost in np.random.default_rng(0).uniform(0.5, 9, 40):
            pause(60)
            times.append(wait(window.result_shown, lambda cost=cost: set_cost(window, cost)))
        print(
            f"edit to painted frame, {model}: median {1000 * median(times):.0f} ms, slowest {1000 * max(times):.0f};"
            f" {median(times) / peer:.2f}x an unpainted logistic refit and surface ({1000 * peer:.0f} ms)"
        )
    window.close()


def frames_a_second(window, step, seconds=3):
    """`step(t)` is called 125 times a second, as by a mouse."""
    from PySide6.QtCore import QTimer

    frames, began, mouse = [], time.perf_counter(), QTimer(interval=8)
    plot = window.tabs.built["Surfaces"].maps.plots[0]

    def count():
        if not frames or frames[-1] is not plot.figure:
            frames[:] = [*[None] * len(frames), plot.figure]

    window.renderer.frame_ready.connect(count)
    mouse.timeout.connect(lambda: step(time.perf_counter() - began))
    mouse.start()
    pause(1000 * seconds)
    mouse.stop()
    window.renderer.frame_ready.disconnect(count)
    return len(frames) / (time.perf_counter() - began)


def drag():
    window = opened()
    for model in ("adversarial", "gmm"):
        pick(window, model)
        window.session.set_dragging(True)
        rate = frames_a_second(window, lambda t: set_cost(window, 5 + 4 * np.sin(2 * t)))
        wait(window.result_shown, lambda: window.session.set_dragging(False))
        print(f"dragging a cost, {model}: {rate:.0f} retrained frames a second")
    window.close()


def large():
    from csviz.data.dataset import Recipe

    window = opened()
    wait(window.result_shown, lambda: window.data_panel.make(Recipe(rows_per_class=50_000), "size"))
    peer = peer_frame(window)
    for model in ("adversarial", "gmm"):
        pick(window, model)
        firsts, finals = [], []
        for cost in (2, 7, 3, 5, 8):
            pause(100)
            began = time.perf_counter()
            set_cost(window, cost)
            while window.renderer.frame.scene.result.experiment is not window.session.experiment:
                wait(window.renderer.frame_ready)
            firsts.append(time.perf_counter() - began)
            wait(window.result_shown)
            finals.append(time.perf_counter() - began)
        print(
            f"100,000 training rows, {model}: first frame {1000 * median(firsts):.0f} ms, final {median(finals):.1f} s;"
            f" the logistic refit and surface take {1000 * peer:.0f} ms"
        )
    rate = frames_a_second(window, lambda t: window.session.change_view(region=(-5 + np.sin(t), 5 + np.sin(t), -6, 6)))
    print(f"panning over 100,000 points: {rate:.0f} redrawn frames a second")
    window.close()


def soak():
    """2,000 mixed edits, each drawn."""
    window, random, memory = opened(), np.random.default_rng(0), []
    session, picker = window.session, window.model_panel.picker
    edits = [
        *[lambda: set_cost(window, random.uniform(0, 9), random.choice(4, 2, replace=False).tolist())] * 5,
        lambda: picker.setCurrentIndex(int(random.integers(3))),
        window.data_panel.resample.click,
        session.undo,
        session.redo,
        lambda: session.unpin() if session.state.pins else session.pin(),
        lambda: session.change_view(region=(-random.uniform(1, 9), 5, -5, random.uniform(1, 9))),
        lambda: session.change_view(probe=tuple(random.normal(size=2).tolist())),
        lambda: window.tabs.setCurrentIndex(int(random.integers(window.tabs.count()))),
    ]
    for count in range(1, 2001):
        edits[random.integers(len(edits))]()
        pause(1)
        while window.trainer.worker.busy or window.renderer.busy:
            pause(2)
        if count % 250 == 0:
            gc.collect()
            memory.append(f"{psutil.Process().memory_info().rss / 1e6:.0f}")
    print(f"memory after every 250 of 2,000 mixed edits: {', '.join(memory)} MB")
    window.close()


if __name__ == "__main__":
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    parts = {part.__name__: part for part in (start, edit, drag, large, soak)}
    with tempfile.TemporaryDirectory() as os.environ["CSVIZ_HOME"]:
        for name in sys.argv[1:] or parts:
            parts[name]()
