"""Naming an experiment by what sets it apart from others."""

from collections.abc import Iterator, Sequence
from dataclasses import fields

from csviz.common.text import counted, format_number, shortened, whole_name
from csviz.constraints.limit import percent
from csviz.costs.sheet import CostSheet
from csviz.data.dataset import Dataset, Recipe
from csviz.data.splits import Split
from csviz.experiment.experiment import Experiment

# Any other field of `Experiment` that differs is given by its name and value.
_DESCRIBED_OR_IMMATERIAL = frozenset(
    {"model", "data", "costs", "limits", "confidence", "settings", "class_shares", "split", "seed", "tuning_costs"}
    | {"costs_are_features", "scores", "current_actions", "colours", "former_names"}
)


def distinguishing_name(experiment: Experiment, others: Sequence[Experiment]) -> str:
    """Return a name that lists the main way in which `experiment` differs from each of `others`.

    The first of `others` is the current experiment, so one that differs from none is called "as now".
    """
    phrases = []
    for other in others:
        if other is experiment:
            continue
        phrase = next(_differences(experiment, other), "")
        if phrase and phrase not in phrases:
            phrases.append(phrase)
    return ", ".join(phrases) or "as now"


def _differences(experiment: Experiment, other: Experiment) -> Iterator[str]:
    """Yield a phrase for each thing that `experiment` has and `other` does not, the most important first."""
    if experiment.model != other.model:
        yield experiment.kind.title
    if experiment.data != other.data:
        yield _describe_data(experiment.data, other.data)
    if experiment.costs.cells != other.costs.cells:
        yield _describe_costs(experiment.costs, other.costs)
    elif changed := [assumed for assumed in experiment.costs.assumptions if assumed not in other.costs.assumptions]:
        phrase = ", ".join(f"{assumed.name} {assumed.brief}" for assumed in changed[:2])
        yield f"{phrase} etc." if len(changed) > 2 else phrase
    if experiment.limits != other.limits:
        yield _describe_limits(experiment, other)
    if experiment.confidence != other.confidence:
        yield f"limits {percent(experiment.confidence)} sure" if experiment.confidence else "limits on average"
    for name in sorted({*experiment.parameters, *other.parameters}):
        if experiment.parameters.get(name) != other.parameters.get(name):
            yield _describe_setting(experiment, name)
    if experiment.class_shares != other.class_shares:
        yield _describe_class_shares(experiment.class_shares)
    if experiment.split != other.split:
        yield _describe_split(experiment.split)
    if experiment.seed != other.seed:
        yield f"seed {experiment.seed}"
    if experiment.features != other.features:
        yield counted(len(experiment.features), "feature")
    have_same_tuning_costs = (experiment.tuning_costs or experiment.costs) == (other.tuning_costs or other.costs)
    if not have_same_tuning_costs and experiment.settings_to_tune:
        yield "settings chosen for other costs"
    for field in fields(experiment):
        value = getattr(experiment, field.name)
        if field.name not in _DESCRIBED_OR_IMMATERIAL and value != getattr(other, field.name):
            yield f"{field.name.replace('_', ' ')}: {value}"


def _describe_data(data: Dataset, other: Dataset) -> str:
    """Return a phrase for how `data` differs from `other`."""
    if data.name != other.name:
        return shortened(data.name, 24)
    if len(data) != len(other):
        return counted(len(data), "row")
    if len(data.features) != len(other.features):
        return counted(len(data.features), "feature")
    if isinstance(data.origin, Recipe) and isinstance(other.origin, Recipe):
        for name, value in vars(data.origin).items():
            if value != getattr(other.origin, name):
                return f"sample {value + 1}" if name == "seed" else f"{name} {value}"
    return "other rows"


def _describe_costs(costs: CostSheet, other: CostSheet) -> str:
    """Return a phrase for how `costs` differ from `other`, such as the first cell that has changed."""
    if costs.classes != other.classes:
        return counted(len(costs.classes), "class", "classes")
    if costs.actions != other.actions:
        if not (costs.predicts_classes and other.predicts_classes):
            return f"choosing {shortened(' or '.join(costs.actions), 32)}"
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
    link = "as" if costs.predicts_classes else "given"
    phrase = f"{whole_name(actual)} {link} {whole_name(action)} costs {cell.brief}"
    return f"{phrase} etc." if len(changed) > 1 else phrase


def _describe_limits(experiment: Experiment, other: Experiment) -> str:
    """Return the first limit that `other` lacks or, if there is none, how few limits `experiment` has."""
    for limit in experiment.limits:
        if limit not in other.limits:
            return str(limit)
    return f"only {counted(len(experiment.limits), 'limit')}" if experiment.limits else "no limits"


def _describe_setting(experiment: Experiment, name: str) -> str:
    """Return a model setting's title and its value in `experiment`."""
    setting = next((setting for setting in experiment.kind.settings if setting.name == name), None)
    default = setting.default if setting and not experiment.settings_to_tune else None
    value = experiment.parameters.get(name, default)
    if value is None:
        text = "auto"
    elif isinstance(value, float):
        text = format_number(value)
    else:
        text = str(value)
    if setting is None:
        return f"{name} {text}"
    return f"{setting.title} {setting.choices.get(value, text)}".lower()


def _describe_class_shares(shares: tuple[float, ...] | None) -> str:
    """Return a phrase for the class shares."""
    if not shares:
        return "the data's shares"
    return "shares " + ":".join(percent(share) for share in shares)


def _describe_split(split: Split) -> str:
    """Return a phrase for a split."""
    if split.kind == "folds":
        return f"{split.folds} folds"
    return f"{percent(split.test_fraction)} {split.kind} split"
