"""Collects all that the user should be told about a result: warnings, and notes on its costs, data and settings."""

from typing import Any

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.quality import Quality
from csviz.common.text import counted, format_number, joined, listed
from csviz.costs.normal_form import never_needed
from csviz.costs.sheet import CostSheet
from csviz.costs.signs import look_like_gains, sign_note
from csviz.evaluation.checks import checks_on
from csviz.evaluation.current_decisions import current_decision_notes
from csviz.evaluation.note import Note, Offer
from csviz.experiment.current import unlikely_right_actions
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Result
from csviz.runtime.decisions import regrets

_MIN_TRAINING_ROWS_PER_CLASS = 5
_PARAMETER_TITLES = {"gamma": "kernel γ", "n_landmarks": "landmarks"}  # for those that are not among the settings
_FLIP_SIGNS = Offer(
    "Flip the signs", lambda experiment: experiment.with_new_costs(experiment.costs.flipped()), "--flip-costs"
)


def all_notes(result: Result) -> list[Note]:
    """Return every note on a result, apart from the file reader's, which are in `result.data.notes`."""
    is_draft = result.quality is Quality.DRAFT  # a draft may rest on a sample, so its rows are not examined
    notes = sign_warnings(result.train.costs, result.experiment.costs)
    notes += _constant_feature_warnings(result)
    if not is_draft:
        notes += [check.warning for check in checks_on(result) if check.warning]
    notes += current_decision_notes(result)
    notes += [Note(message, is_warning=True) for message in result.limit_summary.warnings()]
    notes += [Note(message) for message in result.range_summary.notes()]
    notes += [Note(message, matters=not result.converged) for message in result.notes]

    messages = _unused_action_messages(result)
    if not is_draft:
        messages += _data_messages(result)
    messages += _chosen_settings_messages(result)
    return notes + [Note(message) for message in messages]


def rule_and_notes(result: Result) -> list[Note]:
    """Return `all_notes`, after the rule itself if that fits in a sentence. The window has no other place for it."""
    notes = all_notes(result)
    rule = result.model.rule_in_words
    return [Note(rule, matters=True), *notes] if rule else notes


def notes_on(result: Result) -> list[str]:
    """Return `all_notes` as sentences, each with the command-line flag that resolves it."""
    return [str(note) for note in all_notes(result)]


def notes_before_training(experiment: Experiment) -> list[str]:
    """Return the warnings that need no fit, and that would make any result of this experiment misleading."""
    data = experiment.data
    costs = experiment.costs.typical(lambda name: data.column(name).values)
    return [str(note) for note in sign_warnings(costs, experiment.costs)]


def sign_warnings(values: Floats, sheet: CostSheet) -> list[Note]:
    """Warn if the sheet's `values` reward mistakes, and offer to flip their signs if they look like gains."""
    if not sheet.predicts_classes:
        return _unlikely_action_warnings(sheet)
    costs = values[..., sheet.right_actions, :]
    message = sign_note(costs, sheet.classes, "their signs must be flipped", sheet.gains)
    if not message:
        return []
    return [Note(message, is_warning=True, offer=_FLIP_SIGNS if look_like_gains(costs) else None)]


def _unlikely_action_warnings(sheet: CostSheet) -> list[Note]:
    """Warn if the names say that the best action is a wrong one. Where actions have their own names, only those can."""
    unlikely = unlikely_right_actions(sheet.outline)
    if len(unlikely) < 2:  # one alone may be meant, as when a default costs less than to check for it
        return []
    pairs = joined([f"{action!r} for {name!r}" for name, action in unlikely.items()])
    other_kind = "costs" if sheet.gains else "gains"
    message = f"By this table it is best to choose {pairs}. If it holds {other_kind}, its signs must be flipped."
    return [Note(message, is_warning=True, offer=_FLIP_SIGNS)]


def _constant_feature_warnings(result: Result) -> list[Note]:
    """Warn if every feature is constant."""
    names = result.experiment.features
    for name in names:
        values = result.data.column(name).values
        if np.fmin.reduce(values) < np.fmax.reduce(values):  # these ignore NaN
            return []
    message = f"Every feature ({listed(names, 5)}) is the same in every row, so nothing tells the classes apart."
    return [Note(message, is_warning=True)]


def _unused_action_messages(result: Result) -> list[str]:
    """Name the actions that the costs make dominated, and those that the model never chooses."""
    costs = result.train.costs
    actions = np.array(result.experiment.costs.actions, dtype=object)
    if len(actions) > 1 and not regrets(costs).any():
        return [] if result.notes else ["Every decision costs the same, so there is nothing to learn."]

    messages = []
    is_dominated = never_needed(costs)
    if is_dominated.any():
        verb = "is" if is_dominated.sum() == 1 else "are"
        names = listed(actions[is_dominated])
        messages.append(f"{names} {verb} never needed: another choice, or a mix, is always as cheap.")
    times_chosen = sum(outcome.confusion.sum(axis=1) for outcome in (result.train, result.test) if outcome)
    is_unused = (times_chosen == 0) & ~is_dominated
    if is_unused.any() and result.quality is not Quality.DRAFT:
        messages.append(f"The model never chooses {listed(actions[is_unused])} on these rows.")
    return messages


def _data_messages(result: Result) -> list[str]:
    """Describe dropped features, small classes, the cost columns, and any change to the split or the weights."""
    experiment = result.experiment
    messages = []
    dropped = [name for name in result.data.features if name not in result.model.features]
    if dropped:
        messages.append(f"Left out of the model, for want of a clear link to the class: {listed(dropped)}.")
    messages += _small_class_messages(result)
    messages += _cost_column_messages(result)
    if experiment.split_in_use != experiment.split:
        messages.append("Many rows are copies of each other, so the copies were kept on one side of the split.")
    if experiment.class_shares:
        messages.append("Training and costs follow the class shares in use; counts are of the rows as they are.")
    return messages


def _small_class_messages(result: Result) -> list[str]:
    """Name the classes that have too few rows to learn, or none to test."""
    classes = np.array(result.data.classes, dtype=object)
    counts = result.train.class_rows
    messages = []
    is_absent = counts == 0
    if is_absent.any():
        messages.append(f"There are no training rows of {listed(classes[is_absent])}, so nothing is learnt about it.")
    is_rare = ~is_absent & (counts < _MIN_TRAINING_ROWS_PER_CLASS)
    if is_rare.any():
        names = listed(classes[is_rare])
        messages.append(f"There are fewer than {_MIN_TRAINING_ROWS_PER_CLASS} training rows of {names}.")
    if result.test:
        is_untested = ~is_absent & (result.test.class_rows == 0)
        if is_untested.any():
            names = listed(classes[is_untested])
            messages.append(f"There are no test rows of {names}, so the test cost leaves it out.")
    return messages


def _cost_column_messages(result: Result) -> list[str]:
    """Name the cost columns that have missing cells, and those that are not features because they leak the label."""
    experiment = result.experiment
    messages = []
    for name in experiment.costs.columns:
        row_ids = result.data.row_ids[np.isnan(result.data.column(name).values)]
        if len(row_ids):
            first = "first row" if len(row_ids) > 1 else "row"
            where = f"{counted(len(row_ids), 'row')} ({first} {row_ids[0]})"
            messages.append(f"The cost column {name!r} is empty in {where}; its training mean is used.")
    if experiment.leaking_cost_columns and not experiment.costs_are_features:
        names = listed(experiment.leaking_cost_columns)
        messages.append(f"{names}: gives the label away, so not a feature, only a cost.")
    return messages


def _chosen_settings_messages(result: Result) -> list[str]:
    """List the settings that were chosen on the training rows, if any were."""
    if not result.chosen or result.experiment.implied_settings:
        return []
    settings = {setting.name: setting for setting in result.experiment.kind.settings}

    def describe(name: str, value: Any) -> str:
        """Return a setting and its value as the window names them."""
        title = _PARAMETER_TITLES.get(name, name)
        if name in settings:
            title = settings[name].title.lower()
            value = settings[name].choices.get(value, value)
        return f"{title}: {format_number(value) if isinstance(value, float) else value}"

    solver = result.model.estimator.solver_ if result.model.plays_game else None
    chosen = {**result.chosen, "solver": solver}
    phrases = [describe(name, value) for name, value in chosen.items() if value is not None]
    return [f"Chosen on the training rows ({'; '.join(phrases)})."]
