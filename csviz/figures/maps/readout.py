"""This module lists a model's values at one point of a map, which the window shows under the pointer."""

from collections.abc import Sequence

import numpy as np

from csviz.common.arrays import Floats
from csviz.experiment.table_model import TableModel
from csviz.figures.maps.lattice import evaluate_on_plane
from csviz.figures.maps.plane import Plane
from csviz.runtime.decisions import Response

_MAX_LISTED = 4
_MIN_LISTED_SHARE = 0.005  # a smaller one would be written as 0.00


def values_at(plane: Plane, model: TableModel, x: float, y: float) -> str:
    """Return a line for the decision at a point, and one for each of the model's surfaces there."""
    response = evaluate_on_plane(plane, model, np.array([[x, y]]))
    costs = model.costs
    decision = int(response.decisions[0])
    lines = [f"decides {costs.actions[decision]}"]
    for title, names, shares in share_surfaces(model, response):
        lines.append(f"{title}: {_largest_shares(shares[0], names)}")
    if response.expected is not None:
        suffix = "" if model.surcharges is None else ", with surcharges"
        lines.append(f"expected {costs.wording.noun}{suffix}: {costs.wording.amount(response.expected[0, decision])}")
    return "\n".join(lines)


def share_surfaces(model: TableModel, response: Response) -> list[tuple[str, Sequence[str], Floats]]:
    """Return each of a response's arrays of shares, (n_points, n_names), with its title and its names."""
    costs = model.costs
    surfaces: list[tuple[str, Sequence[str], Floats]] = []
    if model.plays_game:
        surfaces.append(("predictor", costs.actions, response.preference))
    if response.belief is not None and (model.plays_game or not model.is_calibrated):
        surfaces.append(("adversary" if model.plays_game else "scores", costs.classes, response.belief))
    if response.probabilities is not None:
        surfaces.append(("probabilities", costs.classes, response.probabilities))
    return surfaces


def _largest_shares(shares: Floats, names: Sequence[str]) -> str:
    """List the largest shares with their names, as in "B (0.75), A (0.25)"."""
    largest = np.argsort(-shares, kind="stable")[:_MAX_LISTED]
    return ", ".join(f"{names[index]} ({shares[index]:.2f})" for index in largest if shares[index] >= _MIN_LISTED_SHARE)
