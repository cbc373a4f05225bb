"""A result's tables, as rows of strings: its costs, its confusion matrix, its results and its savings.

Matrices have the decisions down the side, and say so in their corner. Wherever there is an argument `exact`, it asks
for numbers for programs to read: unrounded, and without thousands separators.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from csviz.common.errors import InputError
from csviz.common.files import PathLike
from csviz.common.text import exact_number, format_count, format_number
from csviz.constraints.limit import broken_by_constant_action, broken_limits
from csviz.costs.outcome import Outcome
from csviz.costs.sheet import CostSheet
from csviz.evaluation.baselines import cost_blind
from csviz.evaluation.savings import (
    Baseline,
    baselines_of,
    best_constant_action,
    current_baseline,
    format_interval,
    mark_if_over_limit,
)
from csviz.experiment.result import Part, Result
from csviz.export.table_formats import Rows, format_of, format_rows, save_rows
from csviz.readers.costs.assumptions import assumption_rows


def table_rows(result: Result, name: str, part: Part = "test", exact: bool = False) -> Rows:
    """Return one of the `TABLES`. Those with baselines may have to train a cost-blind model."""
    return TABLES[name](result, part, exact)


def table_text(result: Result, name: str, format: str, part: Part = "test") -> str:
    """Return one of the `TABLES` as text in a format. CSV has exact numbers."""
    return format_rows(table_rows(result, name, part, exact=format == "csv"), format)


def save_table(result: Result, name: str, path: PathLike, part: Part = "test") -> None:
    """Write one of the `TABLES` to `path`, whose suffix picks the format. CSV has exact numbers."""
    save_rows(table_rows(result, name, part, exact=format_of(path) == "csv"), path)


def matrix_rows(costs: CostSheet, cells: Iterable[Iterable[str]], are_amounts: bool = False) -> Rows:
    """Return `cells[action][actual]` as a table, with the names of the actions and the classes.

    If the cells `are_amounts`, the corner gives their unit, and says so if they are profit.
    """
    corner = f"{costs.row_heading} \\ actual"
    if are_amounts and costs.gains:
        corner += " (profit)"
    if are_amounts and costs.unit:
        corner += f" [{costs.unit}]"
    body = [[action, *row] for action, row in zip(costs.actions, cells, strict=True)]
    return [[corner, *costs.classes], *body]


def cost_rows(costs: CostSheet, exact: bool) -> Rows:
    """Return the cost matrix as a table. If it is `exact`, its cells can be read back as a cost file's."""
    cells = [[str(cell) if exact else cell.brief for cell in row] for row in costs.shown_cells]
    return matrix_rows(costs, cells, are_amounts=True)


def savings_rows(result: Result, baselines: Sequence[Baseline], exact: bool = False) -> Rows:
    """Return the table of savings against `baselines`. If it is `exact`, each end of an interval has a column."""
    experiment = result.experiment
    wording = experiment.costs.wording
    saving_title = wording.saving.capitalize()
    per_row = f"a {result.train.counted_unit}"
    interval_headings = ["95% low", "95% high"] if exact else ["95% interval"]
    total_interval_headings = ["Total's 95% low", "Total's 95% high"] if exact else ["95% interval"]
    heading = ["Against", f"Its {wording.noun} {per_row}{_unit_suffix(result)}", f"{saving_title} {per_row}"]
    heading += [*interval_headings, f"{saving_title} {experiment.total_phrase}", *total_interval_headings]

    def with_interval(value: float, interval: tuple[float, float]) -> list[str]:
        """Return the cells of a value and its interval."""
        if exact:
            return [exact_number(number) for number in (value, *interval)]
        return [format_number(value), format_interval(interval)]

    rows = [heading]
    for baseline in baselines:
        saving = baseline.saving
        n_cases = experiment.cases_in_total(saving.cases)
        low, high = saving.interval
        row = [baseline.marked_title, _format_amount(wording.signed(baseline.mean_cost), exact)]
        row += with_interval(saving.mean, saving.interval)
        row += with_interval(saving.mean * n_cases, (low * n_cases, high * n_cases))
        rows.append(row)
    return rows


def blind_outcome(result: Result, part: Part) -> Outcome | None:
    """Return what the same model would pay on the same rows if it ignored the costs, or None if it does already."""
    if result.model.estimator.is_cost_sensitive:
        with suppress(InputError):
            return cost_blind(result).priced_like(result, part)
    return None


def _costs_table(result: Result, part: Part, exact: bool) -> Rows:
    """Return the cost matrix, which is the same for any rows. As a cost file, it lists its assumptions too."""
    costs = result.experiment.costs
    rows = cost_rows(costs, exact)
    return [*rows, *assumption_rows(costs.assumptions, width=len(rows[0]))] if exact else rows


def _confusion_table(result: Result, part: Part, exact: bool) -> Rows:
    """Return the confusion matrix."""
    confusion = result.outcome(part).confusion.tolist()
    cells = [[str(count) if exact else format_count(count) for count in row] for row in confusion]
    return matrix_rows(result.experiment.costs, cells)


def _results_table(result: Result, part: Part, exact: bool) -> Rows:
    """Return the cost of the model and of each baseline. Only held-out rows have intervals."""
    experiment = result.experiment
    outcome = result.outcome(part)
    is_held_out = result.part(part) == "test"
    rows_phrase = result.rows_phrase(part)
    unit = _unit_suffix(result)
    interval_headings = ["95% low", "95% high"] if is_held_out else []
    wording = experiment.costs.wording
    mean_heading = f"{wording.noun.capitalize()} a {outcome.counted_unit}{unit}"
    total_heading = "Total" if experiment.rows_a_year is None else f"{wording.noun.capitalize()} a year"
    rows = [["Decision rule", "Judged on", mean_heading, *interval_headings, f"{total_heading}{unit}"]]

    def add_row(rule: str, judged_on: str, mean_cost: float, n_cases: float, interval: Sequence[float] = ()) -> None:
        """Add the row of one decision rule."""
        mean = wording.signed(mean_cost)
        row = [rule, judged_on, _format_amount(mean, exact)]
        if is_held_out:
            row += [_format_amount(end, exact) for end in sorted(map(wording.signed, interval))] or ["", ""]
        rows.append([*row, _format_amount(mean * experiment.cases_in_total(n_cases), exact)])

    model_title = experiment.kind.title
    if not result.converged:
        model_title += " (not converged)"
    add_row(model_title, rows_phrase, outcome.mean_cost, outcome.n_cases, outcome.interval)

    current = current_baseline(result, outcome)
    if current is not None and current.saving.rows < len(outcome):  # some rows have no current decision
        add_row(current.marked_title, f"{current.saving.rows:,} of them", current.mean_cost, current.saving.cases)
    elif current is not None:
        add_row(current.marked_title, rows_phrase, current.mean_cost, outcome.n_cases)

    blind = blind_outcome(result, part)
    if blind is not None:
        title = mark_if_over_limit("Cost-blind model", broken_limits(experiment.limits, experiment.costs, blind))
        add_row(title, rows_phrase, blind.mean_cost, outcome.n_cases, blind.interval)

    action = best_constant_action(experiment.limits, experiment.costs, outcome)
    broken = broken_by_constant_action(experiment.limits, experiment.costs, action, outcome.class_totals)
    within = " within the limits" if experiment.limits and not broken else ""
    title = mark_if_over_limit(f"Best single answer{within}: {experiment.costs.actions[action]}", broken)
    add_row(title, rows_phrase, float(outcome.single_costs[action]), outcome.n_cases)

    if is_held_out:
        add_row(model_title, result.rows_phrase("train"), result.train.mean_cost, result.train.n_cases)
    return rows


def _savings_table(result: Result, part: Part, exact: bool) -> Rows:
    """Return the savings against every baseline."""
    baselines = baselines_of(result, result.outcome(part), blind_outcome(result, part))
    return savings_rows(result, baselines, exact)


def _precision_table(result: Result, part: Part, exact: bool) -> Rows:
    """Return each class's recall, and the precision of its right action."""
    costs = result.experiment.costs
    outcome = result.outcome(part)

    def format_share(share: float) -> str:
        """Format a share, or leave the cell empty where there are no rows to take it of."""
        if math.isnan(share):
            return ""
        return exact_number(share) if exact else f"{share:.1%}"

    rows = [["class", "right action", "precision", "recall"]]
    for name, action, recall in zip(costs.classes, costs.right_actions, outcome.recall.tolist(), strict=True):
        rows.append([name, costs.actions[action], format_share(float(outcome.precision[action])), format_share(recall)])
    return rows


TABLES: dict[str, Callable[[Result, Part, bool], Rows]] = {
    "costs": _costs_table,
    "confusion": _confusion_table,
    "precision": _precision_table,
    "results": _results_table,
    "savings": _savings_table,
}


def _format_amount(amount: float, exact: bool) -> str:
    """Return an amount for a program or for a person to read."""
    return exact_number(amount + 0.0) if exact else format_number(amount)


def _unit_suffix(result: Result) -> str:
    """Return the end of a heading that names the unit of the costs, such as " (EUR)", or nothing."""
    unit = result.experiment.costs.unit
    return f" ({unit})" if unit else ""
