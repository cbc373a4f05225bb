"""Which model a person gets when they name none."""

import numpy as np
import pytest

from csviz import run_experiment
from csviz.scripting.request import open_request
from tests.cli.calling import SAMPLES, succeeds
from tests.evaluation.evidence_files import written


@pytest.fixture
def two_columns(tmp_path):
    random = np.random.default_rng(0)
    sick = random.random(160) < 0.3
    a, b = random.normal(size=(2, 160)) + sick
    return written(tmp_path / "two.csv", a=a.round(3), b=b.round(3), y=np.where(sick, "sick", "well"))


def model_for(**options):
    return open_request(options)[0].experiment.model


def test_a_data_file_gets_the_blend_and_generated_rows_the_game(two_columns):
    assert run_experiment(two_columns).model.name == "blend"
    assert model_for(data=SAMPLES / "loans.csv") == "blend"
    assert model_for(data=two_columns, settings={"random_state": 3}) == "blend"
    assert model_for(generate={"generator": "moons"}) == "adversarial"


@pytest.mark.parametrize(
    "options", [{"tune_features": True}, {"settings": {"alpha": 0.1}}, {"settings": ["features=rbf"]}], ids=str
)
def test_a_setting_of_the_game_implies_it_unless_a_model_is_named(two_columns, options):
    assert model_for(data=two_columns, **options) == "adversarial"
    assert model_for(data=two_columns, model="logistic", **options) == "logistic"


@pytest.mark.parametrize("view", ["adversary", "gap", "training", "payoff"])
def test_a_view_of_the_game_implies_it(two_columns, tmp_path, view):
    by_default, named = tmp_path / "default.png", tmp_path / "named.png"
    succeeds("plot", two_columns, "--view", view, "--dpi", "50", "--out", by_default)
    succeeds("plot", two_columns, "--view", view, "--dpi", "50", "--out", named, "--model", "adversarial")
    assert by_default.read_bytes() == named.read_bytes()


def test_a_score_with_many_blanks_is_still_one_cut_off(tmp_path):
    random = np.random.default_rng(0)
    sick = random.random(300) < 0.3
    score = np.where(np.arange(300) % 10, (random.normal(size=300) + 2 * sick).round(2).astype(str), "")
    path = written(tmp_path / "a.csv", score=score, y=np.where(sick, "sick", "well"))
    model = run_experiment(path, scores={"sick": "score"}).model
    assert model.predict({"score": [-2, 4, None]}).tolist() == ["well", "sick", None]
