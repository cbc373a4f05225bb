"""Writes the sample files of a new format version: `python -m tests.storage.make_released VERSION`.

Files of a version that has been released are never written again.
"""

import contextlib
import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from csviz.constraints.limit import Limit
from csviz.costs.cell import Cell
from csviz.data.dataset import Column, ReadOptions, Recipe, Source
from csviz.data.generators import generate
from csviz.data.splits import Split
from csviz.evaluation.summarise_training import with_training_summary
from csviz.experiment.experiment import Experiment
from csviz.experiment.run import run
from csviz.figures.scene import Viewpoint
from csviz.lessons.lesson import Lesson, Step
from csviz.models.catalog import MODELS
from csviz.readers.costs.cells import parse_cell
from csviz.scripting.request import open_request
from csviz.storage.experiment_file import Document, save_experiment
from csviz.storage.model_file import save_model
from csviz.storage.outputs import ProtectedFile
from tests.storage.fuzz import RELEASED
from tests.storage.samples import raw_columns, rich_experiment, shop, write_csv

FORMULA = "max(0.6 * spend - 2, 1)"


def full_document():
    """No field of version 1 has its default."""
    source = Source("shop.csv", ReadOptions("outcome", ("id",), ("age",), ("plan",), "One", ";", 2, ",", "cp1252"), "t")
    data = replace(shop(60), origin=source, declared_classes=("lapse", "leave", "stay"), notes=("A note.",))
    plain = rich_experiment(data=data)
    experiment = replace(
        plain.with_costs(plain.costs.transposed()),
        split=Split("group", 0.25, "spend", 3),
        seed=7,
        class_shares=(0.7, 0.2, 0.1),
        costs_are_features=True,
        colours={"stay": "#102030"},
    )
    viewpoint = Viewpoint(
        region=(20.0, 70.5, 0.0, 30.0),
        axes=("age", "spend"),
        principal=True,
        held={"plan": 2.0},
        probe=(41.0, 3.5),
        probe_pinned=True,
        cell=(3, 1),
        rows="train",
        points="all",
        surface="alone",
        alone=2,
        confusion="cost",
        randomised=True,
        layers=("bayes", "far", "gaussians", "rings", "unsure"),
        step=3,
    )
    generated = generate(Recipe("moons", 5, 2, 0.25, 1.5, 3))
    drawn = replace(generated, test_rows=2, origin=None)
    pins = (experiment.with_model("gmm"), Experiment.start(generated), Experiment.start(drawn, model="forest"))
    return Document(experiment, viewpoint, pins)


def fuller_document():
    """With all that version 2 added too."""
    document = full_document()
    old, plan = document.experiment, document.experiment.data.column("plan")
    today = Column("today", plan.values, ("keep", "let go", "phone"))
    data = replace(old.data, columns=(*old.data.columns, today), current="today", unlabelled={"phone": 3})
    costs = old.costs.with_cell(1, 2, Cell(1).between(2, 9)).with_cell(2, 0, parse_cell(FORMULA, ["spend"]))
    experiment = replace(
        old,
        data=data,
        costs=costs,
        split=replace(old.split, copies_together=True),
        scores={"leave": "age"},
        current_actions={"keep": "stay", "let go": "leave", "phone": "ask"},
        former_names={"remain": "stay"},
        limits=(Limit(0.4, actual="leave"), Limit(0.5, predicted="ask")),
        confidence=0.9,
        tune_features=True,
    )
    viewpoint = replace(document.viewpoint, layers=("far", "rings"))
    pins = (*document.pins, Experiment.start(generate(Recipe("moons", 5, 2, fresh_rows=7))))
    return Document(
        experiment, viewpoint, pins, tab="Rows", input_files=(ProtectedFile("costs.csv", holds_costs=True),)
    )


def experiments_by_rule():
    """One for each form that a model's stored state can take."""
    rich = rich_experiment(data=shop(30))
    flat = replace(rich, costs=rich.costs.without_action("ask").with_cell(0, 1, Cell(3)))
    few_trees = {"n_estimators": 5, "min_samples_leaf": 3}
    small = {"forest": few_trees, "metacost": few_trees, "boosting": {"n_rounds": 5}}
    every = {}
    for name in MODELS:
        settings = small.get(name, {})
        every[name] = replace(flat, model=name, settings={name: settings})
    ranged = rich.costs.with_cell(1, 2, Cell(1).between(2, 9)).with_cell(2, 0, parse_cell(FORMULA, ["spend"]))
    return every | {
        "kernel": rich_experiment(features="rbf", n_landmarks=8),
        "scores": rich_experiment().with_scores({"lapse": "age"}),
        "limit": replace(rich_experiment("gmm-baseline"), limits=(Limit(0.2, predicted="ask"),)),
        "range": replace(rich_experiment(), costs=ranged),
    }


def named_experiment(model):
    """With what version 4 added: actions of their own, gains, assumptions, a floor on precision and the rows a year."""
    lines = [
        "decision \\ actual (profit) [EUR],stay,leave,lapse",
        "wait,margin * spend,0,0",
        "offer,margin * spend - fee,uptake * spend - fee,-fee",
    ]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        options = {
            "data": write_csv(shop(240), Path("shop.csv")).name,
            "cost_lines": lines,
            "assume": ["margin=30%", "fee=1", "uptake=20%..40%"],
            "limits": ["predicted=offer,precision-at-least=40%"],
            "rows_a_year": 20_000,
            "model": model,
        }
        return open_request(options)[0].experiment


def lesson_document():
    """A person's own lesson, with the parts of a view that version 4 added."""
    first = named_experiment("scorecard")
    second = first.with_model("tree")
    viewpoint = Viewpoint(section=(20.0, 1.0, 60.0, 25.0), shows_section=True, pair=("tree", "gmm"), shows_pair=True)
    steps = (Step(first, text="Points."), Step(second, viewpoint, "Rows", (first,), "Questions.", "Drag the fee."))
    return Document(second, viewpoint, lesson=Lesson("Two rules", steps), step_index=1)


def messy_rows(n_rows, seed):
    """Return a table with what version 3 added: decimal commas, a missing code, many branches, dates and weights."""
    random = np.random.default_rng(seed)
    branch = random.integers(40, size=n_rows)
    day = np.datetime64("2024-01-01") + random.integers(200, size=n_rows)
    income = random.normal(50, 10, n_rows)
    is_unknown = random.random(n_rows) < 0.1
    log_odds = 3 * (branch % 2) + 3 * ~np.is_busday(day) + 2 * is_unknown + (50 - income) / 10 - 3
    is_bad = random.logistic(size=n_rows) < log_odds
    return pd.DataFrame(
        {
            "income": np.where(is_unknown, "-9999999", [f"{value:.3f}".replace(".", ",") for value in income]),
            "branch": [f"B{number}" for number in branch],
            "applied": day.astype(str),
            "cases": random.integers(1, 4, n_rows),
            "outcome": np.where(is_bad, "bad", "good"),
        }
    )


def write_messy_samples(version):
    """Write a model and an experiment with its fit, and return the model's decisions and the experiment's test cost."""
    model_path = RELEASED / f"v{version}-messy.csvizmodel"
    experiment_path = RELEASED / f"v{version}-fitted.csviz"
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        messy_rows(400, 0).to_csv("messy.csv", sep=";", index=False)
        document, _ = open_request({"data": "messy.csv", "weight": "cases", "limits": ["actual=bad,at-most=20%"]})
    result = run(document.experiment)
    save_model(with_training_summary(result), model_path, data=result.data)
    document = replace(document, input_files=())  # their paths are of the temporary folder
    save_experiment(document.with_fits(result.stages, [result], None), experiment_path)
    return {"decisions": " ".join(result.model.predict(messy_rows(100, 1))), "test_cost": result.test.mean_cost}


def write_samples(version):
    """Write every sample of a version, and what its models decide."""
    decisions = {}
    save_experiment(fuller_document(), RELEASED / f"v{version}.csviz")
    save_experiment(lesson_document(), RELEASED / f"v{version}-lesson.csviz")
    named = {f"named-{model}": named_experiment(model) for model in ("scorecard", "tree", "adversarial")}
    for name, experiment in (experiments_by_rule() | named).items():
        result = run(experiment)
        path = RELEASED / f"v{version}-{name}.csvizmodel"
        save_model(with_training_summary(result), path, data=result.data, with_training_rows=True)
        decisions[path.name] = " ".join(map(str, result.model.predict(raw_columns(shop()))))
    for name, content in {"decisions": decisions, "messy": write_messy_samples(version)}.items():
        (RELEASED / f"v{version}-{name}.json").write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    write_samples(int(sys.argv[1]))
