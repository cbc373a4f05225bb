"""What a person should be told about a result, in plain sentences."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.quality import Quality
from csviz.common.text import counted, format_number, listed
from csviz.costs.normal_form import never_needed
from csviz.costs.signs import look_like_gains, sign_note
from csviz.evaluation.checks import checks_on
from csviz.evaluation.current_decisions import today_notes
from csviz.evaluation.limits import limit_notes
from csviz.evaluation.note import Note, Offer
from csviz.evaluation.ranges import range_notes
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Result
from csviz.runtime.decisions import regrets

_FEW_ROWS = 5
_TITLES = {"gamma": "kernel γ", "n_landmarks": "landmarks"}


def all_notes(result: Result) -> list[Note]:
    """Everything but the reader's notes, which are in `result.data.notes`."""
    return [
        *_sign_notes(result.train.costs, result.data.classes),
        *_constant_notes(result),
        *(check.warning for check in ([] if result.quality is Quality.DRAFT else checks_on(result)) if check.warning),
        *today_notes(result),
        *limit_notes(result),
        *range_notes(result),
        *(Note(text, matters=not result.converged) for text in result.notes),
        *map(Note, [*_cost_notes(result), *_data_notes(result), *filter(None, [chosen_sentence(result)])]),
    ]


def rule_and_notes(result: Result) -> list[Note]:
    """For the window, which has no other place for a rule that can be put in a sentence."""
    in_words = result.model.rule_in_words
    return [Note(in_words, matters=True), *all_notes(result)] if in_words else all_notes(result)


def notes_on(result: Result) -> list[str]:
    """`all_notes` as sentences, each with the flag that answers it."""
    return list(map(str, all_notes(result)))


def chosen_sentence(result: Result) -> str:
    if not result.chosen or result.experiment.implied_settings:
        return ""
    settings = {setting.name: setting for setting in result.experiment.kind.settings}

    def phrase(name: str, value: Any) -> str:
        title = settings[name].title.lower() if name in settings else _TITLES.get(name, name)
        shown = settings[name].choices.get(value, value) if name in settings else value
        return f"{title}: {format_number(shown) if isinstance(shown, float) else shown}"

    used = {**result.chosen, "solver": result.model.estimator.solver_ if result.model.plays_game else None}
    return f"Chosen on the training rows ({'; '.join(phrase(*item) for item in used.items() if item[1] is not None)})."


def notes_before_training(experiment: Experiment) -> list[str]:
    """What makes any use of it misleading."""
    data = experiment.data
    return list(map(str, _sign_notes(experiment.costs.typical(lambda name: data.column(name).values), data.classes)))


def _sign_notes(costs: Floats, classes: Sequence[str]) -> list[Note]:
    flip = Offer("Flip the signs", lambda old: old.with_new_costs(old.costs.flipped()), "--flip-costs")
    text = sign_note(costs, classes, "their signs must be flipped")
    return [Note(text, is_warning=True, offer=flip if look_like_gains(costs) else None)] if text else []


def _constant_notes(result: Result) -> list[Note]:
    names = result.experiment.features
    columns = (result.data.column(name).values for name in names)
    if any(np.fmin.reduce(values) < np.fmax.reduce(values) for values in columns):
        return []
    text = f"Every feature ({listed(names, 5)}) is the same in every row, so nothing tells the classes apart."
    return [Note(text, is_warning=True)]


def _cost_notes(result: Result) -> list[str]:
    """Actions that the costs make pointless, or that the model has given up."""
    costs, actions = result.train.costs, np.array(result.experiment.costs.actions, dtype=object)
    if len(actions) > 1 and not regrets(costs).any():
        return [] if result.notes else ["Every decision costs the same, so there is nothing to learn."]
    pointless = never_needed(costs)
    unused = sum(part.confusion.sum(axis=1) for part in (result.train, result.test) if part) == 0
    said = []
    if pointless.any():
        verb = "is" if pointless.sum() == 1 else "are"
        said.append(f"{listed(actions[pointless])} {verb} never needed: another choice, or a mix, is always as cheap.")
    if (dropped := unused & ~pointless).any() and result.quality is not Quality.DRAFT:
        said.append(f"The model never chooses {listed(actions[dropped])} on these rows.")
    return said


def _data_notes(result: Result) -> list[str]:
    """Unused features, classes with too few rows to learn or to judge, and gaps in the columns that give costs."""
    if result.quality is Quality.DRAFT:
        return []
    experiment, classes = result.experiment, np.array(result.data.classes, dtype=object)
    trained = result.train.class_rows
    said = []
    if unused := [name for name in result.data.features if name not in result.model.features]:
        said.append(f"Left out of the model, for want of a clear link to the class: {listed(unused)}.")
    if (trained == 0).any():
        said.append(f"There are no training rows of {listed(classes[trained == 0])}, so nothing is learnt about it.")
    if (rare := (trained > 0) & (trained < _FEW_ROWS)).any():
        said.append(f"There are fewer than {_FEW_ROWS} training rows of {listed(classes[rare])}.")
    if result.test and (untested := (result.test.class_rows == 0) & (trained > 0)).any():
        said.append(f"There are no test rows of {listed(classes[untested])}, so the test cost leaves it out.")
    for name in experiment.costs.columns:
        if len(gaps := result.data.row_ids[np.isnan(result.data.column(name).values)]):
            where = f"{counted(len(gaps), 'row')} ({'first ' * (len(gaps) > 1)}row {gaps[0]})"
            said.append(f"The cost column {name!r} is empty in {where}; its training mean is used.")
    if experiment.leaking_cost_columns and not experiment.costs_are_features:
        said.append(f"{listed(experiment.leaking_cost_columns)}: gives the label away, so not a feature, only a cost.")
    if experiment.split_in_use != experiment.split:
        said.append("Many rows are copies of each other, so the copies were kept on one side of the split.")
    if experiment.class_shares:
        said.append("Training and costs follow the class shares in use; counts are of the rows as they are.")
    return said
