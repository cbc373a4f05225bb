"""Whether a result's figures can be believed. What reads the rows is a cost-free stage, so a cost edit repeats none."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from csviz.common.text import counted, listed
from csviz.data.label_leakage import find_label_leakage
from csviz.data.repeats import Repeats, find_repeats
from csviz.data.splits import Split, split_rows
from csviz.evaluation.current_decisions import today_of
from csviz.evaluation.note import Note, Offer
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Result
from csviz.experiment.stages import Inputs, Stages

_FEW_GROUPS = 20
_FEW_ROWS = 10


@dataclass(frozen=True)
class Check:
    name: str  # for programs
    claim: str  # what is so if it passes
    passed: bool | None  # None if it could not be made
    finding: str
    offer: Offer | None = None
    is_noted: bool = True  # whether a failure is a warning beside the figures

    @property
    def warning(self) -> Note | None:
        failed = self.passed is False and self.is_noted
        return Note(self.finding, is_warning=True, offer=self.offer) if failed else None


def checks_on(result: Result) -> list[Check]:
    rest = (_today_is_fair(result), _enough_groups(result), _enough_rows(result), _converged(result))
    return [_held_out(result), *data_checks(result.experiment, result.stages), *filter(None, rest)]


def data_checks(experiment: Experiment, stages: Stages) -> list[Check]:
    """Those that need no model."""
    inputs = stages.inputs(experiment)
    return list(filter(None, [_no_repeats(experiment, inputs), _no_label_leakage(experiment, inputs)]))


def _held_out(result: Result) -> Check:
    check = partial(Check, "held_out", "Judged on rows it never saw", is_noted=False)
    if result.test is None:
        return check(False, "All rows were used for training, and none for testing.")
    split, seed = result.experiment.split, result.experiment.seed
    groups = f"whole groups of {split.column!r}"
    how = {
        "folds": f"were each held out in one of {split.folds} folds{f', as {groups}' * split.by_group} (seed {seed})",
        "random": f"were held out at random, class by class (seed {seed})",
        "group": f"were held out as {groups} (seed {seed})",
        "latest": f"are the latest by {split.column!r}" if split.column else "are the last in the file",
    }[split.kind]
    apart = "were drawn from the same density" if result.data.fresh_rows else "came from a separate file"
    return check(True, f"The {result.rows_phrase()} {apart if result.data.test_rows else how}.")


def _repeats(inputs: Inputs, split: Split, seed: int) -> Repeats:
    return find_repeats(inputs.data, split_rows(inputs.data, split, seed))


def _no_repeats(experiment: Experiment, inputs: Inputs) -> Check | None:
    found = inputs.cached(_repeats, experiment.split_in_use, experiment.seed)
    check = partial(Check, "repeats", "Test rows are not copies")
    if not found.tested:
        return None
    if not found.repeated:
        kept = experiment.split_in_use.copies_together and not experiment.data.test_rows
        return check(True, "Copies were kept on one side of the split. " * kept + "No test row repeats a training row.")
    count = (
        f"{found.repeated:,} of {counted(found.tested, 'test row')} repeat{'s' * (found.repeated == 1)} a training row"
    )
    if not found.flatter:
        return check(True, f"{count}, which chance explains or is too few to matter.")
    # Only a separate test file gets here, since any other split keeps such copies together.
    said = f"{count}, far more than chance explains. A model can remember them, so the cost may be too good to be true."
    return check(False, said)


def _no_label_leakage(experiment: Experiment, inputs: Inputs) -> Check | None:
    data, check = inputs.data, partial(Check, "giveaways", "No column gives the label away")
    if data.is_drawn:
        return None
    candidates = list(dict.fromkeys([*data.features, *sorted(experiment.costs.columns)]))
    found = experiment.data.cached(find_label_leakage, candidates)
    if found is None:
        return check(None, "There are too few rows to tell.")
    if not found:
        return check(
            True, f"None of the {counted(len(data.features), 'feature')} alone tells nearly every row's class."
        )
    names, first = [leak.column for leak in found], found[0]
    right = "every row" if first.accuracy == 1 else f"{np.floor(100 * first.accuracy):.0f}% of rows"
    also = f" So {'does' if len(names) == 2 else 'do'} {listed(names[1:], 3)}." if names[1:] else ""
    why = "is only a ticket number" if first.is_numbering else "is filled in after the outcome is known"
    said = (
        f"{first.column!r} gives the label away: alone, it tells the class of {right}.{also} "
        f"If it {why}, the cost is too good to be true."
    )
    features = [name for name in names if name in data.features]
    if not 0 < len(features) < len(data.features):
        return check(False, said)
    title = "Ignore this column" if len(features) == 1 else "Ignore these columns"
    flag = " ".join(f"--ignore {name!r}" for name in features[:4])
    return check(False, said, Offer(title, partial(_without, features), flag))


def _without(names: list[str], experiment: Experiment) -> Experiment:
    data = experiment.data
    return experiment.with_data(data.with_features([name for name in data.features if name not in names]))


def _today_is_fair(result: Result) -> Check | None:
    if (today := today_of(result)) is None:
        return None
    missing = sum(result.data.unlabelled.values())
    even = f"The {counted(missing, 'missing label')} do not fall mostly on one of today's decisions."
    said = today.bias or (even if missing > 1 else "Labels are not missing for any one of today's decisions.")
    return Check("missing_labels", "The comparison with today is fair", not today.bias, said)


def _enough_groups(result: Result) -> Check | None:
    split = result.experiment.split
    if result.test is None or result.test.groups is None:
        return None
    check = partial(Check, "groups", "Intervals allow for related rows")
    if split.kind == "latest":
        return check(True, "Rows near in time, or copies, are not counted as independent.")
    count = int(np.count_nonzero(np.bincount(result.test.groups)))
    groups = f"{counted(count, 'group')} of {split.column!r}" if split.by_group else counted(count, "different row")
    if count < _FEW_GROUPS and split.by_group:
        return check(False, f"The test rows are from only {groups}, so the intervals are wide.")
    return check(True, f"The test rows count as {groups}.")


def _enough_rows(result: Result) -> Check | None:
    if result.test is None:
        return None
    counts = result.test.class_rows
    rarest = min(np.flatnonzero(result.data.class_counts), key=lambda at: counts[at])
    said = f"The rarest class, {result.data.classes[rarest]!r}, has {counted(int(counts[rarest]), 'test row')}."
    return Check("rare_classes", "Every class was tested enough", bool(counts[rarest] >= _FEW_ROWS), said, None, False)


def _converged(result: Result) -> Check:
    said = "It ran to its end." if result.converged else "Training stopped short. See the notes on the model."
    return Check("converged", "Training finished", bool(result.converged), said, is_noted=False)
