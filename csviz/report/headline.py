"""The opening of the report on a result, for a reader who goes no further: the cost, the saving and any warnings."""

import numpy as np

from csviz.common.text import counted, format_count, format_number, joined, shortened
from csviz.evaluation.checks import checks_on
from csviz.evaluation.diagnostics import all_notes
from csviz.evaluation.savings import baselines_to_beat, outcome_sentence, verdict
from csviz.experiment.result import Result
from csviz.explain.breakdown import breakdown_sentence
from csviz.explain.importance import importance_sentence
from csviz.explain.reliability import reliability_sentence, threshold_sentence
from csviz.figures.maps.points import is_at_a_row, shows_individual_rows
from csviz.report.rendering import Card
from csviz.report.subject import Subject, Values
from csviz.runtime.decisions import regrets

_MAX_ACTIONS_NAMED = 4


def headline(subject: Subject) -> Values:
    """Return what the report leads with: the cost, the saving, any warnings, and four short answers."""
    result = subject.result
    outcome = subject.outcome
    explanation = subject.explanation
    return {
        "verdict": f"{outcome_sentence(result, subject.part)} {verdict(result, outcome, 'It')}",
        "warnings": _warnings(subject),
        "cards": _cards(subject),
        "rule": _rule_sentence(subject),
        "assumptions": " ".join(subject.sensitivity.sentences()) if subject.sensitivity else "",
        "drivers": importance_sentence(explanation.importance),
        "failures": f"{_costliest_mistake_sentence(subject)} {breakdown_sentence(explanation.breakdown)}",
        "checks": f"{_checks_sentence(result)} {reliability_sentence(explanation.reliability)}",
        "individual_rows": _places_with_individual_rows(subject),
    }


def _warnings(subject: Subject) -> list[str]:
    """Return the reasons not to take the headline at face value."""
    warnings = []
    if not subject.is_held_out:
        worse = "earn less" if subject.costs.gains else "cost more"
        warnings.append(f"Training rows flatter a model, so expect new ones to {worse}.")
    warnings += [note.text for note in all_notes(subject.result) if note.is_warning]
    if not subject.result.converged:
        warnings.append("Training stopped short. See the notes on the model.")
    return warnings


def _cards(subject: Subject) -> list[Card]:
    """Return the model's cost, the baseline to beat, and the savings against today and the best single answer.

    The amounts are a year's if the rows a year are known. The limits may leave no baseline.
    """
    outcome = subject.outcome
    costs = subject.costs
    wording = costs.wording
    rows_a_year = subject.result.experiment.rows_a_year
    scale = rows_a_year or 1
    period = "a year" if rows_a_year else f"a {outcome.counted_unit}"
    low, high = outcome.interval
    basis = "on the rows that it learnt from"
    if subject.is_held_out:
        basis = f"95% interval {wording.range((low * scale, high * scale))}"
    title = "The model's profit" if costs.gains else "The model's decisions"
    cards = [Card(title, wording.amount(outcome.mean_cost * scale), f"{period}; {basis}")]

    baselines = baselines_to_beat(subject.result, outcome)
    if len(baselines) == 1:  # with two, their savings take the room
        n_rows = baselines[0].saving.rows
        rows = "on the same rows" if n_rows == len(outcome) else f"on the {n_rows:,} rows that have one"
        amount = wording.amount(baselines[0].mean_cost * scale)
        cards.append(Card(shortened(baselines[0].title, 40), amount, f"{period}, {rows}"))
    for baseline in reversed(baselines):  # the last card is highlighted
        saving = baseline.saving
        title = wording.saving.capitalize()
        if len(baselines) > 1:
            title += f" against {shortened(baseline.phrase, 40)}"
        note = period
        if 0 < saving.mean <= wording.signed(baseline.mean_cost):
            note += f", or {saving.mean / wording.signed(baseline.mean_cost):.0%}"
        if saving.rows < len(outcome) and len(baselines) > 1:
            note += f", on the {saving.rows:,} rows that have one"
        if rows_a_year:
            note += f"; {format_number(saving.mean)} a {baseline.unit}"
        else:
            note += f"; {format_number(saving.total)} in total"
        cards.append(Card(title, costs.amount(saving.mean * scale), note))
    return cards


def _rule_sentence(subject: Subject) -> str:
    """Say what the rule is, and how often it takes each action."""
    result = subject.result
    shares = _action_shares_phrase(subject)
    if result.model.rule_in_words:
        return f"{result.model.rule_in_words} It decides {shares}."
    if result.model.is_readable:
        return f"The model ({result.experiment.kind.title}) is given whole under “The rule”. It decides {shares}."
    columns = counted(len(result.model.features), "column")
    thresholds = threshold_sentence(subject.explanation.reliability)
    return f"The model ({result.experiment.kind.title}) reads {columns}, and decides {shares}. {thresholds}".rstrip()


def _action_shares_phrase(subject: Subject) -> str:
    """Return a phrase such as "'keep' for 80% of rows and 'call' for 20%", with the commonest action first."""
    shares = subject.outcome.workload
    phrases = []
    for action in np.argsort(-shares, kind="stable"):
        if shares[action] > 0:
            decimals = 1 if shares[action] < 0.01 else 0
            phrases.append(f"{subject.costs.actions[action]!r} for {shares[action]:.{decimals}%}")
    if len(phrases) > _MAX_ACTIONS_NAMED:
        n_named = _MAX_ACTIONS_NAMED - 1
        phrases[n_named:] = [f"{len(phrases) - n_named} others for the rest"]
    phrases[0] += f" of {subject.outcome.counted_unit}s"
    return joined(phrases)


def _costliest_mistake_sentence(subject: Subject) -> str:
    """Say which kind of mistake costs most in total."""
    outcome = subject.outcome
    costs = subject.costs
    is_mistake = (regrets(outcome.typical_costs) > 0) & (outcome.confusion > 0)
    if not is_mistake.any():
        return "On these rows, every decision is the best for its row's class."
    # With gains, a mistake may lose nothing and yet forgo much, so it is measured against the right decision.
    amounts = outcome.regret_totals if costs.gains else outcome.bill
    mistake_totals = np.where(is_mistake, amounts, -np.inf)
    opening = "The most profit is lost by" if costs.gains else "The largest part of the bill is for"
    action, actual = np.unravel_index(mistake_totals.argmax(), mistake_totals.shape)
    count = format_count(outcome.confusion[action, actual])
    class_count = format_count(outcome.confusion[:, actual].sum())
    total = costs.amount(mistake_totals[action, actual])
    if rows_a_year := subject.result.experiment.rows_a_year:
        total = f"{costs.amount(mistake_totals[action, actual] * rows_a_year / outcome.n_cases)} a year"
    weighting = ""
    if outcome.class_multipliers is not None:
        multiplier = format_number(outcome.class_multipliers[actual])
        weighting = f", with each counted as {multiplier} by the class shares in use"
    return (
        f"{opening} deciding {costs.actions[action]!r} on {count} of the {class_count} "
        f"{outcome.counted_unit}s that are really {costs.classes[actual]!r}. "
        f"That comes to {total}{weighting}."
    )


def _checks_sentence(result: Result) -> str:
    """Say how many of the checks that could be made were passed, and name any that failed."""
    checks = [check for check in checks_on(result) if check.passed is not None]
    failed = [f"“{check.claim}”" for check in checks if not check.passed]
    if failed:
        return f"It passed {len(checks) - len(failed)} of {len(checks)} checks, and failed {' and '.join(failed)}."
    return f"It passed all {len(checks)} checks: {'; '.join(check.claim.lower() for check in checks)}."


def _places_with_individual_rows(subject: Subject) -> list[str]:
    """Return where the report shows individual rows, which whoever passes it on needs to know."""
    places = []
    if shows_individual_rows(subject.scene):
        places.append("as points on the maps under “The model”")
    elif is_at_a_row(subject.scene):
        places.append("as the probe on the maps under “The model”")
    if subject.explanation.breakdown.shows_individual_rows:
        places.append(f"as a group of one under “{subject.costs.wording.where}”")
    return places
