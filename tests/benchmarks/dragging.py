"""How often a drag's approximate model decides otherwise than the exact one. `python -m tests.benchmarks.dragging`

Each line is over every mistake's cell (at most four), at slider positions drawn evenly, on training and test rows.
"""

import os
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

from csviz.costs.presets import cell_span
from csviz.costs.sheet import Cell
from csviz.examples.catalog import EXAMPLES
from csviz.experiment.interpolation import can_interpolate, interpolated
from csviz.experiment.run import run
from csviz.experiment.stages import Stages
from csviz.scripting.request import open_request


def disagreements(experiment, cells=4, positions=8):
    rng, stages, costs, shares = np.random.default_rng(0), Stages(), experiment.costs, []
    mistakes = [cell for cell in np.ndindex(costs.factors.shape) if cell[0] != cell[1]]
    for cell in map(tuple, rng.permutation(mistakes)[:cells].tolist()):
        if can_interpolate(experiment, cell, stages):
            for factor in (rng.random(positions) ** 2 * cell_span(costs, *cell)[1]).tolist():  # as the slider moves
                dragged = experiment.with_costs(costs.with_cell(*cell, Cell(factor)))
                guess, exact = (
                    np.append(result.train.decisions, result.test.decisions)
                    for result in (interpolated(dragged, cell, stages), run(dragged, stages))
                )
                shares.append(np.mean(guess != exact))
    return np.array(shares)


def main():
    warnings.simplefilter("ignore")
    experiments = {name: example.experiment() for name, example in EXAMPLES.items()}
    if data := os.environ.get("CSVIZ_TEST_DATA"):
        credit = Path(data, "costs", "german_credit.csv")
        document, _ = open_request({"data": credit, "costs": credit.with_stem("german_credit_costs")})
        experiments["German credit"] = document.experiment
    print("| data | model | mean | worst |\n| --- | --- | ---: | ---: |")
    for name, experiment in experiments.items():
        for model in ("adversarial", "gmm"):
            if len(shares := disagreements(replace(experiment, model=model))):
                print(f"| {name} | `{model}` | {shares.mean():.2%} | {shares.max():.2%} |", flush=True)


if __name__ == "__main__":
    main()
