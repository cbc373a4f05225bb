import json
import subprocess
import sys
from dataclasses import replace
from threading import Event

import numpy as np
import pytest
from PySide6.QtWidgets import QSlider

from csviz.cli import main
from csviz.common.quality import Quality
from csviz.costs.presets import cell_span
from csviz.costs.sheet import Cell
from csviz.examples.catalog import EXAMPLES
from csviz.experiment.interpolation import can_interpolate, run_interpolated
from csviz.experiment.run import run
from csviz.experiment.stages import Stages
from csviz.figures.views.catalog import draw
from tests.figures.examples import boundary


def disagreements(experiment, cells, positions):
    rng, stages, costs, shares = np.random.default_rng(0), Stages(), experiment.costs, []
    mistakes = [cell for cell in np.ndindex(costs.factors.shape) if cell[0] != cell[1]]
    for cell in map(tuple, rng.permutation(mistakes)[:cells].tolist()):
        if can_interpolate(experiment, cell, stages):
            for factor in (rng.random(positions) ** 2 * cell_span(costs, *cell)[1]).tolist():  # as the slider moves
                dragged = experiment.with_costs(costs.with_cell(*cell, Cell(factor)))
                guess, exact = (
                    np.append(result.train.decisions, result.test.decisions)
                    for result in (run_interpolated(dragged, cell, stages), run(dragged, stages))
                )
                shares.append(np.mean(guess != exact))
    return np.array(shares)


@pytest.mark.parametrize("model", ["adversarial", "gmm"])
def test_a_drag_decides_nearly_as_the_exact_model_does(model):
    shares = disagreements(replace(EXAMPLES["opening"].experiment(), model=model), cells=2, positions=5)
    assert len(shares) == 10 and shares.mean() < 0.01


def test_each_frame_of_a_drag_is_of_one_model_and_the_release_is_exact(app, answer, tmp_path, capsys):
    slider, seen = app.window.findChild(QSlider, "costSlider"), []
    start = app.session.experiment

    def look():
        result, figure = app.renderer.frame.scene.result, app.maps[0].figure
        X, y = result.data.X[result.test.rows], result.test.actual
        counts = np.zeros_like(app.counts)
        np.add.at(counts, (result.model.respond(X).decisions, y), 1)
        paid = (counts * result.experiment.costs.factors).sum() / counts.sum()
        agrees = (counts == app.counts).all() and float(app.window.outcome_panel.cost.text()) == pytest.approx(
            paid, 0.01
        )
        lines = [boundary(plot.figure) for plot in app.maps]
        own = boundary(draw("predictor", replace(app.renderer.frame.scene, pixels=app.maps[0].pixels)))
        agrees &= all(np.array_equal(line, own, equal_nan=True) for line in lines)
        seen.append((result, figure, agrees))

    app.window.frame_shown.connect(look)
    slider.setSliderDown(True)
    for value in (77, 111, 173):
        slider.setValue(value)
        app.settle()
    assert [(result.quality is Quality.PREVIEW, agrees) for result, _, agrees in seen] == [(True, True)] * 3
    assert len({id(figure) for _, figure, _ in seen}) == 3
    with app.qtbot.waitSignal(app.window.result_shown):
        slider.setSliderDown(False)
    final, fresh = app.renderer.frame.scene.result, run(app.session.experiment)
    assert len(seen) == 3 and final.quality is not Quality.PREVIEW  # the release is no newer edit
    np.testing.assert_array_equal(final.test.potentials, fresh.test.potentials)
    np.testing.assert_array_equal(app.counts, fresh.test.confusion)
    answer(saving=tmp_path / "dragged.csviz")
    app.do("saveAs")
    assert main(["run", str(tmp_path / "dragged.csviz"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["test"]["confusion"] == app.counts.tolist()
    app.do("undo")
    assert app.session.experiment is start


def test_the_words_follow_a_drag_and_only_edits_count_as_frames(app):
    slider, frames, outcome = app.window.cost_panel.slider, [], app.window.outcome_panel
    app.window.frame_shown.connect(lambda: frames.append(None))
    slider.setSliderDown(True)
    for value in (40, 150):
        slider.setValue(value)
        app.settle()
        assert outcome.sentence.text().startswith(f"{app.counts[app.session.viewpoint.cell]} row")
        assert app.renderer.frame.probe.result is app.trainer.result
    slider.setSliderDown(False)
    app.wheel(app.maps[0], (0, 0), 1)
    app.settle(background=True)
    assert len(frames) == 2


def test_the_opening_example_and_its_baseline_need_no_scikit_learn():
    code = """
import sys
from csviz.evaluation.baselines import cost_blind
from csviz.examples.catalog import EXAMPLES
from csviz.experiment.run import run
from csviz.experiment.stages import Stages
from csviz.figures.scene import Scene
from csviz.gui.work.frames import FigureRequest, render
result = run(EXAMPLES["opening"].experiment(), Stages())
scene = Scene(result, blind=cost_blind(result))
render(scene, {name: FigureRequest(name, scene) for name in ("predictor", "adversary")})
print({"sklearn", "pandas", "scipy.stats", "matplotlib"} & set(sys.modules))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "set()\n", done.stderr


def test_each_frame_that_is_announced_has_been_painted(app):
    slider, painted, announced = app.window.cost_panel.slider, [], []
    app.maps[0].area.paint_functions.append(lambda _: painted.append(app.maps[0].figure))
    app.window.frame_shown.connect(lambda: announced.append(painted[-1:] == [app.maps[0].figure]))
    slider.setSliderDown(True)
    for first in range(70, 190, 12):
        with app.qtbot.waitSignal(app.window.frame_shown, timeout=60_000):
            for value in range(first, first + 12, 4):
                slider.setValue(value)
    app.settle()
    assert len(announced) > 1 and all(announced)


def drag_to_a_first_frame(app):
    slider = app.window.cost_panel.slider
    app.window.loop.scheduler.clock = lambda: 0.0  # so that the clock cannot be what takes the next move
    slider.setSliderDown(True)
    with app.qtbot.waitSignal(app.window.frame_shown, timeout=60_000):
        slider.setValue(80)


def test_a_move_after_a_frame_is_taken_at_once_and_the_last_of_a_burst_is_never_lost(app):
    slider, taken = app.window.cost_panel.slider, app.trainer.edits_taken
    drag_to_a_first_frame(app)
    app.qtbot.waitUntil(lambda: not app.trainer.worker.busy)
    slider.setValue(120)
    assert app.trainer.edits_taken == taken + 2
    slider.setValue(160)
    slider.setValue(slider.maximum())
    slider.setSliderDown(False)
    assert app.cost(0, 3) == 10
    app.do("undo")
    assert app.cost(0, 3) == 1


def test_a_waiting_move_is_taken_when_training_ends_after_its_frame(app, monkeypatch):
    slider, taken, may_end = app.window.cost_panel.slider, app.trainer.edits_taken, Event()
    submit = app.trainer.worker.submit

    def lingering(work):
        yield from work()
        may_end.wait(20)

    monkeypatch.setattr(
        app.trainer.worker, "submit", lambda work, *rest, **how: submit(lambda: lingering(work), *rest, **how)
    )
    drag_to_a_first_frame(app)
    slider.setValue(slider.maximum())
    app.qtbot.waitUntil(lambda: not app.renderer.busy)  # or a later redraw would take the move
    assert app.trainer.edits_taken == taken + 1
    with app.qtbot.waitSignal(app.window.frame_shown):
        may_end.set()
    assert app.trainer.edits_taken == taken + 2 and app.cost(0, 3) == 10


def test_the_window_is_painted_while_a_slow_answer_is_awaited(app, monkeypatch):
    painted, is_seen = [], Event()
    app.maps[0].area.paint_functions.append(painted.append)
    monkeypatch.setattr(
        "csviz.gui.work.trainer.results_in_turn", lambda *_, **__: is_seen.wait(20) and app.trainer.result
    )
    app.costs.model().setData(app.costs.model().index(0, 3), 5)
    assert app.window.loop.scheduler.holds_painting
    app.maps[0].area.repaint_box()
    app.qtbot.waitUntil(lambda: bool(painted))
    assert app.trainer.worker.busy
    is_seen.set()
