"""A readable rule in words. Applied by hand, the text gives the model's own decisions: no number in it is rounded.

The phrases take a function `quote` for a person's names, which is `repr` in text and something plainer in a picture.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from typing import Self

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.text import counted, exact_number, joined, percent
from csviz.costs.cell import Cell
from csviz.costs.sheet import CostSheet
from csviz.costs.wording import Wording
from csviz.models.fitted import ModelCosts
from csviz.runtime.decisions import regrets
from csviz.runtime.formula import Formula
from csviz.runtime.rules.bands import Bands
from csviz.runtime.rules.scorecard import POINTS_TO_DOUBLE, Scorecard
from csviz.runtime.rules.tree import Question, QuestionTree

Quote = Callable[[str], str]
Table = list[list[str]]

HIGHEST_TOTAL_SENTENCE = "Decide on the class with the highest total, or the first of any that tie."
BLANKS_SENTENCE = "A blank answers no, unless the question names it."

_MAX_NAMES_BESIDE_OTHERS = 4  # the band of unknown categories names its own only if they are this few
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_LEVEL_NAMES = {"hour": tuple(str(hour) for hour in range(24)), "weekday": _WEEKDAYS, "month": _MONTHS}


@dataclass(frozen=True, eq=False)
class Terms:
    """The names and the costs in which a rule is stated, all in the estimator's order."""

    costs: ModelCosts  # those that the model acts on, with any limits' surcharges
    own_costs: Floats  # (actions, classes): those that price its decisions
    formulas: Table | None = None  # where costs differ by row and are known, each one that it acts on, as shown
    wording: Wording = field(default_factory=Wording)

    @classmethod
    def of(cls, costs: ModelCosts) -> Self:
        """Return the terms of a bare model, which knows only the costs that it acts on."""
        return cls(costs, costs.values)

    def with_sheet(self, sheet: CostSheet, own_costs: Floats, surcharges: Floats | None) -> Self:
        """Return the terms of a model that acts on a `sheet` without ranges. The arrays are in the sheet's order."""
        actions, classes = sheet.estimator_order
        wording = sheet.wording

        def formula(action: int, actual: int) -> str:
            """Return the exact text of one cost."""
            cell = sheet.substituted.cells[action][actual]
            if sheet.cells[action][actual].assumed:
                cell = _cell_without_noise(cell)
            text = str(wording.signed(cell))
            surcharge = 0.0 if surcharges is None else wording.signed(surcharges[action, actual])
            return f"{text} {'+' if surcharge > 0 else '-'} {exact_number(abs(surcharge))}" if surcharge else text

        formulas = [[formula(action, actual) for actual in classes] for action in actions] if sheet.columns else None
        return replace(self, own_costs=own_costs[np.ix_(actions, classes)], formulas=formulas, wording=wording)

    @property
    def classes(self) -> list[str]:
        """The classes' names."""
        return [str(name) for name in self.costs.classes]

    @property
    def actions(self) -> list[str]:
        """The actions' names."""
        return [str(name) for name in self.costs.actions]


def rule_text(rule: Scorecard | QuestionTree, terms: Terms) -> str:
    """Return the whole rule, as several lines."""
    lines = _scorecard_lines(rule, terms) if isinstance(rule, Scorecard) else _tree_lines(rule, terms)
    return "\n".join(lines)


# Columns and bands


def variable_name(bands: Bands, quote: Quote = repr) -> str:
    """Name the column, or the part of a date, that is cut into these bands."""
    name = quote(bands.column.name)
    return f"{bands.cycle} of {name}" if bands.cycle else name


def band_phrase(bands: Bands, band: int, quote: Quote = repr) -> str:
    """Say which values are in a band, as in "12 to below 24" or "'a', 'b', or blank"."""
    if bands.column.is_number:
        values = _number_phrases(bands.edges)[band : band + 1]
    elif bands.is_ordered:
        values = ["any date"][band:]
    elif bands.cycle:
        values = _level_runs(bands, band)
    else:
        categories = zip(bands.column.categories or (), bands.level_bands, strict=True)
        values = [quote(name) for name, own_band in categories if own_band == band]
        if band == bands.unseen:
            values = [*values, "any other"] if len(values) <= _MAX_NAMES_BESIDE_OTHERS else ["any other"]
    if band != bands.blank:
        return joined(values, "or")
    return f"{', '.join(values)}, or blank" if values else "blank"


def _number_phrases(edges: Sequence[float]) -> list[str]:
    """Describe the range of numbers in each band."""
    texts = [exact_number(edge) for edge in edges]
    if not texts:
        return ["any number"]
    between = [f"{low} to below {high}" for low, high in pairwise(texts)]
    return [f"below {texts[0]}", *between, f"{texts[-1]} or more"]


def _level_runs(bands: Bands, band: int) -> list[str]:
    """Name the hours, weekdays or months of a band, with three or more in a row as "first to last"."""
    assert bands.cycle is not None
    phrases = []
    levels = zip(_LEVEL_NAMES[bands.cycle], bands.level_bands, strict=True)
    for own_band, run in groupby(levels, key=lambda level: level[1]):
        names = [name for name, _ in run]
        if own_band == band:
            phrases += [f"{names[0]} to {names[-1]}"] if len(names) > 2 else names
    return phrases


# Deciding from probabilities


def least_cost_sentence(terms: Terms) -> str:
    """Say how the probabilities decide, to stand before `cost_table`."""
    wording = terms.wording
    sentence = f"Take the action of {wording.best} expected {wording.noun}, or the first of any that tie"
    if terms.costs.differ_by_row and terms.formulas is None:
        return f"{sentence}, under the row's own {wording.plural}."
    return f"{sentence}: multiply its {wording.plural} by the probabilities, and add."


def cost_table(terms: Terms, quote: Quote = repr) -> Table:
    """Return the costs that the rule acts on, with a header, or no rows if they come with each row to decide."""
    if terms.costs.differ_by_row and terms.formulas is None:
        return []
    numbers = [[exact_number(value) for value in row] for row in terms.wording.signed(terms.costs.values)]
    header = ["Action", *(f"if actually {quote(name)}" for name in terms.classes)]
    rows = zip(terms.actions, terms.formulas or numbers, strict=True)
    return [header, *([quote(action), *cells] for action, cells in rows)]


# The scorecard


def scored_classes(rule: Scorecard) -> list[int]:
    """Return the classes that have a column of points."""
    return list(range(len(rule.start))) if rule.scored_class is None else [rule.scored_class]


def has_cut_offs(rule: Scorecard, terms: Terms) -> bool:
    """Return whether one total alone gives the action."""
    return rule.scored_class is not None and not terms.costs.differ_by_row


def cut_off_rows(rule: Scorecard, terms: Terms) -> list[tuple[str, int, str]]:
    """Return each range of totals, with its action and the range of the scored class's probability."""
    cut_offs = rule.cut_offs(terms.costs.values, terms.costs.scale)
    totals = rule.possible_totals()
    lowest = cut_offs[0][0]
    chances = rule.probabilities(totals)[:, rule.scored_class]
    lasts = [*(first - 1 for first, _ in cut_offs[1:]), lowest + len(totals) - 1]
    rows = []
    for index, ((first, action), last) in enumerate(zip(cut_offs, lasts, strict=True)):
        if len(cut_offs) == 1:
            phrase = "any"
        elif index == 0:
            phrase = f"{last} or less"
        elif index == len(cut_offs) - 1:
            phrase = f"{first} or more"
        else:
            phrase = f"{first} to {last}"
        ends = dict.fromkeys(percent(chances[total - lowest]) for total in (first, last))
        rows.append((phrase, action, " to ".join(ends)))
    return rows


def probability_sentence(rule: Scorecard, terms: Terms, quote: Quote = repr) -> str:
    """Say how the totals give the probabilities."""
    if rule.scored_class is None:
        return f"Each class's probability is in proportion to 2 ^ (its total / {POINTS_TO_DOUBLE})."
    name = quote(terms.classes[rule.scored_class])
    return f"The odds of {name} are even at a total of 0, and double with every {POINTS_TO_DOUBLE} points."


def highest_total_wins(terms: Terms) -> bool:
    """Return whether the actions are the classes and all mistakes are alike, so that no arithmetic is needed."""
    if terms.costs.differ_by_row or terms.actions != terms.classes:
        return False
    values = regrets(terms.costs.values)
    return bool(values.any() and (values == values.max() * (1 - np.eye(len(values)))).all())


def _scorecard_lines(rule: Scorecard, terms: Terms) -> list[str]:
    """Return the points, and then how their totals decide."""
    classes = scored_classes(rule)
    table = [["Points for", *(repr(terms.classes[index]) for index in classes)]]
    table.append(["Start", *map(str, rule.start[classes])])
    for characteristic in rule.characteristics:
        table.append([variable_name(characteristic.bands)])
        for band, points in enumerate(characteristic.points):
            table.append([f"  {band_phrase(characteristic.bands, band)}", *map(str, points[classes])])
    lines = ["Scorecard: to the start, add the points of one line for each column.", "", *_aligned(table), ""]
    lines.append(probability_sentence(rule, terms))

    if has_cut_offs(rule, terms):
        header = ["Total", "Decision", f"Probability of {terms.classes[classes[0]]!r}"]
        rows = [[totals, repr(terms.actions[action]), chances] for totals, action, chances in cut_off_rows(rule, terms)]
        return [*lines, "", *_aligned([header, *rows], str.ljust)]
    if highest_total_wins(terms):
        return [*lines, HIGHEST_TOTAL_SENTENCE]
    return [*lines, *_least_cost_lines(terms)]


# The tree


def yes_band(question: Question) -> int:
    """Return the band that answers yes. It is chosen so that a blank or an unknown category can go unmentioned."""
    bands = question.bands
    if bands.column.categories is not None:
        return 1 - bands.unseen
    sets_blanks_apart = not bands.edges and len(set(bands.level_bands)) < 2
    return bands.blank if sets_blanks_apart else 1 - bands.blank


def answer_phrase(question: Question, quote: Quote = repr) -> str:
    """Say which values answer yes."""
    return band_phrase(question.bands, yes_band(question), quote)


def branches(question: Question) -> tuple[int, int]:
    """Return the nodes that yes and no lead to."""
    yes = yes_band(question)
    return question.children[yes], question.children[1 - yes]


def leaf_probabilities(rule: QuestionTree, leaf: int, terms: Terms, quote: Quote = repr) -> list[str]:
    """Return each class that is possible at a leaf, with its exact probability."""
    pairs = zip(terms.classes, rule.probabilities[leaf], strict=True)
    return [f"{quote(name)} {np.format_float_positional(chance, trim='-')}" for name, chance in pairs if chance]


def _tree_lines(rule: QuestionTree, terms: Terms) -> list[str]:
    """Return the questions, each indented below the answer that leads to it."""
    actions = rule.leaf_actions(terms.costs.values, terms.costs.scale)

    def leaf_text(leaf: int) -> str:
        """Say what happens at a leaf."""
        rows = counted(int(rule.n_rows[leaf]), "training row")
        if terms.costs.differ_by_row:
            return f"probabilities {', '.join(leaf_probabilities(rule, leaf, terms))}  ({rows})"
        cost = terms.wording.amount(float(terms.own_costs[actions[leaf]] @ rule.probabilities[leaf]))
        return f"decide {terms.actions[actions[leaf]]!r}  ({rows}, expected {terms.wording.noun} {cost} a row)"

    def node_lines(node: int, answer: str, indent: str) -> Iterator[str]:
        """Yield the lines of a subtree."""
        if node >= len(rule.questions):
            yield f"{indent}{answer}{leaf_text(node - len(rule.questions))}"
            return
        question = rule.questions[node]
        yield f"{indent}{answer}Is {variable_name(question.bands)} {answer_phrase(question)}?"
        for child_answer, child in zip(("yes: ", "no: "), branches(question), strict=True):
            yield from node_lines(child, child_answer, f"{indent}    ")

    lines = [f"Tree: follow the answers from the top. {BLANKS_SENTENCE}", "", *node_lines(0, "", "")]
    return [*lines, "", *_least_cost_lines(terms)] if terms.costs.differ_by_row else lines


# Layout


def _least_cost_lines(terms: Terms) -> list[str]:
    """Return the sentence on how probabilities decide, and the costs that it refers to."""
    table = cost_table(terms)
    return [least_cost_sentence(terms), *(["", *_aligned(table)] if table else [])]


def _aligned(table: Table, justify: Callable[[str, int], str] = str.rjust, max_width: int = 60) -> list[str]:
    """Lay out a table whose first column is on the left. A cell longer than `max_width` does not widen its column."""
    widths = [
        max((len(row[index]) for row in table if index < len(row) and len(row[index]) <= max_width), default=0)
        for index in range(len(table[0]))
    ]
    lines = []
    for first, *others in table:
        cells = [justify(cell, width) for cell, width in zip(others, widths[1:], strict=False)]
        lines.append("  ".join([first.ljust(widths[0]), *cells]).rstrip())
    return lines


def _cell_without_noise(cell: Cell) -> Cell:
    """Return a cost without the rounding errors that arithmetic on its assumptions has left in its numbers."""
    cell = cell.with_factor(_without_noise(cell.factor))
    if cell.formula is None:
        return cell
    steps = tuple(_without_noise(step) if isinstance(step, float) else step for step in cell.formula.steps)
    return replace(cell, formula=Formula(steps))


def _without_noise(value: float) -> float:
    """Return a short decimal that differs from a value only by floating-point error, or else the value itself.

    So 0.7 * 0.08 is printed as 0.056, and not 0.055999999999999994. The difference is far below `TIED_SHARE`.
    """
    short = float(f"{value:.12g}")
    return short if math.isclose(short, value, rel_tol=1e-14) else value
