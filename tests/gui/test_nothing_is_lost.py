"""The window asks before it loses another program's changes or reveals training rows, and spares every input."""

import os
import shutil

import pytest

from csviz.storage.experiment_file import load_experiment
from tests.cli.calling import SAMPLES, succeeds

CANCEL, SAVE_AS, REPLACE = None, 0, 1
QUICK = ["--model", "gmm-baseline"]


@pytest.fixture
def project(tmp_path):
    """Data and costs, with the experiment and the model saved from them, after all were moved together."""
    folder = tmp_path / "project"
    folder.mkdir()
    data = shutil.copy(SAMPLES / "iris.csv", folder / "data.csv")
    costs = shutil.copy(SAMPLES / "iris_costs.csv", folder / "costs.csv")
    succeeds("train", data, "--costs", costs, *QUICK, "--save-experiment", folder / "e.csviz", "--out", folder / "m")
    return folder.rename(tmp_path / "moved")


def seed_in(path):
    return load_experiment(path).experiment.seed


@pytest.mark.parametrize("choice", [CANCEL, SAVE_AS, REPLACE])
def test_save_asks_when_another_program_changed_the_experiment(launch, answer, project, choice):
    path = project / "e.csviz"
    app = launch(path)
    asked = answer(saving=project / "mine.csviz", choice=choice)
    app.type_cost(0, 1, "16")
    app.do("save")
    assert asked == []

    saved = path.stat()
    succeeds("train", project / "data.csv", *QUICK, "--seed", 7, "--save-experiment", path)
    os.utime(path, ns=(saved.st_atime_ns, saved.st_mtime_ns))
    app.type_cost(0, 1, "17")
    app.do("save")
    assert len(asked) == 1 and "Another program has changed e.csviz" in asked[0]
    assert seed_in(path) == (0 if choice == REPLACE else 7)
    assert (project / "mine.csviz").exists() == (choice == SAVE_AS)
    assert app.window.isWindowModified() == (choice is CANCEL)
    app.do("save")
    assert len(asked) == (2 if choice is CANCEL else 1)


@pytest.mark.parametrize("choice", [CANCEL, REPLACE])
def test_save_costs_asks_when_another_program_changed_the_cost_file(launch, answer, project, choice):
    costs = project / "costs.csv"
    app = launch(project / "e.csviz")
    asked = answer(saving=costs, choice=choice)
    for text in ("16", "17"):
        app.type_cost(0, 1, text)
        app.do("saveCosts")
    assert asked == []

    costs.write_text(costs.read_text().replace("17", "99"))
    app.do("saveCosts")
    assert len(asked) == 1 and "Another program has changed costs.csv" in asked[0]
    assert ("99" in costs.read_text()) == (choice is CANCEL)


@pytest.mark.parametrize("opened", ["e.csviz", "m"])
def test_no_export_replaces_the_inputs_of_a_moved_experiment_or_model(launch, answer, project, opened):
    app = launch(project / opened)
    before = {path: path.read_bytes() for path in project.iterdir()}
    for path in before:
        answer(opening=SAMPLES / "iris.csv", saving=path)
        for command in ("score", "python"):
            app.session.notify(None)
            app.score() if command == "score" else app.do(command)
            assert "would be overwritten" in app.notice, (command, path)
    assert {path: path.read_bytes() for path in project.iterdir()} == before


def test_an_export_under_another_format_s_suffix_is_refused(launch, answer, project):
    app = launch(project / "e.csviz")
    answer(opening=SAMPLES / "iris.csv", saving=project / "rule.pmml")
    for command in ("python", "model", "score", "saveAs"):
        app.session.notify(None)
        app.score() if command == "score" else app.do(command)
        assert "cannot be written as .pmml" in app.notice, command
    assert not (project / "rule.pmml").exists()


@pytest.mark.parametrize(("command", "name"), [("model", "svm.csvizmodel"), ("python", "svm.py")])
def test_a_model_that_holds_rows_is_exported_only_after_a_question(launch, answer, project, command, name):
    app = launch(project / "e.csviz")
    asked = answer(saving=project / f"plain-{name}")
    app.do(command)
    assert asked == [] and (project / f"plain-{name}").exists()

    app.session.edit("model", lambda experiment: experiment.with_model("svm"))
    app.settle()
    for choice in (None, 0):
        answer(saving=project / name, choice=choice)
        app.do(command)
        assert "support vectors" in asked.pop()
        assert (project / name).exists() == (choice == 0)
