"""Naming an experiment by what sets it apart from others."""

from collections.abc import Iterator, Sequence

from csviz.common.text import counted, format_number, shortened
from csviz.costs.limit import percent
from csviz.costs.sheet import CostSheet
from csviz.data.dataset import Recipe
from csviz.experiment.experiment import Experiment


def name_among(one: Experiment, others: Sequence[Experiment]) -> str:
    """The first way in which it differs from each of the others. The first of those is the present experiment."""
    phrases = (next(_differences(one, other), "") for other in others if other is not one)
    return ", ".join(dict.fromkeys(filter(None, phrases))) or "as now"


def _differences(one: Experiment, other: Experiment) -> Iterator[str]:
    """What `one` has, the weightiest first."""
    if one.model != other.model:
        yield one.kind.title
    if one.data is not other.data and one.data != other.data:
        yield _data(one, other)
    if one.costs.cells != other.costs.cells:
        yield _costs(one.costs, other.costs)
    if one.limits != other.limits:
        own = [limit for limit in one.limits if limit not in other.limits]
        yield str(own[0]) if own else f"only {counted(len(one.limits), 'limit')}" if one.limits else "no limits"
    if one.confidence != other.confidence:
        yield f"limits {percent(one.confidence)} sure" if one.confidence else "limits on average"
    for name in sorted({*one.parameters, *other.parameters}):
        if one.parameters.get(name) != other.parameters.get(name):
            yield _setting(one, name)
    if one.class_shares != other.class_shares:
        yield f"shares {':'.join(map(percent, one.class_shares))}" if one.class_shares else "the data's shares"
    if (split := one.split) != other.split:
        yield f"{split.folds} folds" if split.kind == "folds" else f"{percent(split.test_fraction)} {split.kind} split"
    if one.seed != other.seed:
        yield f"seed {one.seed}"
    if one.features != other.features:
        yield counted(len(one.features), "feature")
    if (one.tuning_costs or one.costs) != (other.tuning_costs or other.costs) and one.open_settings:
        yield "settings chosen for other costs"


def _data(one: Experiment, other: Experiment) -> str:
    data, theirs = one.data, other.data
    if data.name != theirs.name:
        return shortened(data.name, 24)
    if len(data) != len(theirs):
        return counted(len(data), "row")
    if len(data.features) != len(theirs.features):
        return counted(len(data.features), "feature")
    if isinstance(data.origin, Recipe) and isinstance(theirs.origin, Recipe):
        for name, value in vars(data.origin).items():
            if value != getattr(theirs.origin, name):
                return f"sample {value + 1}" if name == "seed" else f"{name} {value}"
    return "other rows"


def _costs(costs: CostSheet, other: CostSheet) -> str:
    if costs.classes != other.classes:
        return counted(len(costs.classes), "class", "classes")
    if costs.actions != other.actions:
        return f"with {shortened(' and '.join(costs.extra_actions), 24)}" if costs.extra_actions else "no extra action"
    changed = [
        (action, actual, cell)
        for action, row, other_row in zip(costs.actions, costs.cells, other.cells, strict=True)
        for actual, cell, other_cell in zip(costs.classes, row, other_row, strict=True)
        if cell != other_cell
    ]
    if len(changed) > 1 and costs.cells == CostSheet.zero_one(costs.classes).cells:
        return "zero-one costs"
    action, actual, cell = changed[0]
    return f"{shortened(actual, 10)} as {shortened(action, 10)} costs {cell.brief}" + " etc." * (len(changed) > 1)


def _setting(one: Experiment, name: str) -> str:
    setting = next((setting for setting in one.kind.settings if setting.name == name), None)
    value = one.parameters.get(name, setting.default if setting and not one.open_settings else None)
    spelt = "auto" if value is None else format_number(value) if isinstance(value, float) else str(value)
    return f"{setting.title} {setting.choices.get(value, spelt)}".lower() if setting else f"{name} {spelt}"
