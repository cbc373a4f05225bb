"""The sums behind the decision at the probed point, as a table."""

from dataclasses import replace

import numpy as np

from csviz.common.arrays import Bools, Floats
from csviz.common.text import format_number, number_formatter, percent, shortened
from csviz.figures.elements import POTENTIALS, belief_name, belief_text, risk_name, waiting
from csviz.figures.figure import Boxes, Figure, Layer, Text
from csviz.figures.maps.probe import PLAYED, Probe, probe_at
from csviz.figures.palette import mix_colours
from csviz.figures.scene import Scene
from csviz.figures.views.tables import cell_box, table

_LINE, _LETTER, _TALLEST_ROW = 17, 7, 88  # pixels
_ROOMY_ROW = 64  # pixels; the text grows in a taller one


def payoff_table(scene: Scene) -> Figure:
    probe = probe_at(scene)
    if probe.belief is None or probe.risk is None:
        return waiting("Risks", "This model gives no probabilities.", scene.palette)
    if probe.potentials is None:
        return _risks(scene, probe, probe.belief, probe.risk)
    return _game(scene, probe, probe.belief, probe.potentials)


def _game(scene: Scene, probe: Probe, adversary: Floats, potentials: Floats) -> Figure:
    """Eq. 9 of Asif et al."""
    whole = probe.costs + potentials
    predictor = probe.preference
    rows, columns = _foremost(scene, predictor, -whole @ adversary), _foremost(scene, adversary, predictor @ whole)
    payoff, costs, added = whole[np.ix_(rows, columns)], probe.costs[np.ix_(rows, columns)], potentials[columns]
    spelt = number_formatter(max(np.ptp(probe.costs, axis=0).max(), np.abs(payoff).max() / 10))

    def played(share: float) -> str:
        return percent(share) if share > PLAYED else "–"

    texts = [[*map(spelt, row), played(share)] for row, share in zip(payoff, predictor[rows], strict=True)]
    texts += [list(map(spelt, added)), list(map(played, adversary[columns]))]
    sums = [
        [f"{format_number(cost)} {'−+'[int(add >= 0)]} {spelt(abs(add))}" for cost, add in zip(row, added, strict=True)]
        for row in costs
    ]
    met = np.outer(predictor[rows] > PLAYED, adversary[columns] > PLAYED)
    risk_score = format_number(float(predictor @ probe.costs @ adversary))
    note = f"{POTENTIALS} Outlined: the equilibrium, with a risk score of {risk_score} before potentials."
    names = _names(scene, rows, columns, ["potential", "adversary"], "predictor")
    figure = table(
        _under_heads(scene, len(texts)),
        f"Cost + potential at {probe.place}",
        texts,
        payoff - payoff.min(),
        details=sums,
        outlined=[cell_box(*cell) for cell in np.argwhere(met).tolist()],
        names=names,
        note=note + _left_out(rows, probe),
        largest=_text_scale(scene, len(texts)),
    )
    shares = {(at, len(columns)): (action, predictor[action]) for at, action in enumerate(rows)}
    shares |= {(len(rows) + 1, at): (actual, adversary[actual]) for at, actual in enumerate(columns)}
    return _headed(scene, figure, names, shares)


def _risks(scene: Scene, probe: Probe, belief: Floats, risk: Floats) -> Figure:
    weight, total = belief_name(scene.result), risk_name(scene.result)
    rows = _foremost(scene, np.arange(len(risk)) == probe.decision, -risk)
    columns = _foremost(scene, belief, belief)
    costs, shares, chosen = probe.costs[np.ix_(rows, columns)], belief[columns], rows.index(probe.decision)
    size = np.abs(risk[rows]).max()
    spelt = number_formatter(size)
    # A large cost magnifies its share's rounding, and the products must multiply out to a hundredth of `size`.
    places = int(np.ceil(np.log10(np.clip(np.abs(costs).max() / (2 * size or 1), 1, 1000))))
    percents = [belief_text(scene.result, share, places) for share in shares]
    texts = [[*map(spelt, row), spelt(whole)] for row, whole in zip(costs * shares, risk[rows], strict=True)]
    products = [[f"{format_number(c, 4)} × {share}" for c, share in zip(row, percents, strict=True)] for row in costs]
    names = _names(scene, rows, columns, [weight], total)
    figure = table(
        _under_heads(scene, len(texts) + 1),
        f"Cost × {weight} at {probe.place}",
        [*texts, percents],
        costs * shares,
        details=products,
        outlined=[(0, len(columns) + 1, chosen, chosen + 1)],
        names=names,
        note=f"A row adds up to its {total}; the least is outlined.{_left_out(rows, probe)}",
        largest=_text_scale(scene, len(texts) + 1),
    )
    return _headed(scene, figure, names, {(len(rows), at): (one, belief[one]) for at, one in enumerate(columns)})


def _row_height(scene: Scene, count: int) -> float:
    return min(max(scene.room[1] - 2 * _LINE, 2 * _LINE) / count, _TALLEST_ROW)


def _text_scale(scene: Scene, count: int) -> float:
    return max(_row_height(scene, count) / _ROOMY_ROW, 1)


def _under_heads(scene: Scene, count: int) -> Scene:
    """With the room that `count` rows get."""
    height = count * _row_height(scene, count) * scene.density * scene.style.scale
    return replace(scene, pixels=(scene.pixels[0], round(height)))


def _headed(
    scene: Scene, figure: Figure, names: tuple[list[str], list[str]], shares: dict[tuple[int, int], tuple[int, float]]
) -> Figure:
    """Moves the columns' names above their cells. `shares` are bars in the margins, in an action's colour."""
    palette, (rows, columns) = scene.palette, names
    height, width = _row_height(scene, len(rows)), scene.room[0] / len(columns)
    line, spare = _LINE / height, max((scene.room[1] - 2 * _LINE) / height - len(rows), 0) / 2
    under = min(0.5 + 0.7 * line, 0.8)  # so that a bar's end never cuts through its number
    layers: list[Layer] = [
        Boxes(
            [
                (along + 0.06, along + 0.06 + 0.88 * float(share), down + under, down + under + 0.13)
                for (down, along), (_, share) in shares.items()
            ],
            [mix_colours(palette.paper, palette.colour(action), 0.8) for action, _ in shares.values()],
        ),
        *figure.layers,
    ]
    if is_narrow := width < 0.75 * _LETTER * len(columns[-1]):  # the margin's head moves up, clear of its neighbour
        layers.append(Text(0, -1.5 * line, figure.x.label, palette.muted, (0, 0.5), scale=0.7))
        layers.append(Text(len(columns), -1.5 * line, columns[-1], palette.muted, (1, 0.5), scale=0.7))
    else:
        layers.append(Text((len(columns) - 1) / 2, -1.5 * line, figure.x.label, palette.muted, scale=0.9))
    for at, name in enumerate(columns[:-1] if is_narrow else columns):
        text = name if at == len(columns) - 1 else shortened(name, max(3, int(width / (0.75 * _LETTER))))
        scale = min(max(width / (_LETTER * len(text)), 0.7), 0.9)
        layers.append(Text(at + 0.5, -0.5 * line, text, palette.muted, scale=scale))
    down = replace(figure.y, span=(len(rows) + 0.02 + spare, -2 * line - spare))
    return replace(figure, x=replace(figure.x, visible=False), y=down, layers=layers)


def _foremost(scene: Scene, merit: Floats | Bools, then: Floats) -> list[int]:
    """As many as can be read, in their own order."""
    most = max(5, int(min(scene.room[0] / 52 - 1, scene.room[1] / 20 - 4)))
    return sorted(np.lexsort((then, np.round(merit.astype(float), 6)))[-most:].tolist())


def _names(
    scene: Scene, rows: list[int], columns: list[int], under: list[str], beside: str
) -> tuple[list[str], list[str]]:
    actions = scene.result.experiment.costs.actions
    return [actions[row] for row in rows] + under, [actions[column] for column in columns] + [beside]


def _left_out(rows: list[int], probe: Probe) -> str:
    return f" Only the {len(rows)} that matter most here are shown." if len(rows) < len(probe.costs) else ""
