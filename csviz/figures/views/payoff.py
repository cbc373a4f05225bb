"""This view draws the arithmetic behind the decision at the probed point, as a table with margins."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from csviz.common.arrays import Bools, Floats
from csviz.common.text import format_number, number_formatter, percent
from csviz.figures.elements import belief_name, format_belief, placeholder, risk_name
from csviz.figures.figure import Boxes, Figure, Layer, Region, Text
from csviz.figures.headings import ColumnHeadings
from csviz.figures.maps.probe import MIN_PLAYED_SHARE, Probe, probe_at
from csviz.figures.palette import Palette, mix_colours
from csviz.figures.scene import Scene
from csviz.figures.views.tables import CellTexts, cell_box, column_headings, draw_table

_POTENTIALS_NOTE = "A potential is a learnt bonus that the adversary gets for playing that class here."

# These sizes are in pixels.
_LETTER_WIDTH = 7
_LINE_HEIGHT = 17
_MAX_ROW_HEIGHT = 88
_NORMAL_ROW_HEIGHT = 64  # the text grows in a taller row


@dataclass(frozen=True)
class _ShareBar:
    """A small bar in a margin cell, which shows the share of an action or a class in its colour."""

    row: int
    column: int
    colour: str
    share: float


def payoff_table(scene: Scene) -> Figure:
    """Draw the game's payoff matrix at the probe, or for another model the terms of each action's risk."""
    probe = probe_at(scene)
    if probe.belief is None or probe.risk is None:
        return placeholder("Risks", "This model gives no probabilities.", scene.palette)
    if probe.potentials is None:
        return _risk_table(scene, probe, probe.belief, probe.risk)
    return _game_table(scene, probe, probe.belief, probe.potentials)


def _game_table(scene: Scene, probe: Probe, adversary: Floats, potentials: Floats) -> Figure:
    """Draw the payoff matrix (Eq. 9 of Asif et al.), with the potentials and both strategies in the margins."""
    predictor = probe.preference
    full_payoff = probe.costs + potentials
    actions = _most_important(scene, predictor, tie_break=-full_payoff @ adversary)
    classes = _most_important(scene, adversary, tie_break=predictor @ full_payoff)
    payoff = full_payoff[np.ix_(actions, classes)]
    costs = probe.costs[np.ix_(actions, classes)]
    format_payoff = number_formatter(max(np.ptp(probe.costs, axis=0).max(), np.abs(payoff).max() / 10))

    texts = []
    for row, share in zip(payoff, predictor[actions], strict=True):
        texts.append([format_payoff(value) for value in row] + [_format_share(share)])
    texts.append([format_payoff(potential) for potential in potentials[classes]])
    texts.append([_format_share(share) for share in adversary[classes]])
    terms = [f"{'+' if value >= 0 else '−'} {format_payoff(abs(value))}" for value in potentials[classes]]
    sums = [[f"{format_number(cost)} {term}" for cost, term in zip(row, terms, strict=True)] for row in costs]

    is_played = np.outer(predictor[actions] > MIN_PLAYED_SHARE, adversary[classes] > MIN_PLAYED_SHARE)
    palette = scene.palette
    bars = [
        _ShareBar(row, len(classes), palette.colour(action), predictor[action]) for row, action in enumerate(actions)
    ]
    bars += _class_bars(palette, len(actions) + 1, classes, adversary)
    risk_score = format_number(float(predictor @ probe.costs @ adversary))
    note = f"{_POTENTIALS_NOTE} Outlined: the equilibrium, with a risk score of {risk_score} before potentials."
    return _table_with_margins(
        scene,
        f"Cost + potential at {probe.point_text}",
        texts,
        amounts=payoff - payoff.min(),
        details=sums,
        outlined=[cell_box(*cell) for cell in np.argwhere(is_played).tolist()],
        row_names=[*_action_names(scene, actions), "potential", "adversary"],
        column_names=[*_class_names(scene, classes), "predictor"],
        bars=bars,
        note=note + _omission_note(actions, probe),
    )


def _risk_table(scene: Scene, probe: Probe, belief: Floats, risk: Floats) -> Figure:
    """Draw each cost times its class's share of the belief, with the shares and the risks in the margins."""
    result = scene.result
    actions = _most_important(scene, np.arange(len(risk)) == probe.decision, tie_break=-risk)
    classes = _most_important(scene, belief, tie_break=belief)
    wording = result.experiment.costs.wording
    costs = wording.signed(probe.costs[np.ix_(actions, classes)])
    terms = costs * belief[classes]
    max_risk = np.abs(risk[actions]).max()
    format_risk = number_formatter(max_risk)

    # A large cost magnifies the rounding of its share, and the printed products must be right to 1% of `max_risk`.
    magnification = np.clip(np.abs(costs).max() / (2 * max_risk or 1), 1, 1000)
    decimals = int(np.ceil(np.log10(magnification)))
    shares = [format_belief(result, share, decimals) for share in belief[classes]]
    texts = []
    for row, total in zip(terms, wording.signed(risk[actions]), strict=True):
        texts.append([format_risk(term) for term in row] + [format_risk(total)])
    texts.append(shares)
    products = [
        [f"{format_number(cost, 4)} × {share}" for cost, share in zip(row, shares, strict=True)] for row in costs
    ]

    chosen_row = actions.index(probe.decision)
    best = "greatest" if wording.gains else "least"
    return _table_with_margins(
        scene,
        f"{wording.noun.capitalize()} × {belief_name(result)} at {probe.point_text}",
        texts,
        amounts=wording.signed(terms),
        details=products,
        outlined=[(0, len(classes) + 1, chosen_row, chosen_row + 1)],
        row_names=[*_action_names(scene, actions), belief_name(result)],
        column_names=[*_class_names(scene, classes), risk_name(result)],
        bars=_class_bars(scene.palette, len(actions), classes, belief),
        note=f"A row adds up to its {risk_name(result)}; the {best} is outlined.{_omission_note(actions, probe)}",
    )


def _table_with_margins(
    scene: Scene,
    title: str,
    texts: CellTexts,
    *,
    amounts: Floats,
    details: CellTexts,
    outlined: Sequence[Region],
    row_names: list[str],
    column_names: list[str],
    bars: list[_ShareBar],
    note: str,
) -> Figure:
    """Call `draw_table`, limit the height of the rows, and add the bars.

    The table may not fill the plot, so the headings are drawn just above its cells, and not on the axis.
    """
    n_rows = len(row_names)
    plot_height = scene.plot_size[1]
    headings = column_headings(scene, row_names, column_names, n_classes=len(column_names) - 1)
    n_header_lines = 1 + headings.n_lines
    free_height = plot_height - n_header_lines * _LINE_HEIGHT
    row_height = min(max(free_height, 2 * _LINE_HEIGHT) / n_rows, _MAX_ROW_HEIGHT)
    table_pixels = round(n_rows * row_height * scene.density * scene.style.scale)
    figure = draw_table(
        replace(scene, pixels=(scene.pixels[0], table_pixels)),
        title,
        texts,
        amounts,
        details=details,
        outlined=outlined,
        names=(row_names, column_names),
        note=note,
        max_text_scale=max(row_height / _NORMAL_ROW_HEIGHT, 1),
    )

    # The next two are measured in rows, which are the unit of the y axis.
    line_height = _LINE_HEIGHT / row_height
    padding = max(free_height / row_height - n_rows, 0) / 2
    layers = [
        _bar_boxes(bars, line_height, scene.palette),
        *figure.layers,
        *_headings(scene, figure.x.label, headings, column_names[-1], line_height),
    ]
    y_axis = replace(figure.y, span=(n_rows + 0.02 + padding, -n_header_lines * line_height - padding))
    return replace(figure, x=replace(figure.x, visible=False), y=y_axis, layers=layers)


def _class_bars(palette: Palette, row: int, classes: list[int], shares: Floats) -> list[_ShareBar]:
    """Return a row of bars for the classes that are shown. `shares` has an entry for every class."""
    return [
        _ShareBar(row, column, palette.class_colour(actual), shares[actual]) for column, actual in enumerate(classes)
    ]


def _bar_boxes(bars: list[_ShareBar], line_height: float, palette: Palette) -> Boxes:
    """Return the bars as boxes. Each lies under its cell's number, so that its end never cuts through the number."""
    offset = min(0.5 + 0.7 * line_height, 0.8)
    regions = []
    for bar in bars:
        left = bar.column + 0.06
        top = bar.row + offset
        regions.append((left, left + 0.88 * float(bar.share), top, top + 0.13))
    return Boxes(regions, [mix_colours(palette.paper, bar.colour, 0.8) for bar in bars])


def _headings(
    scene: Scene, axis_label: str, classes: ColumnHeadings, margin_name: str, line_height: float
) -> list[Layer]:
    """Return the axis label, and under it the heading of each class and of the margin."""
    colour = scene.palette.muted
    names = list(classes.texts)
    n_columns = len(names) + 1
    column_width = scene.plot_size[0] / n_columns

    upper_y = -(classes.n_lines + 0.5) * line_height
    layers: list[Layer] = []
    if column_width < 0.75 * _LETTER_WIDTH * len(margin_name):  # the margin's name moves up, clear of its neighbour
        layers.append(Text(0, upper_y, axis_label, colour, anchor=(0, 0.5), scale=0.7))
        layers.append(Text(n_columns, upper_y, margin_name, colour, anchor=(1, 0.5), scale=0.7))
    else:
        layers.append(Text(len(names) / 2, upper_y, axis_label, colour, scale=0.9))
        names.append(margin_name)
    for column, name in enumerate(names):
        lines = name.split("\n")
        scale = min(max(column_width / (_LETTER_WIDTH * max(1, *map(len, lines))), 0.7), 0.9)
        layers.append(Text(column + 0.5, -0.5 * len(lines) * line_height, name, colour, scale=scale))
    return layers


def _most_important(scene: Scene, importance: Floats | Bools, tie_break: Floats) -> list[int]:
    """Return the indices of as many of the most important rows or columns as stay legible, in their own order."""
    width, height = scene.plot_size
    max_count = max(5, int(min(width / 52 - 1, height / 20 - 4)))
    ascending = np.lexsort((tie_break, np.round(importance.astype(float), 6)))
    return sorted(ascending[-max_count:].tolist())


def _action_names(scene: Scene, indices: list[int]) -> list[str]:
    """Return the names of these actions."""
    return [scene.result.experiment.costs.actions[index] for index in indices]


def _class_names(scene: Scene, indices: list[int]) -> list[str]:
    """Return the names of these classes."""
    return [scene.result.experiment.costs.classes[index] for index in indices]


def _format_share(share: float) -> str:
    """Format a share of a mixed strategy, with a dash for what is not played."""
    return percent(share) if share > MIN_PLAYED_SHARE else "–"


def _omission_note(shown_actions: list[int], probe: Probe) -> str:
    """Return a sentence to append to the note if some actions are left out, and otherwise ""."""
    if len(shown_actions) == len(probe.costs):
        return ""
    return f" Only the {len(shown_actions)} that matter most here are shown."
