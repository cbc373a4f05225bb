"""The window saves its fits, and reopens an experiment without training."""

from csviz.experiment import run
from csviz.storage.experiment_file import load_experiment
from tests.cli.calling import SAMPLES
from tests.storage.make_released import RELEASED
from tests.storage.test_saved_fits import no_blend_fitted


def test_a_saved_experiment_reopens_with_its_numbers_and_a_cost_edit_reuses_its_blend(
    launch, answer, tmp_path, monkeypatch
):
    monkeypatch.setattr(run, "DRAFT_ROWS", 30)  # so that these rows are as many as get a draft first
    app = launch(SAMPLES / "iris.csv")
    app.do("pin")
    app.type_cost(1, 2, "30")
    answer(saving=tmp_path / "saved.csviz")
    app.do("save")
    saved_counts = app.counts.tolist()
    app.type_cost(2, 1, "900")
    edited_counts = app.counts.tolist()
    app.window.close()

    with no_blend_fitted():
        again = launch(tmp_path / "saved.csviz")
        again.settle(background=True)
    assert (again.counts.tolist(), again.trainer.problem) == (saved_counts, "")
    assert len(again.renderer.background.pins) == 1
    again.do("save")
    assert len(load_experiment(tmp_path / "saved.csviz").fits) == 2
    with no_blend_fitted():
        again.type_cost(2, 1, "900")
    assert again.counts.tolist() == edited_counts != saved_counts


def test_an_older_experiment_says_that_it_is_trained_by_todays_methods(launch):
    assert "today's methods" in launch(RELEASED / "v1-cost-trained.csviz").notice
