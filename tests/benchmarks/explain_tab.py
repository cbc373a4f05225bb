"""An edit while the Explain tab is at work, beside one while it rests: python -m tests.benchmarks.explain_tab"""

import os
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from PySide6.QtWidgets import QApplication

from csviz.gui import open_window
from csviz.storage.experiment_file import Document, save_experiment
from tests.benchmarks.reasons import wide
from tests.benchmarks.timed_window import Hand

EDITS = 8  # of each kind, in turn


def main(folder):
    experiment, path = wide(folder / "rows.csv", 1200).with_model("blend"), folder / "wide.csviz"
    save_experiment(Document(experiment), path)
    window = open_window(path)
    hand, seconds = Hand(window), {"at rest": [], "at work": []}
    hand.answered(lambda: None)
    window.tabs.open("Explain")
    costs = hand.find("costTable").model()
    for turn in range(2 * EDITS):
        state = list(seconds)[turn % 2]
        hand.pause(0.3)
        while state == "at rest" and window.renderer.background.busy:
            hand.pause(0.05)
        assert window.renderer.background.busy == (state == "at work")
        seconds[state].append(hand.answered(partial(costs.setData, costs.index(0, 1), 2 + turn / 7)))
    window.close()
    print("; ".join(f"{state}: {1000 * median(times):.0f} ms" for state, times in seconds.items()))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["CSVIZ_HOME"] = home
        application = QApplication([])
        main(Path(home))
