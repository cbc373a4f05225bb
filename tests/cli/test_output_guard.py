"""No output of any command replaces an input, or is written in a format that its name does not promise.

The flags are found from the parsers, so a new one is tested as soon as it exists.
"""

import json
import os
import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest

import csviz
from csviz.cli.entry import COMMANDS, parser_for
from csviz.cli.options import INPUT_ARGUMENTS
from csviz.common.errors import InputError
from csviz.experiment.stages import Stages
from csviz.papers.catalog import STUDIES
from csviz.storage.experiment_file import Document, load_experiment, save_experiment
from tests.cli.calling import SAMPLES, refusal, succeeds
from tests.storage.make_released import RELEASED

OUTPUT_FLAGS = [
    (command, action.option_strings[0])
    for command in COMMANDS
    for action in parser_for(command)._actions
    if action.dest in (parser_for(command).get_default("outputs") or {})
]
FILE_FLAGS = [(command, flag) for command, flag in OUTPUT_FLAGS if command != "reproduce"]

# The names of values that are no files. An argument with any other must be declared an input or an output.
NOT_FILES = {"columns", "model", "study", "width", "height"}
FILE_WORDS = {"FILE", "DIR", "FOLDER", "PATH", "DATA", "MODEL", "EXPERIMENT", "FIGURE", "HTML"}

SUFFIXES = ["", ".csv", ".png"]
TRAINING = ["data", "--test", "test", "--costs", "costs"]
QUICK = ["--model", "gmm-baseline"]


@pytest.fixture(scope="module")
def saved_project(tmp_path_factory):
    """A folder of inputs and the work saved from them."""
    folder = tmp_path_factory.mktemp("project")
    rows = pd.read_csv(SAMPLES / "iris.csv")
    for number, name in enumerate(["data", "test", "new", "kept_data"]):
        rows[number::4].to_csv(folder / name, index=False)
    shutil.copy(SAMPLES / "iris_costs.csv", folder / "costs")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        succeeds("train", "kept_data", *QUICK, "--save-experiment", "other_experiment", "--out", "other_model")
        succeeds("train", *TRAINING, *QUICK, "--save-experiment", "experiment", "--out", "model")
        document = load_experiment("experiment")
        kept = load_experiment("other_experiment")
        inputs = (*kept.input_files, *document.input_files)
        save_experiment(Document(document.experiment, pins=(kept.experiment,), input_files=inputs), "experiment")
    return folder


@pytest.fixture
def project(saved_project, tmp_path, monkeypatch):
    """The project after it was moved, as the working directory."""
    folder = shutil.copytree(saved_project, tmp_path / "moved")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def no_training(monkeypatch):
    monkeypatch.setattr(Stages, "fit", lambda *_: pytest.fail("it trained before it refused"))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def starts_of(command):
    """Return the ways to start a command, each with the files that its outputs must spare."""
    made_from = ["data", "test", "costs"]
    from_experiment = ["experiment", "kept_data", *made_from]
    if command == "predict":
        return [(["experiment", "new"], ["new", *from_experiment]), (["model", "new"], ["new", "model", *made_from])]
    if command == "export":
        return [(["experiment"], from_experiment), (["model"], ["model", *made_from])]
    if command == "run":
        return [(["experiment"], from_experiment)]
    return [(["experiment"], from_experiment), (TRAINING, made_from)]


def accepts(command, flag, suffix):
    """Return whether a flag takes a name with this suffix, so that the command goes on to miss its input."""
    start = ["absent", "new"] if command == "predict" else ["absent"]
    return "must end in" not in refusal(command, *start, flag, f"out{suffix}")


@pytest.mark.parametrize("command", COMMANDS)
def test_every_argument_that_names_a_file_is_a_declared_input_or_output(command):
    parser = parser_for(command)
    declared = {*INPUT_ARGUMENTS, *(parser.get_default("outputs") or {})}
    for action in parser._actions:
        takes_text = action.nargs != 0 and action.choices is None
        names_a_file = action.metavar is None or action.metavar in FILE_WORDS or action.type is Path
        says_it_writes = "write " in (action.help or "")
        if takes_text and (names_a_file or says_it_writes) and action.dest not in NOT_FILES:
            assert action.dest in declared, f"add {action.option_strings} with options.add_output"


@pytest.mark.parametrize(("command", "flag"), FILE_FLAGS)
def test_no_output_replaces_an_input_under_any_name(project, no_training, command, flag):
    suffix = next(suffix for suffix in SUFFIXES if accepts(command, flag, suffix))
    for path in list(project.iterdir()):
        Path(f"{path.name}-hard{suffix}").hardlink_to(path)
        if os.name == "posix":
            Path(f"{path.name}-soft{suffix}").symlink_to(path)
    before = contents(project)
    for start, inputs in starts_of(command):
        for name in inputs:
            refusal(command, *start, flag, name)
            for link in project.glob(f"{name}-*"):
                assert "also an input" in refusal(command, *start, flag, link), (start, link)
    assert contents(project) == before


@pytest.mark.parametrize("source", ["experiment", "model"])
def test_inputs_are_spared_after_they_were_moved_and_edited(project, source):
    for name in ("data", "costs"):
        with Path(name).open("a") as stream:
            stream.write("\n")
        assert "also an input" in refusal("predict", source, "new", "--out", name)


def test_another_file_of_the_same_name_is_replaced(project):
    Path("scored").mkdir()
    for _ in range(2):
        succeeds("predict", "model", "new", "--out", "scored/data")


def test_the_inputs_of_an_older_experiment_are_spared_beside_it(project, no_training):
    shutil.copy(RELEASED / "v2.csviz", "old.csviz")
    shutil.copy("costs", "costs.csv")
    (project / "elsewhere").mkdir()
    os.chdir("elsewhere")
    assert "also an input" in refusal("predict", "../old.csviz", "../new", "--out", "../costs.csv")


def test_a_model_file_does_not_name_its_inputs(saved_project):
    with zipfile.ZipFile(saved_project / "model") as archive:
        text = archive.read("content.json").decode()
    assert [file["path"] for file in json.loads(text)["input_files"]] == ["", "", ""]
    assert saved_project.name not in text


def test_save_model_spares_the_inputs_of_a_run_and_of_a_model_file(project):
    before = contents(project)
    run = csviz.run_experiment("data", test="test", costs="costs", model="gmm-baseline")
    for model in (run.model, csviz.load_model("model")):
        for name in ("data", "test", "costs", "experiment"):
            with pytest.raises(InputError, match="would be overwritten"):
                csviz.save_model(model, name)
    assert contents(project) == before


@pytest.mark.parametrize(("command", "flag"), FILE_FLAGS)
def test_no_output_replaces_saved_work_of_another_kind(project, no_training, command, flag):
    start, _ = starts_of(command)[0]
    others = {"other_experiment", "other_model"}
    if command in ("train", "run"):
        others.remove("other_model" if flag == "--out" else "other_experiment")
    for name in others:
        assert "is a saved" in refusal(command, *start, flag, name)


@pytest.mark.parametrize(("command", "flag"), FILE_FLAGS)
@pytest.mark.parametrize("name", ["rule.pmml", "rule.js", "rule.JSON", "rule.xls"])
def test_a_suffix_that_promises_another_format_is_refused(project, no_training, command, flag, name):
    start, _ = starts_of(command)[0]
    assert "must end in" in refusal(command, *start, flag, name)
    assert not Path(name).exists()


def test_text_is_separated_as_its_suffix_says(project):
    succeeds("predict", "model", "new", "--out", "scored.tsv")
    succeeds("predict", "model", "scored.tsv", "--out", "scored.csv", "--for-spreadsheet")
    assert "decision" in pd.read_csv("scored.tsv", sep="\t")
    assert "decision" in pd.read_csv("scored.csv", sep=",")


@pytest.mark.parametrize(
    "words",
    [
        ["train", "data", "--out", "both", "--save-experiment", "./both"],
        ["predict", "model", "new", "--out", "both", "--report", "../moved/both"],
        ["compare", "data", "--out", "both.csv", "--plot", "both.csv"],
    ],
)
def test_two_outputs_cannot_be_one_file(project, no_training, words):
    assert "two outputs" in refusal(*words)


def test_no_frame_of_an_animation_replaces_an_input(project, no_training):
    Path("frame-003.png").hardlink_to("costs")
    assert "also an input" in refusal("plot", "experiment", "--animate", "cost", "--out", "frame.png")
    assert not Path("frame-001.png").exists()


def test_no_output_goes_into_a_folder_of_parts(project, no_training):
    Path("parts").mkdir()
    pd.read_csv("new").to_parquet("parts/part-0.parquet")
    assert "also an input" in refusal("predict", "model", "parts", "--out", "parts/scored.parquet")


def test_a_study_replaces_no_data_set(project):
    Path("sets/iris").mkdir(parents=True)
    Path("out").mkdir()
    shutil.copy("data", "sets/iris/train.csv")
    Path("out", f"{STUDIES['adversarial-benchmark'].tables[0]}.csv").hardlink_to("sets/iris/train.csv")
    assert "also an input" in refusal("reproduce", "adversarial-benchmark", "--data", "sets", "--out", "out")


@pytest.mark.parametrize("name", ["svm", "csovo", "csova"])
def test_support_vectors_are_refused_before_training(project, no_training, name):
    document = load_experiment("experiment")
    save_experiment(Document(document.experiment.with_model(name)), "svm")
    for words in (["train", "data", "--model", name], ["run", "svm"], ["export", "svm"]):
        assert "--with-training-rows" in refusal(*words, "--out", "out")
    assert not Path("out").exists()


def test_support_vectors_leave_only_when_they_are_asked_for(project):
    succeeds("train", "data", "--model", "svm", "--save-experiment", "svm.csviz")
    succeeds("run", "svm.csviz", "--out", "svm", "--with-training-rows")
    succeeds("predict", "svm", "new", "--out", "scored.csv")
    assert "support vectors" in refusal("export", "svm", "--out", "svm.py")
    succeeds("export", "svm", "--out", "svm.py", "--with-training-rows")
    with pytest.raises(InputError, match="with_training_rows=True"):
        csviz.save_model(csviz.load_model("svm"), "again")


def test_an_older_kernel_model_leaves_again_only_with_its_rows(project):
    old = RELEASED / "v2-blend.csvizmodel"
    assert "earlier release" in refusal("export", old, "--out", "old.py")
    with pytest.raises(InputError, match="earlier release"):
        csviz.save_model(csviz.load_model(old), "again")
    csviz.save_model(csviz.load_model(old), "again", with_training_rows=True)
    assert "earlier release" in refusal("export", "again", "--out", "old.py")
    succeeds("export", "again", "--out", "old.py", "--with-training-rows")
