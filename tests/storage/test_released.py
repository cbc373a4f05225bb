"""Files saved by earlier releases must open whole, for ever."""

import json
from dataclasses import replace

import pytest

from csviz import run_experiment
from csviz.data.dataset import Source
from csviz.experiment.stages import Stages
from csviz.runtime.reading.columns import Notation
from csviz.storage.experiment_file import load_experiment
from csviz.storage.model_file import load_model
from tests.cli.calling import succeeds
from tests.storage.fuzz import RELEASED, fuzz
from tests.storage.make_released import experiments_by_rule, full_document, fuller_document, lesson_document, messy_rows
from tests.storage.samples import raw_columns, rich_experiment, shop

DECISIONS = json.loads((RELEASED / "v1-decisions.json").read_text(encoding="utf-8"))
DECISIONS_2 = json.loads((RELEASED / "v2-decisions.json").read_text(encoding="utf-8"))
LATER_VERSIONS = (3, 4)
LATER_DECISIONS = {
    name: decisions
    for version in LATER_VERSIONS
    for name, decisions in json.loads((RELEASED / f"v{version}-decisions.json").read_text(encoding="utf-8")).items()
}
CONFUSIONS = json.loads((RELEASED / "v1-confusions.json").read_text(encoding="utf-8"))


def without_notation(document):
    """Return the document as the released formats hold it: they do not say how the data's file wrote its numbers."""

    def unrecorded(experiment):
        if not isinstance(experiment.data.origin, Source):
            return experiment
        return replace(experiment, data=replace(experiment.data, notation=Notation(None)))

    return replace(document, experiment=unrecorded(document.experiment), pins=tuple(map(unrecorded, document.pins)))


def test_a_version_1_experiment_opens_whole():
    document = load_experiment(RELEASED / "v1.csviz")
    expected = without_notation(full_document())
    assert (document.experiment, document.viewpoint, document.pins[0]) == (
        expected.experiment,
        expected.viewpoint,
        expected.pins[0],
    )
    data, (_, generated, drawn) = document.experiment.data, document.pins
    assert (data.notes, data.declared_classes) == (("A note.",), ("lapse", "leave", "stay"))
    assert (generated.data.origin, len(generated.data)) == (expected.pins[1].data.origin, 10)
    assert (drawn.data.origin, drawn.data.test_rows, drawn.model) == (None, 2, "forest")


@pytest.mark.parametrize("name", CONFUSIONS)
def test_a_version_1_experiment_is_trained_by_todays_methods_and_says_so_once(name, tmp_path):
    experiment = load_experiment(RELEASED / name).experiment
    assert not experiment.tune_features and "teacher" not in experiment.parameters
    first = succeeds("train", RELEASED / name, "--save-experiment", tmp_path / "again")
    again = succeeds("run", tmp_path / "again")
    assert (first.err.count("today's methods"), again.err.count("today's methods")) == (1, 0)
    assert first.out == again.out


@pytest.mark.parametrize("name", DECISIONS)
def test_a_version_1_model_decides_as_it_did(name):
    model = load_model(RELEASED / name)
    assert model.predict(raw_columns(shop())).tolist() == DECISIONS[name].split()
    assert (model.costs, model.label, model.features) == (rich_experiment().costs, "outcome", ("age", "plan"))


def test_a_version_2_experiment_opens_whole():
    document, expected = load_experiment(RELEASED / "v2.csviz"), without_notation(fuller_document())
    assert (document.experiment, document.viewpoint, document.tab) == (expected.experiment, expected.viewpoint, "Rows")
    assert document.input_files == expected.input_files and document.pins[0] == expected.pins[0]
    assert (len(document.pins[3].data), document.pins[3].data.fresh_rows) == (17, 7)


@pytest.mark.parametrize("name", DECISIONS_2)
def test_a_version_2_model_decides_as_it_did(name):
    model = load_model(RELEASED / name)
    assert model.predict(raw_columns(shop())).tolist() == DECISIONS_2[name].split()
    assert model.costs == experiments_by_rule()[name.removeprefix("v2-").removesuffix(".csvizmodel")].costs


def messy_figures(version):
    return json.loads((RELEASED / f"v{version}-messy.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("version", LATER_VERSIONS)
def test_a_later_experiment_opens_whole(version):
    document = load_experiment(RELEASED / f"v{version}.csviz")
    expected = fuller_document()
    assert (document.experiment, document.viewpoint, document.tab) == (expected.experiment, expected.viewpoint, "Rows")
    assert document.input_files == expected.input_files and document.pins[0] == expected.pins[0]


def test_a_version_4_lesson_opens_whole():
    document = load_experiment(RELEASED / "v4-lesson.csviz")
    expected = lesson_document()
    assert (document.lesson, document.step_index, document.viewpoint) == (expected.lesson, 1, expected.viewpoint)
    costs = document.experiment.costs
    assert (costs.actions, costs.gains, document.experiment.rows_a_year) == (("wait", "offer"), True, 20_000)
    assert sorted(map(str, costs.assumptions)) == ["fee=1", "margin=30%", "uptake=20%..40%"]
    assert document.experiment.limits[0].precision_at_least == 0.4


@pytest.mark.parametrize("name", LATER_DECISIONS)
def test_a_later_model_decides_as_it_did(name):
    decisions = load_model(RELEASED / name).predict(raw_columns(shop()))
    assert list(map(str, decisions)) == LATER_DECISIONS[name].split()


@pytest.mark.parametrize("version", LATER_VERSIONS)
def test_a_later_model_of_a_messy_table_decides_as_it_did(version):
    model = load_model(RELEASED / f"v{version}-messy.csvizmodel")
    assert model.features == ("income", "branch", "applied")
    assert model.predict(messy_rows(100, 1)).tolist() == messy_figures(version)["decisions"].split()


@pytest.mark.parametrize("version", LATER_VERSIONS)
def test_a_later_experiment_gives_its_numbers_without_training(version, monkeypatch):
    monkeypatch.setattr(Stages, "fit", lambda *_: pytest.fail("it trained"))
    reopened = run_experiment(RELEASED / f"v{version}-fitted.csviz")
    assert reopened.summary["test"]["mean_cost"] == pytest.approx(messy_figures(version)["test_cost"])
    assert reopened.model.predict(messy_rows(100, 1)).tolist() == messy_figures(version)["decisions"].split()


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", ["v1.csviz", *DECISIONS])
def test_a_damaged_file_is_refused_or_usable(name, tmp_path):
    ends = fuzz(RELEASED / name, tmp_path / "damaged", range(120))
    assert ends["refused"] > ends["usable"] > 0
