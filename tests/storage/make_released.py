"""Writes the sample files of a new format version: `python -m tests.storage.make_released VERSION`.

Files of a version that has been released are never written again.
"""

import json
import sys
from dataclasses import replace

from csviz.costs.cell import Cell
from csviz.costs.limit import Limit
from csviz.data.dataset import Column, ReadOptions, Recipe, Source
from csviz.data.generators import generate
from csviz.data.splits import Split
from csviz.evaluation.summarise_training import with_training_summary
from csviz.experiment.experiment import Experiment
from csviz.experiment.run import run
from csviz.figures.scene import Viewpoint
from csviz.models.catalog import MODELS
from csviz.readers.costs.cells import parse_cell
from csviz.storage.experiment_file import Document, save_experiment
from csviz.storage.model_file import save_model
from csviz.storage.outputs import ProtectedFile
from tests.storage.fuzz import RELEASED
from tests.storage.samples import raw_columns, rich_experiment, shop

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


if __name__ == "__main__":
    version, answers = int(sys.argv[1]), {}
    save_experiment(fuller_document(), RELEASED / f"v{version}.csviz")
    for name, experiment in experiments_by_rule().items():
        result, path = run(experiment), RELEASED / f"v{version}-{name}.csvizmodel"
        save_model(with_training_summary(result), path, data=result.data)
        answers[path.name] = " ".join(result.model.predict(raw_columns(shop())))
    (RELEASED / f"v{version}-decisions.json").write_text(json.dumps(answers, indent=1) + "\n", encoding="utf-8")
