"""The sums behind the decision at the probed point, as a table."""

import math
from collections.abc import Callable

import numpy as np

from csviz.common.arrays import Bools, Floats
from csviz.common.text import format_number, percent
from csviz.figures.charts import waiting
from csviz.figures.figure import Figure
from csviz.figures.maps.probe import PLAYED, Probe, probe_at
from csviz.figures.scene import Scene
from csviz.figures.views.tables import cell_box, table
from csviz.figures.wording import belief_name, risk_name


def payoff_table(scene: Scene) -> Figure:
    probe = probe_at(scene)
    if probe.belief is None or probe.risk is None:
        return waiting("Risks", "This model gives no probabilities.", scene.palette)
    if probe.potentials is None:
        return _risks(scene, probe, probe.belief, probe.risk)
    return _game(scene, probe, probe.belief, probe.potentials)


def _game(scene: Scene, probe: Probe, adversary: Floats, potentials: Floats) -> Figure:
    """Eq. 9 of Asif et al."""
    whole, predictor, sheet = probe.costs + potentials, probe.preference, scene.result.experiment.costs
    rows, columns = _foremost(scene, predictor, -whole @ adversary), _foremost(scene, adversary, predictor @ whole)
    payoff, costs, added = whole[np.ix_(rows, columns)], probe.costs[np.ix_(rows, columns)], potentials[columns]
    spelt = _speller(np.ptp(probe.costs, axis=0).max())

    def played(share: float) -> str:
        return percent(share) if share > PLAYED else "–"

    texts = [[*map(spelt, row), played(share)] for row, share in zip(payoff, predictor[rows], strict=True)]
    texts += [list(map(spelt, added)), list(map(played, adversary[columns]))]
    sums = [
        [f"{format_number(cost)} {'−+'[int(add >= 0)]} {spelt(abs(add))}" for cost, add in zip(row, added, strict=True)]
        for row in costs
    ]
    met = np.outer(predictor[rows] > PLAYED, adversary[columns] > PLAYED)
    value = float(predictor @ whole @ adversary)
    note = (
        f"Outlined: the equilibrium. Its value, {spelt(value)}, includes the potentials; "
        f"the expected cost is {sheet.amount(float(predictor @ probe.costs @ adversary))}."
    )
    return table(
        scene,
        f"Cost + potential at {probe.place}",
        texts,
        payoff - payoff.min(),
        details=sums,
        outlined=[cell_box(*cell) for cell in np.argwhere(met).tolist()],
        names=_names(scene, rows, columns, ["potential", "adversary"], "predictor"),
        note=note + _left_out(rows, probe),
    )


def _risks(scene: Scene, probe: Probe, belief: Floats, risk: Floats) -> Figure:
    weight, total = belief_name(scene.result), risk_name(scene.result)
    rows = _foremost(scene, np.arange(len(risk)) == probe.decision, -risk)
    columns = _foremost(scene, belief, belief)
    costs, shares, chosen = probe.costs[np.ix_(rows, columns)], belief[columns], rows.index(probe.decision)
    spelt = _speller(np.abs(risk[rows]).max())
    texts = [[*map(spelt, row), spelt(whole)] for row, whole in zip(costs * shares, risk[rows], strict=True)]
    products = [
        [f"{format_number(c)} × {percent(share)}" for c, share in zip(row, shares, strict=True)] for row in costs
    ]
    return table(
        scene,
        f"Cost × {weight} at {probe.place}",
        [*texts, list(map(percent, shares))],
        costs * shares,
        details=products,
        outlined=[(0, len(columns) + 1, chosen, chosen + 1)],
        names=_names(scene, rows, columns, [weight], total),
        note=f"A row adds up to its {total}; the least is outlined.{_left_out(rows, probe)}",
    )


def _foremost(scene: Scene, merit: Floats | Bools, then: Floats) -> list[int]:
    """As many as can be read, in their own order."""
    most = max(5, int(min(scene.room[0] / 52 - 1, scene.room[1] / 20 - 2)))
    return sorted(np.lexsort((then, np.round(merit.astype(float), 6)))[-most:].tolist())


def _names(
    scene: Scene, rows: list[int], columns: list[int], under: list[str], beside: str
) -> tuple[list[str], list[str]]:
    actions = scene.result.experiment.costs.actions
    return [actions[row] for row in rows] + under, [actions[column] for column in columns] + [beside]


def _left_out(rows: list[int], probe: Probe) -> str:
    return f" Only the {len(rows)} that matter most here are shown." if len(rows) < len(probe.costs) else ""


def _speller(size: float) -> Callable[[float], str]:
    """Numbers to the same last place, about a hundredth of `size`."""
    places = max(2 - math.floor(math.log10(size) + 0.3), 0) if size > 0 else 2

    def spelt(value: float) -> str:
        rounded = round(float(value), places)
        return "≈0" if value and not rounded else format_number(rounded, 4).replace("-", "−")

    return spelt
