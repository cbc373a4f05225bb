"""A result's tables. Costs and confusion have the decisions down the side, and say so in their corner."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from csviz.common.errors import InputError
from csviz.common.files import PathLike
from csviz.common.text import exact_number, format_count, format_number
from csviz.costs.limit import broken_by_single_answer, broken_limits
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


def table_rows(result: Result, name: str, part: Part = "test", exact: bool = False) -> Rows:
    """With `exact`, numbers are for programs to read: unrounded and ungrouped. Baselines need a cost-blind model."""
    return TABLES[name](result, part, exact)


def table_text(result: Result, name: str, format: str, part: Part = "test") -> str:
    return format_rows(table_rows(result, name, part, exact=format == "csv"), format)


def save_table(result: Result, name: str, path: PathLike, part: Part = "test") -> None:
    """The suffix picks the format."""
    save_rows(table_rows(result, name, part, exact=format_of(path) == "csv"), path)


def matrix_rows(costs: CostSheet, cells: Iterable[Iterable[str]], unit: str = "") -> Rows:
    """`cells[action][actual]` with the names of both."""
    corner = "predicted \\ actual" + (f" [{unit}]" if unit else "")
    return [[corner, *costs.classes], *([action, *row] for action, row in zip(costs.actions, cells, strict=True))]


def cost_rows(costs: CostSheet, exact: bool) -> Rows:
    """Exact ones make a cost file."""
    return matrix_rows(costs, ([str(cell) if exact else cell.brief for cell in row] for row in costs.cells), costs.unit)


def blind_outcome(result: Result, part: Part) -> Outcome | None:
    """Return what the same model would pay on the same rows if it ignored the costs, or None if it does already."""
    if result.model.estimator.answers_to_costs:
        with suppress(InputError):
            return cost_blind(result).priced_like(result, part)
    return None


def _confusion(result: Result, part: Part, exact: bool) -> Rows:
    counts = result.outcome(part).confusion.tolist()
    return matrix_rows(result.experiment.costs, ([str(n) if exact else format_count(n) for n in row] for row in counts))


def _results(result: Result, part: Part, exact: bool) -> Rows:
    experiment, outcome = result.experiment, result.outcome(part)
    unit = f" ({experiment.costs.unit})" if experiment.costs.unit else ""
    held_out, write = result.part(part) == "test", exact_number if exact else format_number

    def line(rule: str, rows: Part, mean: float, interval: Sequence[float] = ()) -> list[str]:
        low, high = map(write, interval) if interval else ("", "")
        total = mean * result.outcome(rows).n_cases
        return [rule, result.rows_phrase(rows), write(mean), low, high, write(total)]

    title = experiment.kind.title + ("" if result.converged else " (not converged)")
    lines = [
        ["Decision rule", "Judged on", f"Cost a {outcome.counted_unit}{unit}", "95% low", "95% high", f"Total{unit}"],
        line(title, part, outcome.mean_cost, outcome.interval if held_out else ()),
    ]
    if today := current_baseline(result, outcome):
        lines.append(line(today.marked_title, part, today.mean_cost))
        if (count := today.saving.rows) < len(outcome):
            lines[-1][1], lines[-1][-1] = f"{count:,} of them", write(today.mean_cost * today.saving.cases)
    if (blind := blind_outcome(result, part)) is not None:
        blind_title = mark_if_over_limit("Cost-blind model", broken_limits(experiment.limits, experiment.costs, blind))
        lines.append(line(blind_title, part, blind.mean_cost, blind.interval if held_out else ()))
    action = best_constant_action(experiment.limits, experiment.costs, outcome)
    breaks = broken_by_single_answer(experiment.limits, experiment.costs, action)
    within = " within the limits" if experiment.limits and not breaks else ""
    single_title = mark_if_over_limit(f"Best single answer{within}: {experiment.costs.actions[action]}", breaks)
    lines.append(line(single_title, part, float(outcome.single_costs[action])))
    if not held_out:
        return [[*cells[:3], cells[-1]] for cells in lines]
    return [*lines, line(title, "train", result.train.mean_cost)]


def savings_rows(result: Result, baselines: Sequence[Baseline], exact: bool = False) -> Rows:
    """Exact ones give each end of an interval a column."""
    unit = f" ({result.experiment.costs.unit})" if result.experiment.costs.unit else ""
    ends = ["95% low", "95% high"] if exact else ["95% interval"]

    def figures(value: float, interval: tuple[float, float]) -> list[str]:
        return (
            list(map(exact_number, (value, *interval))) if exact else [format_number(value), format_interval(interval)]
        )

    return [
        [
            "Against",
            f"Its cost a {result.train.counted_unit}{unit}",
            f"Saving a {result.train.counted_unit}",
            *ends,
            "Saving in total",
            *(f"Total's {end}" if exact else end for end in ends),
        ],
        *(
            [
                one.marked_title,
                exact_number(one.mean_cost) if exact else format_number(one.mean_cost),
                *figures(one.saving.mean, one.saving.interval),
                *figures(one.saving.total, one.saving.total_interval),
            ]
            for one in baselines
        ),
    ]


def _savings(result: Result, part: Part, exact: bool) -> Rows:
    return savings_rows(result, baselines_of(result, result.outcome(part), blind_outcome(result, part)), exact)


TABLES: dict[str, Callable[[Result, Part, bool], Rows]] = {
    "costs": lambda result, part, exact: cost_rows(result.experiment.costs, exact),
    "confusion": _confusion,
    "results": _results,
    "savings": _savings,
}
