"""The narrators of the examples. Each says what to see in a scene, in words and numbers that it reads from that scene.

A narrator is called only while the classes, the actions, the model and the kind of each cost are its step's own, and
every class has rows. Any number may have been dragged, so it assumes none. It returns "" if its point is gone.
"""

import numpy as np

from csviz.common.arrays import Bools, Floats
from csviz.common.text import counted, format_count, format_number, percent
from csviz.constraints.limit import percent as limit_percent
from csviz.costs.outcome import Outcome
from csviz.evaluation.shortfall import mixture_shortfall
from csviz.experiment.result import Result
from csviz.figures.maps.plane import plane_of
from csviz.figures.maps.probe import MIN_PLAYED_SHARE, probe_at
from csviz.figures.scene import Scene

# Cells, as (action, actual class).
D_CALLED_A = (0, 3)
A_CALLED_D = (3, 0)
MISS = (0, 1)
FALSE_ALARM = (1, 0)

_BAND_TOLERANCE = 1e-3  # the solver's error in a share of the adversary's


# Four overlapping classes


def one_mistake(scene: Scene) -> str:
    """Give the cost and the count of one mistake, and the count of its opposite."""
    counts = scene.outcome.confusion
    return (
        f"Calling a D an A costs {_cost(scene, D_CALLED_A)}. That happens to {format_count(counts[D_CALLED_A])} of the "
        f"{scene.result.rows_phrase(scene.viewpoint.rows)}, and the opposite mistake to "
        f"{format_count(counts[A_CALLED_D])}."
    )


def trade_of_mistakes(scene: Scene) -> str:
    """Compare the same two mistakes with the cost-blind model's."""
    blind = _priced(scene, scene.blind)
    if blind is None:
        return one_mistake(scene)
    counts = scene.outcome.confusion
    return (
        f"At a cost of {_cost(scene, D_CALLED_A)}, D is called A in {counted(int(counts[D_CALLED_A]), 'row')}, against "
        f"{format_count(blind.confusion[D_CALLED_A])} for the cost-blind model (dashed). A is called D in "
        f"{format_count(counts[A_CALLED_D])}, against {format_count(blind.confusion[A_CALLED_D])}. "
        f"{_against(scene, blind)}"
    )


def adversary_map(scene: Scene) -> str:
    """Say what the second map is, and read it at the probe."""
    return (
        "The model trains against an adversary, who picks the worst labels that fit the data. The second map shows "
        f"them. At the cross it plays {_mix(scene, _belief_at_probe(scene))}: a strategy, not class probabilities."
    )


# Everyday decisions


def accuracy_and_misses(scene: Scene) -> str:
    """Set the accuracy beside the share of the ill who are missed."""
    outcome = scene.outcome
    healthy_share = outcome.class_rows[0] / len(outcome)
    return (
        f"With a miss costing {_cost(scene, MISS)}, the model is right for {outcome.accuracy:.1%} of people and misses "
        f"{percent(outcome.shares[MISS])} of the ill. Calling everybody healthy would be right for {healthy_share:.1%}."
    )


def against_cost_blind(scene: Scene) -> str:
    """Compare the misses, the accuracy and the cost with the cost-blind model's."""
    outcome = scene.outcome
    blind = _priced(scene, scene.blind)
    if blind is None:
        return accuracy_and_misses(scene)
    return (
        f"With a miss costing {_cost(scene, MISS)}, the model misses {percent(outcome.shares[MISS])} of the ill, "
        f"against {percent(blind.shares[MISS])} for the cost-blind model (dashed). Its accuracy is "
        f"{outcome.accuracy:.1%}, against {blind.accuracy:.1%}. {_against(scene, blind)}"
    )


def grades(scene: Scene) -> str:
    """Count the rows that are graded too low and too high."""
    counts = scene.outcome.confusion
    return (
        f"Grading a III as II costs {_cost(scene, (1, 2))}, and grading it as IV costs {_cost(scene, (3, 2))}. In all, "
        f"{format_count(np.triu(counts, 1).sum())} rows are graded too low, and "
        f"{format_count(np.tril(counts, -1).sum())} too high."
    )


def referrals(scene: Scene) -> str:
    """Give the cost of a referral, the share that is referred, and the accuracy on the rest."""
    outcome = scene.outcome
    for_a = _cost(scene, (2, 0))
    for_b = _cost(scene, (2, 1))
    price = f"{for_a} whatever the truth" if for_a == for_b else f"{for_a} for an A and {for_b} for a B"
    text = f"A referral costs {price}. The model refers {percent(outcome.workload[2])} of the rows"
    return f"{text}." if outcome.accuracy is None else f"{text}, and is right for {outcome.accuracy:.1%} of the rest."


def misses_and_alarms(scene: Scene) -> str:
    """Give the shares of both mistakes."""
    shares = scene.outcome.shares
    return (
        f"With no limit, the model misses {percent(shares[MISS], 1)} of the ill, and raises a false alarm for "
        f"{percent(shares[FALSE_ALARM], 1)} of the healthy."
    )


def price_of_limit(scene: Scene) -> str:
    """Say which cost keeps the limit, and what the model then does."""
    result = scene.result
    shares = scene.outcome.shares
    limit = limit_percent(result.experiment.limits[0].value)
    effect = (
        f"It misses {percent(shares[MISS], 1)} of the ill, and raises a false alarm for "
        f"{percent(shares[FALSE_ALARM], 1)} of the healthy."
    )
    surcharges = result.model.surcharges
    if surcharges is None or not surcharges[MISS]:
        return f"The model keeps a limit of {limit} on misses with no help. {effect}"
    acted_on = format_number(result.model.implied_costs_at()[MISS])
    text = f"To miss at most {limit}, the model acts as if a miss cost {acted_on}, not {_cost(scene, MISS)}. {effect}"
    confidence = result.experiment.confidence
    return f"{text} It aims below the limit, to be {percent(confidence)} sure of keeping it." if confidence else text


def cost_of_limit(scene: Scene) -> str:
    """Say what the chart of the limit shows, and what the present limit costs."""
    priced = scene.result.model.finding.limits[0]
    return (
        f"The top chart gives the total cost at every limit. The limit of {limit_percent(priced.limit.value)} adds "
        f"{format_number(priced.added_cost)} a row there. The steeper the curve, the dearer each further miss is to "
        "avoid."
    )


def open_decisions(scene: Scene) -> str:
    """Give the range of a miss's cost, and the share of the rows whose decision depends on it."""
    result = scene.result
    is_open = result.model.depends_on_ranges(result.data.X[scene.outcome.rows], None)
    if is_open is None:
        return ""
    low, high = result.experiment.costs.ends[:, 0]
    return (
        f"A miss costs between {format_number(low)} and {format_number(high)}. The exact cost matters only in the "
        f"hatched strip, which holds {percent(is_open.mean())} of the rows. The model acts as if it cost "
        f"{format_number(result.model.acted_on[0])}, the value that can lose least."
    )


def one_loan(scene: Scene) -> str:
    """Give the stakes and the threshold for the amount at which the map is drawn."""
    amount = plane_of(scene.result, scene.viewpoint).held.get("amount")
    costs = probe_at(scene).costs
    default_loss = costs[MISS] - costs[1, 1]
    refusal_loss = costs[FALSE_ALARM] - costs[0, 0]
    if amount is None or min(default_loss, refusal_loss) <= 0:
        return ""
    threshold = refusal_loss / (refusal_loss + default_loss)
    return (
        f"The map is for a loan of {format_number(amount)}. Approving a default loses {format_number(default_loss)}, "
        f"and declining a good customer loses {format_number(refusal_loss)}. So the model declines once the chance of "
        f"default tops {percent(threshold)}."
    )


def every_loan(scene: Scene) -> str:
    """Compare the shares of the smaller and the larger loans that are declined."""
    outcome = scene.outcome
    amounts = scene.result.data.column("amount").values[outcome.rows]
    is_large = amounts > np.median(amounts)
    if not is_large.any():
        return ""
    is_declined = outcome.decisions == 1
    return (
        "Each loan is decided at its own amount, so each amount has its own boundary. The model declines "
        f"{percent(is_declined[~is_large].mean())} of the smaller half of the loans, and "
        f"{percent(is_declined[is_large].mean())} of the larger half."
    )


def features_and_boundary(scene: Scene) -> str:
    """Say which boundaries the features allow, and what the model costs with them."""
    meanings = {
        "linear": "Linear features allow only straight boundaries.",
        "quadratic": "Quadratic features allow only boundaries made of conic sections.",
        "rbf": "RBF features measure how near a row is to others, so a boundary can take almost any shape.",
    }
    meaning = meanings.get(scene.result.experiment.parameters.get("features", ""))
    if meaning is None:
        return ""
    text = f"{meaning} The cost is {format_number(scene.outcome.mean_cost)} a row"
    bayes = _priced(scene, scene.bayes)
    return f"{text}, where the true rule's is {format_number(bayes.mean_cost)}." if bayes else f"{text}."


# Asif et al.


def dominated_action(scene: Scene) -> str:
    """Compare rows A and D of the costs, and say how often D is predicted."""
    costs = scene.result.experiment.costs
    outcome = scene.outcome
    values = scene.result.model.costs_at()
    cheaper_for = [costs.classes[actual] for actual in np.flatnonzero(values[3] < values[0])]
    if cheaper_for:
        reason = f"Predicting D is cheaper than predicting A when the truth is {' or '.join(cheaper_for)}."
    else:
        reason = "Whatever the truth, predicting A costs no more than predicting D, so D is never needed."
    return (
        f"{reason} D is predicted for {percent(outcome.workload[3])} of the rows. Of the real Ds, "
        f"{percent(outcome.shares[D_CALLED_A])} are called A, which costs {_cost(scene, D_CALLED_A)}."
    )


def game_at_probe(scene: Scene) -> str:
    """Say what the payoff table is, and give both players' strategies at the probe."""
    probe = probe_at(scene)
    return (
        "At the cross the two sides play the table: the costs, plus a potential for each class that was learnt from "
        f"the data. The adversary plays {_mix(scene, _belief_at_probe(scene))}, and the predictor plays "
        f"{_mix(scene, probe.preference)}."
    )


def triangle(scene: Scene) -> str:
    """Say where in the triangle the adversary's best mix lies."""
    belief = _belief_at_probe(scene)
    places = {1: "a corner", 2: "on an edge", 3: "inside the triangle"}
    place = places[int(np.count_nonzero(belief > MIN_PLAYED_SHARE))]
    return (
        "Each point of the triangle is a mix of labels, coloured by the predictor's best reply to it. The dot is the "
        f"adversary's best mix at the cross on the map. It is {place}: {_mix(scene, belief)}."
    )


def two_lines(scene: Scene) -> str:
    """Say whether the adversary's best mix is at the lines' crossing or at an end."""
    belief = _belief_at_probe(scene)
    place = "where they cross" if belief.min() > MIN_PLAYED_SHARE else "at one end"
    return (
        "Each line is what one answer costs the predictor, who takes the lower. The adversary picks the mix at which "
        f"that is highest. For the cross on the map it is {place}: {_mix(scene, belief)}."
    )


def band(scene: Scene) -> str:
    """Give the adversary's mix in the band where it plays both classes, and the share of the rows there."""
    mix = _mix_in_band(scene)
    if mix is None:
        return ""
    in_band = _is_in_band(scene.outcome)
    return (
        f"Predicting class 2 for class 1 costs {_cost(scene, FALSE_ALARM)}, and the opposite {_cost(scene, MISS)}. In "
        f"the band the adversary plays class 1 with probability {mix[0]:.2f} and class 2 with {mix[1]:.2f}, at which "
        f"both answers cost the same. The band holds {percent(in_band.mean())} of the rows."
    )


def margin(scene: Scene) -> str:
    """Say whether the band is an empty gap between the training rows, as a support vector machine's margin is."""
    train = scene.result.train
    if train.potentials is None or _mix_in_band(scene) is None:
        return ""
    smoothness = format_number(scene.result.experiment.parameters.get("alpha", 0.001))
    # A row on the band's edge may fall just inside it, but the predictor does not hedge there.
    n_inside = int(np.count_nonzero(train.preference.min(axis=1) > 10 * _BAND_TOLERANCE))
    if n_inside == 0 and train.accuracy == 1:
        return (
            f"At a smoothness of {smoothness} the band, where the adversary mixes both classes, holds no training row. "
            "It is a gap between the classes, like the margin of a support vector machine."
        )
    return (
        f"At a smoothness of {smoothness} the band, where the adversary mixes both classes, holds {n_inside} of the "
        f"{len(train)} training rows, like a soft margin."
    )


def ramp_and_plateau(scene: Scene) -> str:
    """Describe the cross-section of the band."""
    mix = _mix_in_band(scene)
    if mix is None:
        return ""
    return (
        "Across the band the predictor's probability of playing class 2 is a ramp between 0 and 1, while the "
        f"adversary's is a plateau at {mix[1]:.2f}. Neither is the true probability of class 2."
    )


# Mansjur et al.


def mixture_training(scene: Scene) -> str:
    """Say whose training this is, and compare its cost with the baseline's."""
    result = scene.result
    baseline = _priced(scene, scene.mixtures[0]) if scene.mixtures else None
    if baseline is None or scene.mixtures is None:
        return ""
    if result.experiment.parameters.get("training") == "paper":
        method = "This is the paper's own training: its loss as printed, on the training rows."
    elif result.model.estimator.rule_.taught:
        method = "This is not in the paper: csviz trains the mixture on rows drawn from a teacher, a richer density."
    else:
        method = (
            "This is the paper's method on the training rows, with its loss corrected and a penalty on large moves."
        )
    costs = f"It costs {scene.outcome.mean_cost:.3f} a row, against the baseline's {baseline.mean_cost:.3f}."
    return f"{method} {costs} {mixture_shortfall(result, scene.mixtures[0], scene.viewpoint.rows)}".strip()


# What the narrators share


def _cost(scene: Scene, cell: tuple[int, int]) -> str:
    """Return a cost as its cell shows it."""
    action, actual = cell
    return scene.result.experiment.costs.cells[action][actual].brief


def _priced(scene: Scene, other: Result | None) -> Outcome | None:
    """Return another result's outcome on the scene's rows and at its costs, if there is one."""
    return other.priced_like(scene.result, scene.viewpoint.rows) if other else None


def _against(scene: Scene, other: Outcome) -> str:
    """Return the sentence that sets the scene's mean cost against another."""
    return f"The cost is {format_number(scene.outcome.mean_cost)} a row, against {format_number(other.mean_cost)}."


def _belief_at_probe(scene: Scene) -> Floats:
    """Return the adversary's strategy at the probe, shape (n_classes,)."""
    belief = probe_at(scene).belief
    assert belief is not None
    return belief


def _mix(scene: Scene, shares: Floats) -> str:
    """Return a strategy over the classes in words, such as "only A" or "25% A, 75% B"."""
    classes = scene.result.experiment.costs.classes
    played = np.flatnonzero(shares > MIN_PLAYED_SHARE)
    if len(played) == 1:
        return f"only {classes[played[0]]}"
    return ", ".join(f"{percent(shares[index])} {classes[index]}" for index in played)


def _is_in_band(outcome: Outcome) -> Bools:
    """Return whether the adversary plays both classes at each row."""
    assert outcome.belief is not None
    return outcome.belief.min(axis=1) > MIN_PLAYED_SHARE


def _mix_in_band(scene: Scene) -> Floats | None:
    """Return the adversary's strategy in the band, shape (2,), or None if there is no band near the rows."""
    result = scene.result
    outcome = result.test or result.train
    assert outcome.belief is not None
    mixes = outcome.belief[_is_in_band(outcome)]
    return mixes[0] if len(mixes) and np.ptp(mixes[:, 0]) < _BAND_TOLERANCE else None
