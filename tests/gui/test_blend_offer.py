import numpy as np
import pytest

from csviz.evaluation.blend_suggestion import suggest_blend
from csviz.experiment.experiment import Experiment
from csviz.experiment.run import run
from csviz.readers.loading import dataset_from_text
from csviz.storage.experiment_file import Document, save_experiment


def linear_on(score):
    """A linear model, on three columns whose class is the sign of `score`."""
    X = np.random.default_rng(0).normal(size=(200, 3)).round(2)
    lines = [f"{a},{b},{c},{'yes' if score(a, b) > 0 else 'no'}" for a, b, c in X]
    data = dataset_from_text("\n".join(["a,b,c,class", *lines]))
    return Experiment.start(data, settings={"adversarial": {"features": "linear", "alpha": 1e-3}})


def test_one_click_switches_from_a_clearly_dearer_model(launch, tmp_path):
    save_experiment(Document(linear_on(lambda a, b: a * b)), tmp_path / "crossed.csviz")
    app = launch(tmp_path / "crossed.csviz")
    app.settle(background=True)
    notes, dear = app.window.outcome_panel.notes, app.trainer.result.test.mean_cost
    (card,) = (card for card in notes.cards if card.button.text() == "Use the blend")
    offered = float(card.text.text().split(": ")[1].split()[0])
    app.click(card.button)
    app.settle(background=True)
    assert app.session.experiment.model == "blend"
    assert app.trainer.result.test.mean_cost == pytest.approx(offered, abs=1e-3)
    assert offered < dear / 2
    assert "clearly less" not in notes.text()
    assert next(iter(app.trainer.result.model.learner_shares)) in app.window.model_panel.blend_summary.text()


def test_nothing_is_offered_where_the_model_is_as_good():
    assert suggest_blend(run(linear_on(lambda a, b: a + b))) is None
