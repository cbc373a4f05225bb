"""Another system's scores through the preview, and a person's own estimator through `explore`."""

import gc
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PySide6.QtWidgets import QApplication
from sklearn.frozen import FrozenEstimator
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from csviz import CostMatrix, explore, run_experiment
from csviz.gui.dialogs.import_dialog import ImportDialog
from csviz.storage.experiment_file import load_experiment
from tests.gui.driver import Driver

RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame({"age": RANDOM.normal(size=400), "area": RANDOM.choice(["north", "south"], 400)})
ROWS["risk"] = 1 / (1 + np.exp(1 - 2 * ROWS.age))
LABELS = pd.Series(np.where(RANDOM.random(400) < ROWS.risk, "bad", "good"), name="outcome")
COSTS = CostMatrix([[0, 1], [4, 0]], rows="actual", classes=["good", "bad"])


def previewed(app, qtbot):
    qtbot.waitUntil(lambda: any(dialog.isVisible() for dialog in app.window.findChildren(ImportDialog)))
    dialog = next(dialog for dialog in app.window.findChildren(ImportDialog) if dialog.isVisible())
    qtbot.waitUntil(lambda: not dialog.worker.busy, timeout=30_000)
    return dialog


def test_a_column_marked_as_a_score_becomes_the_model_and_its_rule_is_stated(app, qtbot, tmp_path):
    ROWS.assign(outcome=LABELS).to_csv(path := tmp_path / "loans.csv", index=False)
    app.window.opener.open(str(path))
    dialog = previewed(app, qtbot)
    qtbot.keyClick(dialog.table.pickers[2], "s")
    qtbot.waitUntil(lambda: dialog.table.way_pickers[2].isVisible())
    assert dialog.table.way_pickers[2].currentText() == "for bad"
    dialog.accept()
    qtbot.waitUntil(lambda: app.session.experiment.model == "scores", timeout=30_000)
    app.settle()
    expected = run_experiment(path, scores={"bad": "risk"}).summary
    assert app.counts.tolist() == expected["test"]["confusion"]
    assert expected["rule"] in app.window.outcome_panel.notes.text()

    app.session.edit("rename", lambda old: old.renamed("bad", "default").with_model("logistic"))
    app.window.opener.review_columns()
    dialog = previewed(app, qtbot)
    assert dialog.table.pickers[2].currentText() == "Score"
    qtbot.keyClick(dialog.table.pickers[1], "i")
    dialog.accept()
    qtbot.waitUntil(lambda: app.session.experiment.features == ("age",), timeout=30_000)
    assert (app.session.experiment.scores, app.session.experiment.model) == ({"default": "risk"}, "logistic")


@pytest.fixture
def explored(qtbot):
    app = Driver(explore(ROWS[["age", "area"]], LABELS, COSTS, model=GaussianNB()), qtbot)
    app.settle()
    yield app
    app.window.close()


def test_an_own_model_is_in_the_picker_and_answers_to_costs(explored):
    picker, before = explored.window.model_panel.picker, explored.counts
    assert picker.currentData() == "own" and picker.findData("blend") > 0
    explored.type_cost(0, 1, "40")
    assert explored.counts[1].sum() > before[1].sum()
    explored.choose(picker, "logistic")
    explored.choose(picker, "own")
    assert isinstance(explored.trainer.result.model.estimator.estimator_, GaussianNB)


def test_what_needs_its_code_is_refused_in_words_and_the_rest_is_kept(explored, answer, tmp_path, qtbot):
    answer(saving=(path := tmp_path / "work.csviz"))
    explored.type_cost(0, 1, "7")
    for command, advice in {"model": "--scores", "python": "--scores", "save": "pick another model"}.items():
        explored.session.notify(None)
        explored.do(command)
        assert advice in explored.notice and not path.exists()
    explored.window.exporter.copy_command()
    explored.settle()
    assert "run_experiment" in explored.notice

    recovery = explored.window.opener.recovery
    recovery.keep()
    qtbot.waitUntil(recovery.copy.exists)
    explored.choose(explored.window.model_panel.picker, "logistic")
    explored.do("save")
    for kept in (recovery.copy, path):
        assert load_experiment(kept).experiment.costs == explored.session.experiment.costs


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [(ROWS, LABELS[:5], "one label for each row"), (ROWS, ["bad"] * 400, "classes"), (ROWS, [1, 2] * 200, "1")],
)
def test_slips_are_named_before_a_window_opens(X, y, cause, qapp):
    before = QApplication.topLevelWidgets()
    with pytest.raises(ValueError, match=cause):
        explore(X, y, COSTS)
    assert len(QApplication.topLevelWidgets()) <= len(before)


SCRIPT = """
import gc, sys, types, csviz
import matplotlib.pyplot as plt
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
import csviz.gui

def open_window(experiment, open_window=csviz.gui.open_window):
    window = open_window(experiment)
    window.result_shown.connect(lambda: (print("shown", flush=True), window.close()))
    return window

csviz.gui.open_window = open_window
rows = [[0, 1], [1, 0], [5, 6], [6, 5]] * 5, list("aabb") * 5
if sys.argv[1] == "pyplot":
    plt.matplotlib._c_internal_utils.display_is_valid = lambda: True  # the offscreen platform needs no display
    plt.switch_backend("qtagg")
    plt.figure().show()
for _ in range(2):
    print(csviz.explore(*rows), gc.isenabled(), flush=True)

app = QApplication.instance()
QTimer.singleShot(0, lambda: (print(csviz.explore(*rows).close(), flush=True), app.exit()))
app.exec()
sys.modules["IPython"] = types.SimpleNamespace(get_ipython=lambda: types.SimpleNamespace(active_eventloop="qt"))
print(csviz.explore(*rows).close(), flush=True)
"""


@pytest.mark.parametrize("maker", ["csviz", "pyplot"])
def test_it_blocks_in_a_script_and_returns_at_once_where_an_event_loop_runs(maker):
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    done = subprocess.run([sys.executable, "-c", SCRIPT, maker], capture_output=True, text=True, env=environment)
    assert done.stdout.split() == ["shown", "None", "True"] * 2 + ["True", "True"], done.stderr


def test_the_process_gets_its_settings_back_when_the_last_window_closes(launch, qapp):
    def state():
        return gc.isenabled(), sys.getswitchinterval(), qapp.styleSheet(), qapp.palette(), qapp.font()

    before = state()
    first, second = launch(), launch()
    first.window.close()
    assert before[0] and not gc.isenabled() and qapp.styleSheet()
    second.window.close()
    assert state() == before


def test_a_frozen_pipeline_is_explored_with_the_types_of_the_dataframe(qtbot):
    frame = pd.DataFrame({"store": RANDOM.integers(0, 6, 400), "member": RANDOM.random(400) < 0.5})
    labels = np.where((frame.store % 2 == 0) & frame.member, "bad", "good")
    pipeline = make_pipeline(OneHotEncoder(), DecisionTreeClassifier()).fit(frame, labels)
    app = Driver(explore(frame[["member", "store"]], labels, model=FrozenEstimator(pipeline)), qtbot)
    app.settle()
    counts, frame_shown = app.counts, app.renderer.frame
    app.window.close()
    assert counts.sum() == counts.trace() > 0 and frame_shown is not None and not app.notice
