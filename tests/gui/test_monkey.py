import os
import re

import numpy as np
import psutil
import pytest
from PySide6.QtWidgets import QDialog, QLabel

from csviz.common.files import bundled
from csviz.experiment.run import run
from csviz.figures.figure import Image
from csviz.figures.scene import Scene
from csviz.figures.views.catalog import draw
from csviz.gui.dialogs import questions
from tests.gui.monkey import Monkey

SEEDS = [int(seed) for seed in os.environ.get("CSVIZ_MONKEY_SEEDS", "0 1").split()]


@pytest.mark.parametrize("seed", SEEDS)
def test_any_actions_in_any_order_end_in_the_picture_of_a_fresh_run(launch, monkeypatch, tmp_path, seed):
    children = set(psutil.Process().children(recursive=True))
    app = launch()
    monkey = Monkey(app.window, seed)
    samples = sorted(bundled("sample_data").glob("*.csv"))
    monkeypatch.setattr(
        questions, "ask_open_path", lambda *_: str(monkey.pick([*samples, *sorted(tmp_path.glob("*.*"))]))
    )
    monkeypatch.setattr(questions, "ask_save_path", lambda parent, title, name, filters: str(tmp_path / name))
    monkeypatch.setattr(questions, "ask", lambda *_: monkey.pick([0, 1, 1, None]))
    for _ in range(150):
        monkey.act()
        assert not any(re.search(r"\b(nan|inf)\b", label.text()) for label in app.window.findChildren(QLabel)), (
            monkey.log
        )
    print(*monkey.log, sep="\n")

    for dialog in app.window.findChildren(QDialog):
        dialog.reject()
    app.window.spotlight.shrink()  # the plots under an enlarged one are drawn only once it has gone
    app.window.tabs.open("Surfaces")
    app.settle()
    app.trainer.set_retraining(True)
    app.settle()
    while app.trainer.problem or app.session.state.opened:
        app.do("undo")
    app.session.change_view(step=None, randomised=False)
    app.settle()

    fresh, viewpoint, plot = run(app.session.experiment), app.session.viewpoint, app.maps[0]
    np.testing.assert_array_equal(app.counts, fresh.outcome(viewpoint.rows).confusion)
    drawn = draw("predictor", Scene(fresh, viewpoint, app.session.style, pixels=plot.pixels))
    images = [
        next(layer.rgba for layer in figure.layers if isinstance(layer, Image)) for figure in (drawn, plot.figure)
    ]
    np.testing.assert_array_equal(*images)
    app.window.close()
    assert set(psutil.Process().children(recursive=True)) <= children
