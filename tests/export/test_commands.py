import json
import shlex
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from csviz.cli import main
from csviz.common.errors import InputError
from csviz.costs.sheet import Cell
from csviz.data.dataset import ReadOptions, Recipe, Source
from csviz.data.generators import generate
from csviz.data.splits import Split
from csviz.experiment.experiment import Experiment
from csviz.experiment.run import run
from csviz.export.commands import as_command, as_python
from csviz.readers.loading import load_dataset, read_data
from csviz.scripting.run_experiment import summary
from csviz.storage.experiment_file import Document, save_experiment
from tests.storage.samples import HOSTILE, rich_experiment, shop, write_csv


def words_of(command, folder):
    """As a real shell reads them, where there is one."""
    if shutil.which("sh") is None:
        return shlex.split(command)[1:]
    script = f"csviz() {{ printf '%s\\0' \"$@\"; }}\n{command}\n"
    printed = subprocess.run(["sh"], input=script.encode(), cwd=folder, capture_output=True, check=True).stdout
    return printed.decode().split("\0")[:-1]


def numbers(facts):
    return {key: value for key, value in facts.items() if key != "chosen"}


@pytest.fixture
def remade(tmp_path, capsys):
    """Runs both texts, checks their numbers, and gives the command."""

    def check(experiment, path=None):
        result = run(experiment)
        command, names = as_command(result, path, windows=False), {}
        assert main([*words_of(command, tmp_path), "--json"]) == 0
        assert numbers(json.loads(capsys.readouterr().out)) == numbers(summary(result))
        exec(as_python(result, path), names)
        assert numbers(names["run"].summary) == numbers(summary(result))
        return command

    return check


@pytest.fixture
def data(tmp_path):
    return read_data(write_csv(shop(), tmp_path / "my shop.csv"))


def test_generated_rows_and_typed_costs(remade):
    experiment = Experiment.start(generate(Recipe("rings", 20, 2, 0.3, 2.5, 4)), seed=9).with_setting(
        "alpha", np.float64(1 / 30)
    )
    command = remade(experiment.with_costs(experiment.costs.with_cell(0, 1, Cell(-1 / 3))))
    assert "--generate rings,rows_per_class=20,classes=2,overlap=0.3,imbalance=2.5,seed=4" in command


@pytest.mark.parametrize(
    "changes",
    [
        {"split": Split("folds", folds=3)},
        {"split": Split(test_fraction=0), "costs_are_features": True},
        {"split": Split("group", 0.4, "spend"), "seed": 3},
        {"split": Split("latest"), "class_shares": (1 / 3, 0.1, 5)},
    ],
    ids=str,
)
def test_all_that_the_window_can_set(remade, data, changes):
    assert remade(replace(rich_experiment("gmm-baseline", data), **changes)).startswith("csviz train")


def test_reader_options_a_test_file_and_chosen_columns(remade, tmp_path):
    path = tmp_path / "a.txt"
    path.write_text(
        "a\tb\tc\ty\n" + "".join(f"{i % 7},5\t{i % 3}\t{i * i % 11}\t{i % 2}\n" for i in range(40)), "cp1252"
    )
    options = ReadOptions("4", (), ("a",), ("b",), None, "\t", 1, ",", "cp1252")
    data = load_dataset(Source(str(path), options, str(path))).with_features(["c", "b"])
    assert "--separator tab" in remade(Experiment.start(data, model="gmm-baseline"))


@pytest.mark.parametrize("first", [0, 3, 5])
def test_hostile_names(remade, tmp_path, first):
    names = (HOSTILE * 2)[first : first + 6]
    data = read_data(write_csv(shop(60, names[:3], names[3:]), tmp_path / "it's $HOME.csv"), label="outcome")
    experiment = replace(rich_experiment("gmm-baseline", data), class_shares=(1.0, 2.0, 3.0))
    assert remade(experiment).startswith("csviz train")
    assert not (tmp_path / "owned").exists()


def test_settings_chosen_under_earlier_costs_are_restated(remade, data):
    experiment = Experiment.start(data, tune_features=True)
    edited = experiment.with_costs(experiment.costs.with_cell(0, 1, Cell(9.0)))
    assert "--set features=" in remade(edited)
    with pytest.raises(InputError, match="Save the experiment first: each fold"):
        as_command(replace(run(edited), experiment=replace(edited, split=Split("folds"))))


def test_a_chosen_kernel_is_restated_in_full(remade):
    experiment = Experiment.start(generate(Recipe("spirals", 40, 2, 0.1))).with_setting("features", "auto")
    assert "--set gamma=" in remade(experiment)


def test_painted_points_need_a_file_that_holds_them(remade, tmp_path):
    experiment, path = rich_experiment("gmm-baseline"), tmp_path / "a b.csviz"
    save_experiment(Document(replace(experiment, seed=1)), path)
    for stale in (None, path):
        with pytest.raises(InputError, match="Save the experiment first"):
            as_command(run(experiment), stale)
    save_experiment(Document(experiment), path)
    assert remade(experiment, path).startswith("csviz run")


def test_a_renamed_class_is_not_in_the_source():
    experiment = Experiment.start(generate(Recipe("moons", 10, 2)), model="gmm-baseline").renamed("A", "ill")
    with pytest.raises(InputError, match="a class was renamed"):
        as_command(run(experiment))


def test_a_data_file_that_has_changed_is_not_named(data, tmp_path):
    result = run(Experiment.start(data, model="gmm-baseline"))
    write_csv(shop(119), tmp_path / "my shop.csv")
    with pytest.raises(InputError, match="moved or changed"):
        as_python(result)


def test_windows_quotes_all_that_its_shells_would_read(data):
    experiment = rich_experiment("gmm-baseline", data)
    command = as_command(run(replace(experiment, costs=replace(experiment.costs, unit="a&b"))), windows=True)
    assert '--unit "a&b"' in command and '--cost-line "ask,2.2,2.2,2.2"' in command and "'" not in command
    for unit in ("%PATH%", "$x", 'a"b'):
        with pytest.raises(InputError, match="cannot be quoted"):
            as_command(run(replace(experiment, costs=replace(experiment.costs, unit=unit))), windows=True)
