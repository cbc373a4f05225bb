"""Writes the sample files of a new format version: `python -m tests.storage.make_released VERSION`.

Files of a version that has been released are never written again.
"""

import json
import sys
from dataclasses import replace

from csviz.data.dataset import ReadOptions, Recipe, Source
from csviz.data.generators import generate
from csviz.data.splits import Split
from csviz.experiment.experiment import Experiment
from csviz.experiment.run import run
from csviz.figures.scene import Viewpoint
from csviz.storage.experiment_file import Document, save_experiment
from csviz.storage.model_file import save_model
from tests.storage.fuzz import RELEASED
from tests.storage.samples import raw_columns, rich_experiment, shop


def full_document():
    """No field has its default."""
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


if __name__ == "__main__":
    version, answers = int(sys.argv[1]), {}
    save_experiment(full_document(), RELEASED / f"v{version}.csviz")
    for name, experiment in {
        "kernel": rich_experiment(features="rbf", n_landmarks=8),
        "quadratic": rich_experiment(),
        "mixture": rich_experiment("gmm", covariance_type="full", n_components=1),
    }.items():
        result, path = run(experiment), RELEASED / f"v{version}-{name}.csvizmodel"
        save_model(result.model, path, data=result.data)
        answers[path.name] = " ".join(result.model.predict(raw_columns(shop())))
    (RELEASED / f"v{version}-decisions.json").write_text(json.dumps(answers, indent=1) + "\n", encoding="utf-8")
