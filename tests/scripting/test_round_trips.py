"""Every field of an experiment survives its file, its command and its Python. A new one needs a line here."""

import shlex
from dataclasses import dataclass, fields, replace

import openpyxl
import pytest

import csviz
from csviz.cli.entry import parser_for
from csviz.common.errors import InputError
from csviz.costs.sheet import Cell
from csviz.data.dataset import ReadOptions, Source
from csviz.data.splits import Split
from csviz.experiment.experiment import Experiment
from csviz.experiment.run import run
from csviz.export.commands import as_command, as_python
from csviz.readers.costs.cells import parse_assumption, parse_cell
from csviz.readers.loading import load_dataset
from csviz.scripting import run_experiment
from csviz.scripting.request import open_request
from csviz.storage.experiment_file import Document, load_experiment, save_experiment
from tests.storage.samples import rich_experiment, shop, write_csv

# For each field, a value that the plain experiment does not have.
CHANGES = {
    "scores": lambda plain: {"leave": "age"},
    "data": lambda plain: plain.data.with_features(["plan", "age"]),
    "costs": lambda plain: replace(plain.costs.with_cell(1, 0, Cell(1 / 3)), unit="kg"),
    "split": lambda plain: Split("group", 0.4, "spend"),
    "model": lambda plain: "logistic",
    "settings": lambda plain: {"gmm-baseline": {"n_components": 1}},
    "tune_features": lambda plain: True,
    "seed": lambda plain: 7,
    "rows_a_year": lambda plain: 12_500.0,
    "class_shares": lambda plain: (1 / 3, 0.1, 5.0),
    "costs_are_features": lambda plain: True,
    "tuning_costs": lambda plain: plain.costs.with_cell(1, 0, Cell(8.0)),
    "current_actions": lambda plain: dict.fromkeys(plain.data.column("plan").categories, "stay"),
    "limits": lambda plain: (
        csviz.Limit(1 / 3, actual="leave"),
        csviz.Limit(0.9, predicted="stay", actual="leave"),
        csviz.Limit(precision_at_least=0.1, predicted="leave"),
    ),
    "confidence": lambda plain: 0.9,
    "colours": lambda plain: {"stay": "#123456"},
    "former_names": lambda plain: {"remain": "stay"},
}
# Colours and former names change no number, and a command names the settings chosen under the tuning costs.
ONLY_IN_FILES = {"colours", "former_names", "tuning_costs"}
READINGS = {
    "label": "4",
    "current": "plan",
    "weight": "spend",
    "ignore": ("age",),
    "numeric": ("spend",),
    "categorical": ("plan",),
    "sheet": "Sheet",
    "separator": ",",
    "header_row": 1,
    "decimal": ".",
    "encoding": "cp1252",
    "as_written": ("plan",),
    "merge": ("plan",),
    "month_first": ("plan",),
    "missing": ("age=-1", "plan=not known"),
}


@pytest.fixture
def plain(tmp_path):
    source = Source(str(write_csv(shop(), tmp_path / "shop.csv")), ReadOptions("outcome"))
    return rich_experiment("gmm-baseline", load_dataset(source))


@pytest.fixture(params=["file", "command", "python"])
def way(request):
    return request.param


@pytest.fixture
def round_trip(way, tmp_path, monkeypatch):
    def through_file(experiment):
        save_experiment(Document(experiment), tmp_path / "saved")
        return load_experiment(tmp_path / "saved").experiment

    def through_command(experiment):
        words = shlex.split(as_command(run(experiment), windows=False))
        return open_request(vars(parser_for(words[1]).parse_args(words[2:])))[0].experiment

    def through_python(experiment):
        ran = []
        monkeypatch.setattr(run_experiment, "run", lambda asked, stages: ran.append(asked) or run(asked, stages))
        exec(as_python(run(experiment)), {})
        return ran[0]

    return {"file": through_file, "command": through_command, "python": through_python}[way]


@pytest.mark.parametrize("name", [field.name for field in fields(Experiment)])
def test_a_field_of_the_experiment_survives(plain, round_trip, way, name):
    if name == "current_actions":
        source = replace(plain.data.origin, options=ReadOptions("outcome", current="plan"))
        plain = plain.with_data(load_dataset(source))
    if name == "confidence":
        plain = plain.with_limit((None, 0), 0.5)
    value = CHANGES[name](plain)
    assert value != getattr(plain, name)
    expected = getattr(plain, name) if name in ONLY_IN_FILES and way != "file" else value
    assert getattr(round_trip(replace(plain, **{name: value})), name) == expected


@pytest.mark.parametrize("name", [field.name for field in fields(ReadOptions)])
def test_a_reading_option_survives(plain, round_trip, tmp_path, name):
    source = plain.data.origin
    assert READINGS[name] != getattr(source.options, name)
    if name == "sheet":
        book = openpyxl.Workbook()
        for line in (tmp_path / "shop.csv").read_text().splitlines():
            book.active.append(line.split(","))
        book.save(tmp_path / "shop.xlsx")
        source = replace(source, path=str(tmp_path / "shop.xlsx"))
    source = replace(source, options=replace(source.options, **{name: READINGS[name]}))
    assert round_trip(Experiment.start(load_dataset(source), model="gmm-baseline")).data.origin == source


def test_ranges_and_formulas_survive(plain, round_trip):
    costs = plain.costs
    for place, text in {(0, 1): "-max(spend / 3 - 1, 0)", (1, 0): "1..30", (1, 2): "(0.1..0.5) * spend"}.items():
        costs = costs.with_cell(*place, parse_cell(text, ["spend"]))
    assert round_trip(replace(plain, costs=costs)).costs.cells == costs.cells


def test_assumptions_survive(plain, round_trip):
    assumptions = [parse_assumption("rate", "7.3%"), parse_assumption("fee", "-1..2")]
    cell = parse_cell("rate * spend + fee", ["spend"], assumed=["rate", "fee"])
    costs = plain.costs.with_cell(0, 1, cell, assumptions)
    assert round_trip(replace(plain, costs=costs)).costs == costs


def test_a_field_without_an_option_is_not_dropped_from_a_command(plain):
    @dataclass(frozen=True)
    class Grown(Experiment):
        patience: int = 0

    with pytest.raises(InputError, match="Save the experiment first"):
        as_command(run(Grown(**{field.name: getattr(plain, field.name) for field in fields(plain)}, patience=3)))


def test_a_keyword_may_be_the_word_that_follows_its_flag():
    in_words = csviz.run_experiment(generate="moons,rows_per_class=9", settings="alpha=0.5", seed="3")
    recipe = {"generator": "moons", "rows_per_class": 9}
    assert in_words.summary == csviz.run_experiment(generate=recipe, settings={"alpha": 0.5}, seed=3).summary
    with pytest.raises(InputError, match="settings: expected NAME=VALUE"):
        csviz.run_experiment(generate="moons", settings="alpha")
