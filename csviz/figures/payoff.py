"""The sums behind the decision at the probed point, as a table."""

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.text import format_number
from csviz.figures.charts import waiting
from csviz.figures.figure import Figure
from csviz.figures.probe import PLAYED, Probe, probe_at
from csviz.figures.tables import cell_box, table
from csviz.figures.view import Scene
from csviz.figures.wording import belief_name, percent, risk_name


def payoff_table(scene: Scene) -> Figure:
    probe = probe_at(scene)
    if probe.belief is None or probe.risk is None:
        return waiting("Risks", "This model gives no probabilities.", scene.palette)
    if probe.potentials is None:
        return _risks(scene, probe, probe.belief, probe.risk)
    return _game(scene, probe, probe.belief, probe.potentials)


def _game(scene: Scene, probe: Probe, adversary: Floats, potentials: Floats) -> Figure:
    """Eq. 9 of Asif et al."""
    payoff, predictor, sheet = probe.costs + potentials, probe.preference, scene.result.experiment.costs
    size = float(np.abs(payoff).max())

    def spelt(value: float) -> str:
        return format_number(value if abs(value) > 1e-12 * size else 0).replace("-", "−")

    def played(share: float) -> str:
        return percent(share) if share > PLAYED else "–"

    texts = [[*map(spelt, row), played(share)] for row, share in zip(payoff, predictor, strict=True)]
    texts += [list(map(spelt, potentials)), list(map(played, adversary))]
    sums = [
        [f"{spelt(cost)} {'−+'[int(add >= 0)]} {spelt(abs(add))}" for cost, add in zip(row, potentials, strict=True)]
        for row in probe.costs
    ]
    met = [cell_box(*cell) for cell in np.argwhere(np.outer(predictor > PLAYED, adversary > PLAYED)).tolist()]
    note = (
        f"Outlined: the equilibrium. Its value, {spelt(predictor @ payoff @ adversary)}, includes the potentials; "
        f"the expected cost is {sheet.amount(predictor @ probe.costs @ adversary)}."
    )
    return table(
        scene,
        f"Cost + potential at {probe.place}",
        texts,
        payoff - payoff.min(),
        details=sums,
        outlined=met,
        more_rows=["potential", "adversary"],
        more_columns=["predictor"],
        note=note,
    )


def _risks(scene: Scene, probe: Probe, belief: Floats, risk: Floats) -> Figure:
    parts, weight, total = probe.costs * belief, belief_name(scene.result), risk_name(scene.result)
    visible = 5e-4 * float(np.abs(risk).max())

    def spelt(value: float) -> str:
        return "≈0" if 0 < abs(value) < visible else format_number(value).replace("-", "−")

    texts = [[*map(spelt, row), spelt(whole)] for row, whole in zip(parts, risk, strict=True)]
    texts.append(list(map(percent, belief)))
    products = [
        [f"{format_number(cost)} × {percent(share)}" for cost, share in zip(row, belief, strict=True)]
        for row in probe.costs
    ]
    return table(
        scene,
        f"Cost × {weight} at {probe.place}",
        texts,
        parts,
        details=products,
        outlined=[(0, len(belief) + 1, probe.decision, probe.decision + 1)],
        more_rows=[weight],
        more_columns=[total],
        note=f"Each row adds up to its action's {total}. The least is outlined.",
    )
