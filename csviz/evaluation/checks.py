"""Checks on whether a result's figures can be trusted: held-out rows, duplicates, label leakage and so on.

Whatever reads the rows is cached apart from the costs, so editing a cost repeats none of that work.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from csviz.common.text import counted, listed
from csviz.data.label_leakage import find_label_leakage
from csviz.data.repeats import Repeats, find_repeats
from csviz.data.splits import Split, split_rows
from csviz.evaluation.current_decisions import current_decisions_of
from csviz.evaluation.note import Note, Offer
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Result
from csviz.experiment.stages import Inputs, Stages

_MIN_TEST_GROUPS = 20
_MIN_TEST_ROWS_PER_CLASS = 10


@dataclass(frozen=True)
class Check:
    """The outcome of one check."""

    name: str  # its key in JSON
    claim: str  # what is true if it passes
    passed: bool | None  # None if it could not be made
    finding: str  # what was found, in a sentence
    offer: Offer | None = None
    warns_on_failure: bool = True  # whether a failure is shown as a warning beside the figures

    @property
    def warning(self) -> Note | None:
        """The warning to show beside the figures, if there is one."""
        if self.passed is False and self.warns_on_failure:
            return Note(self.finding, is_warning=True, offer=self.offer)
        return None


def checks_on(result: Result) -> list[Check]:
    """Run every check that applies to a result."""
    checks = [
        _check_held_out(result),
        *data_checks(result.experiment, result.stages),
        _check_missing_labels(result),
        _check_test_groups(result),
        _check_rare_classes(result),
        _check_convergence(result),
    ]
    return [check for check in checks if check is not None]


def data_checks(experiment: Experiment, stages: Stages) -> list[Check]:
    """Run the checks that need no fitted model."""
    inputs = stages.inputs(experiment)
    checks = [_check_duplicates(experiment, inputs), _check_label_leakage(experiment, inputs)]
    return [check for check in checks if check is not None]


def _check_held_out(result: Result) -> Check:
    """Check that the model was tested on rows that it was not trained on."""
    make_check = partial(Check, "held_out", "Judged on rows it never saw", warns_on_failure=False)
    if result.test is None:
        return make_check(False, "All rows were used for training, and none for testing.")
    return make_check(True, f"The {result.rows_phrase()} {_describe_test_rows(result)}.")


def _describe_test_rows(result: Result) -> str:
    """Return the phrase that says where the test rows came from."""
    if result.data.test_rows:
        return "were drawn from the same density" if result.data.fresh_rows else "came from a separate file"
    split = result.experiment.split
    seed = result.experiment.seed
    groups = f"whole groups of {split.column!r}"
    if split.kind == "folds":
        as_groups = f", as {groups}" if split.by_group else ""
        return f"were each held out in one of {split.folds} folds{as_groups} (seed {seed})"
    if split.kind == "random":
        return f"were held out at random, class by class (seed {seed})"
    if split.kind == "group":
        return f"were held out as {groups} (seed {seed})"
    return f"are the latest by {split.column!r}" if split.column else "are the last in the file"


def _find_duplicates(inputs: Inputs, split: Split, seed: int) -> Repeats:
    """Count the test rows that duplicate a training row under this split."""
    return find_repeats(inputs.data, split_rows(inputs.data, split, seed))


def _check_duplicates(experiment: Experiment, inputs: Inputs) -> Check | None:
    """Check that no more test rows duplicate training rows than chance explains. Return None without test rows."""
    make_check = partial(Check, "repeats", "Test rows are not copies")
    duplicates = inputs.cached(_find_duplicates, experiment.split_in_use, experiment.seed)
    if not duplicates.tested:
        return None
    if not duplicates.repeated:
        message = "No test row repeats a training row."
        if experiment.split_in_use.copies_together and not experiment.data.test_rows:
            message = f"Copies were kept on one side of the split. {message}"
        return make_check(True, message)
    verb = "repeats" if duplicates.repeated == 1 else "repeat"
    count = f"{duplicates.repeated:,} of {counted(duplicates.tested, 'test row')} {verb} a training row"
    if not duplicates.flatter:
        return make_check(True, f"{count}, which chance explains or is too few to matter.")
    # Only a separate test file gets here, since any other split keeps such copies together.
    return make_check(
        False,
        f"{count}, far more than chance explains. A model can remember them, so the cost may be too good to be true.",
    )


def _check_label_leakage(experiment: Experiment, inputs: Inputs) -> Check | None:
    """Check that no single column predicts nearly every row's class. Return None for drawn or generated data."""
    make_check = partial(Check, "giveaways", "No column gives the label away")
    data = inputs.data
    if data.is_drawn:
        return None
    candidates = list(dict.fromkeys([*data.features, *sorted(experiment.costs.columns)]))
    leaks = experiment.data.cached(find_label_leakage, candidates)
    if leaks is None:
        return make_check(None, "There are too few rows to tell.")
    if not leaks:
        features = counted(len(data.features), "feature")
        return make_check(True, f"None of the {features} alone tells nearly every row's class.")

    first = leaks[0]
    names = [leak.column for leak in leaks]
    rows = "every row" if first.accuracy == 1 else f"{np.floor(100 * first.accuracy):.0f}% of rows"
    sentences = [f"{first.column!r} gives the label away: alone, it tells the class of {rows}."]
    if len(names) > 1:
        verb = "does" if len(names) == 2 else "do"
        sentences.append(f"So {verb} {listed(names[1:], 3)}.")
    cause = "is only a ticket number" if first.is_numbering else "is filled in after the outcome is known"
    sentences.append(f"If it {cause}, the cost is too good to be true.")
    return make_check(False, " ".join(sentences), _offer_to_ignore(names, data.features))


def _offer_to_ignore(columns: list[str], features: tuple[str, ...]) -> Offer | None:
    """Offer to ignore those of `columns` that are features, unless that would leave no feature."""
    ignored = [name for name in columns if name in features]
    if not 0 < len(ignored) < len(features):
        return None
    title = "Ignore this column" if len(ignored) == 1 else "Ignore these columns"
    flags = " ".join(f"--ignore {name!r}" for name in ignored[:4])
    return Offer(title, partial(_without_features, ignored), flags)


def _without_features(names: list[str], experiment: Experiment) -> Experiment:
    """Return the experiment without these features."""
    data = experiment.data
    return experiment.with_data(data.with_features([name for name in data.features if name not in names]))


def _check_missing_labels(result: Result) -> Check | None:
    """Check that missing labels do not bias the comparison with the current decisions, if the data has those."""
    make_check = partial(Check, "missing_labels", "The comparison with today is fair")
    current = current_decisions_of(result)
    if current is None:
        return None
    if current.bias:
        return make_check(False, current.bias)
    n_missing = sum(result.data.unlabelled.values())
    if n_missing > 1:
        labels = counted(n_missing, "missing label")
        return make_check(True, f"The {labels} do not fall mostly on one of today's decisions.")
    return make_check(True, "Labels are not missing for any one of today's decisions.")


def _check_test_groups(result: Result) -> Check | None:
    """Check that the test rows come from enough independent groups. Return None if the rows are not grouped."""
    make_check = partial(Check, "groups", "Intervals allow for related rows")
    split = result.experiment.split
    if result.test is None or result.test.groups is None:
        return None
    if split.kind == "latest":
        return make_check(True, "Rows near in time, or copies, are not counted as independent.")
    n_groups = int(np.count_nonzero(np.bincount(result.test.groups)))
    if not split.by_group:
        return make_check(True, f"The test rows count as {counted(n_groups, 'different row')}.")
    groups = f"{counted(n_groups, 'group')} of {split.column!r}"
    if n_groups < _MIN_TEST_GROUPS:
        return make_check(False, f"The test rows are from only {groups}, so the intervals are wide.")
    return make_check(True, f"The test rows count as {groups}.")


def _check_rare_classes(result: Result) -> Check | None:
    """Check that even the rarest class has enough test rows. Return None without test rows."""
    if result.test is None:
        return None
    test_counts = result.test.class_rows
    rarest = min(np.flatnonzero(result.data.class_counts), key=lambda label: test_counts[label])
    n_rows = int(test_counts[rarest])
    message = f"The rarest class, {result.data.classes[rarest]!r}, has {counted(n_rows, 'test row')}."
    passed = n_rows >= _MIN_TEST_ROWS_PER_CLASS
    return Check("rare_classes", "Every class was tested enough", passed, message, warns_on_failure=False)


def _check_convergence(result: Result) -> Check:
    """Check that training converged."""
    message = "It ran to its end." if result.converged else "Training stopped short. See the notes on the model."
    return Check("converged", "Training finished", bool(result.converged), message, warns_on_failure=False)
