import re

import numpy as np
import pandas as pd
import pytest
from PySide6.QtWidgets import QLabel

from csviz.gui.tabs.catalog import TABS

RANDOM = np.random.default_rng(0)
LABELS = np.repeat(list("abc"), 30)
POINTS = RANDOM.normal(size=(90, 2)) + np.repeat([[0, 0], [6, 0], [0, 6]], 30, axis=0)


def with_cell(value):
    points = POINTS.copy()
    points[3, 0] = value
    return points


CASES = {  # the rows, and the most that a test row may cost under zero-one costs
    "near 1e12": (POINTS + 1e12, LABELS, 0.08),
    "near 1e-12": (POINTS * 1e-12, LABELS, 0.08),
    "a mistyped value": (with_cell(1e7), LABELS, 0.08),
    "an infinity": (with_cell(np.inf), LABELS, 0.08),
    "one row a class": (POINTS[::30], list("abc"), 0),
    "identical rows": (np.ones((90, 2)), LABELS, 2 / 3),
    "more columns than rows": (np.repeat(POINTS[::3], 40, axis=1) + RANDOM.normal(size=(30, 80)), LABELS[::3], 0.12),
}


def look_everywhere(app, most):
    for model in ("gmm", "adversarial"):
        app.choose(app.window.model_panel.picker, model)
        assert app.renderer.is_current
        assert app.trainer.result.outcome().mean_cost <= most
        for title in TABS:
            app.window.tabs.open(title)
            app.settle()
            assert not [
                text for label in app.window.findChildren(QLabel) if re.search(r"\b(nan|inf)\b", text := label.text())
            ]


@pytest.mark.parametrize("case", CASES)
def test_hard_data_is_learnt_and_drawn(launch, tmp_path, case):
    points, labels, most = CASES[case]
    pd.DataFrame(points).add_prefix("f").assign(kind=labels).to_csv(tmp_path / "hard.csv", index=False)
    app = launch(tmp_path / "hard.csv")
    assert ("'f0'" in app.notice) == (case in ("a mistyped value", "an infinity"))
    look_everywhere(app, most)


def test_costs_past_what_training_resolves_are_remarked_on(app):
    app.type_cost(0, 1, "1e9")
    app.type_cost(1, 0, "1e-9")
    look_everywhere(app, 0.3)
    assert "more than training can resolve" in app.window.outcome_panel.notes.text()
