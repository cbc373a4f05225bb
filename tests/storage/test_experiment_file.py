import json
from dataclasses import fields, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csviz.common.errors import InputError
from csviz.data.dataset import Column, Dataset
from csviz.experiment.experiment import Experiment
from csviz.experiment.run import run
from csviz.figures.scene import Viewpoint
from csviz.scripting.run_experiment import summary
from csviz.storage.experiment_file import Document, load_experiment, save_experiment
from tests.storage.make_released import full_document
from tests.storage.samples import members_of, rewrite, rich_experiment, shop


def reopened(document, path):
    save_experiment(document, path)
    return load_experiment(path)


def test_the_whole_state_comes_back_and_gives_the_same_numbers(tmp_path):
    document = full_document()
    back = reopened(document, tmp_path / "a")
    assert back == document
    assert summary(run(back.experiment)) == summary(run(document.experiment))


def test_no_field_is_forgotten(tmp_path):
    def names(kind):
        return {field.name for field in fields(kind)}

    save_experiment(Document(rich_experiment()), tmp_path / "a")
    content = json.loads(members_of(tmp_path / "a")["content.json"])
    assert set(content["experiment"]) == names(Experiment)
    assert set(content["datasets"][0]["columns"][0]) == names(Column)
    assert set(content["datasets"][0]) - {"recipe", "source"} == names(Dataset) - {"origin"}


def test_shared_rows_are_stored_once(tmp_path):
    experiment = rich_experiment()
    pins = (experiment.with_model("gmm"), experiment.renamed("stay", "keep"))
    save_experiment(Document(experiment, pins=pins), tmp_path / "a")
    assert sum(name.startswith("arrays/") for name in members_of(tmp_path / "a")) == len(experiment.data.columns) + 2


@given(
    st.lists(
        st.text(min_size=1).filter(lambda name: name.strip() not in ("", "ask")), min_size=3, max_size=3, unique=True
    )
)
def test_any_names_come_back(tmp_path_factory, names):
    experiment = replace(rich_experiment(data=shop(6, names, names)), colours=dict.fromkeys(names, "#000000"))
    document = Document(experiment, Viewpoint(held=dict.fromkeys(names, 1.0)))
    assert reopened(document, tmp_path_factory.getbasetemp() / "names") == document


def test_names_cannot_pass_for_an_array(tmp_path):
    document = Document(rich_experiment(), Viewpoint(held={"array": 1.0, "type": 2.0, "shape": np.float64(3)}))
    assert reopened(document, tmp_path / "a") == document


def test_an_empty_canvas_is_saved(tmp_path):
    document = Document(Experiment.start(shop(0)))
    assert reopened(document, tmp_path / "a") == document


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda c: c["experiment"].update(data=9), "data is missing"),
        (lambda c: c["experiment"].update(seed="7"), r"experiment\.seed does not hold"),
        (lambda c: c["experiment"].update(seed=True), r"experiment\.seed does not hold"),
        (lambda c: c["experiment"].update(model="os.system"), "no model"),
        (lambda c: c["experiment"].update(colours={"stay": "red;x"}), "colour"),
        (lambda c: c["experiment"].pop("costs"), "costs is missing"),
        (lambda c: c["view"].update(region=[1, 1, 0, 2]), "region is empty"),
        (lambda c: c["view"].update(rows="both"), r"view\.rows"),
        (lambda c: c["datasets"][0].update(features=["nothing"]), "features"),
        (lambda c: c["datasets"][0].update(test_rows=60), "test rows"),
        (lambda c: c["datasets"][0]["classes"].pop(), "label is not one of the classes"),
        (lambda c: c["datasets"][0]["columns"][2]["categories"].pop(), "categories"),
        (lambda c: c["datasets"][0].update(y=c["datasets"][1]["y"]), "differ in length"),
    ],
)
def test_a_field_that_does_not_fit_is_named(tmp_path, change, reason):
    save_experiment(full_document(), tmp_path / "a")
    rewrite(tmp_path / "a", change)
    with pytest.raises(InputError, match=reason):
        load_experiment(tmp_path / "a")
