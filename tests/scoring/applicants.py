"""Simulated loan applicants, and models trained on them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from csviz.costs.sheet import Cell, CostSheet
from csviz.evaluation.summarise_training import with_training_summary
from csviz.experiment.experiment import Experiment
from csviz.experiment.run import run
from csviz.readers.loading import dataset_from_text


def applicants(rows, seed):
    """Skewed amounts, a count with many ties, gaps, and categories both common and rare."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "score": rng.normal(650, 60, rows).round(),
            "amount": rng.lognormal(8, 0.8, rows).round(2),
            "arrears": rng.poisson(0.4, rows),
            "income": np.where(rng.random(rows) < 0.08, np.nan, rng.lognormal(10.5, 0.4, rows).round(-2)),
            "home": rng.choice(["rent", "own", "family", "boat"], rows, p=[0.5, 0.35, 0.14, 0.01]),
        }
    )
    odds = -1.6 - (frame.score - 650) / 45 + 0.7 * frame.arrears + 0.5 * (frame.home == "rent")
    return frame.assign(outcome=np.where(rng.logistic(size=rows) < odds, "bad", "good"))


def experiment_on(frame, model="logistic", **fields):
    """A bad loan costs its amount, a refused good one 600, and a review 350."""
    costs = CostSheet.of([[0, 600], [0, 0]], ("bad", "good")).with_cell(1, 0, Cell(1.0, "amount"))
    data = dataset_from_text(frame.to_csv(index=False))
    costs = replace(costs.with_action("review", 350), unit="EUR")
    return Experiment.start(data, costs, model=model, costs_are_features=True, **fields)


def model_on(frame, model="logistic", **fields):
    return with_training_summary(run(experiment_on(frame, model, **fields)))


def written(frame, path, **options):
    frame.to_csv(path, index=False, **options)
    return path
