"""What the ranges of costs come to for a fitted model, in numbers and in sentences."""

from dataclasses import dataclass
from typing import Any

from csviz.common.arrays import Floats
from csviz.common.text import counted, format_number, joined
from csviz.constraints.finding import CostSearchResult, Regret
from csviz.constraints.limit import Mark
from csviz.constraints.minimax_regret import MAX_ENUMERATED_RANGES
from csviz.costs.sheet import CostSheet, Place

_MAX_LISTED_RANGES = 8


@dataclass(frozen=True, eq=False)
class RangeSummary:
    """All that is needed to describe a model's ranges. `Result.range_summary` makes one."""

    finding: CostSearchResult
    costs: CostSheet  # with the ranges
    chosen_costs: CostSheet  # with each range at the value that the model acts on
    implied_costs: Floats  # (actions, classes): those plus any limits' surcharges
    is_cost_sensitive: bool  # whether the model's decisions depend on the costs at all

    def to_json(self) -> dict[str, Any]:
        """Return the JSON keys for the ranges, or none if there are no ranges."""
        costs = self.costs
        regret = self.finding.regret
        if not costs.ranges:
            return {}
        ranges = []
        for index, (subject, (low, high)) in enumerate(costs.ranges):
            if isinstance(subject, str):
                names = {"assumption": subject}
                acts_on = self.chosen_costs.assumption(subject).value
            else:
                action, actual = subject
                names = {"predicted": costs.actions[action], "actual": costs.classes[actual]}
                acts_on = self.chosen_costs.cells[action][actual].factor
            ranges.append(
                {
                    **names,
                    "low": low,
                    "high": high,
                    "acts_on": acts_on,
                    "regret_if_known": None if regret is None else float(regret.bounds_if_known[index]),
                }
            )
        return {
            "implied_costs": self.implied_costs.tolist(),
            "regret": None if regret is None else regret.bound,
            "regret_margin": None if regret is None else regret.margin,
            "midpoint_regret": None if regret is None else regret.midpoint_bound,
            "ranges": ranges,
            "narrow_first": None if regret is None else regret.narrow_first,
        }

    def paragraphs(self, n_sensitive_rows: int | None, rows_phrase: str) -> list[str]:
        """Return a paragraph on the chosen costs and their regret, and one on what regret is; none without a regret.

        `n_sensitive_rows` is how many of the rows that `rows_phrase` names are decided differently somewhere within the
        ranges, if that is known.
        """
        regret = self.finding.regret
        if regret is None:
            return []
        sentences = [self._describe_chosen_costs(), *self.regret_sentences()]
        if n_sensitive_rows is not None:
            sentences.append(
                f"For {n_sensitive_rows:,} of {rows_phrase}, the decision depends on where the truth lies."
            )
        return [" ".join(sentences), _explain_bound(regret, self.costs.gains)]

    def regret_sentences(self, mark: Mark = str) -> list[str]:
        """Say what not knowing the costs may cost, and which range is most worth narrowing."""
        regret = self.finding.regret
        if regret is None:
            return []
        n_ranges = len(self.costs.ranges)
        bound = mark(self.costs.amount(regret.bound, 2))
        index = regret.narrow_first
        if index is None:
            subject = "The ranges make" if n_ranges > 1 else "The range makes"
            sentence = f"{subject} no difference to this rule."
            return [f"{sentence} Its regret is at most {bound} a row." if regret.bound else f"No regret. {sentence}"]

        subject = "Worst regret"
        if n_ranges > MAX_ENUMERATED_RANGES:
            subject += " found"
        if self.finding.limits:
            subject += " before limits"
        midpoints = "midpoints" if n_ranges > 1 else "midpoint"
        midpoint_bound = format_number(regret.midpoint_bound, 2)
        is_same = midpoint_bound == format_number(regret.bound, 2)
        comparison = "" if is_same else f", against {midpoint_bound} for the {midpoints}"
        sentences = [f"{subject}: at most {bound} a row{comparison}."]
        if n_ranges > 1:
            narrowest = self.costs.ranges[index].subject
            description = mark(narrowest) if isinstance(narrowest, str) else self._describe_cell(narrowest, mark)
            sentences.append(
                f"Most worth narrowing: {description}. "
                f"Knowing that would leave {format_number(regret.bounds_if_known[index], 2)}."
            )
        return sentences

    def notes(self) -> list[str]:
        """Say so if there are ranges that the model cannot respond to."""
        if not self.costs.ranges or self.is_cost_sensitive:
            return []
        return ["This model takes no notice of costs, so the ranges change nothing. It is priced at their midpoints."]

    def _describe_chosen_costs(self) -> str:
        """List the value that the rule acts on within each of the first few ranges."""
        phrases = []
        for place in self.costs.ranged_places[:_MAX_LISTED_RANGES]:
            action, actual = place
            cell = self.chosen_costs.shown_cells[action][actual]
            if cell.is_multiple:
                value = f"{format_number(cell.factor)} × {cell.multiplied}"
            else:
                value = self.chosen_costs.amount(cell.factor)
            phrases.append(f"{value} for {self._describe_cell(place)}")
        n_unlisted = len(self.costs.ranged_places) - len(phrases)
        if n_unlisted:
            phrases.append(f"and {n_unlisted} more")
        clauses = [f"on a {self.costs.wording.noun} of {'; '.join(phrases)}"] if phrases else []
        assumptions = [self.chosen_costs.assumption(name) for name in self.costs.ranged_names]
        if assumptions:
            values = [f"{assumption.name} were {assumption.format(assumption.value, 3)}" for assumption in assumptions]
            clauses.append(f"as if {joined(values)}")
        return f"The rule of least worst regret acts {', and '.join(clauses)}."

    def _describe_cell(self, place: Place, mark: Mark = str) -> str:
        """Return the phrase for a cell of the cost matrix, such as "predicting A when it is D"."""
        action, actual = place
        verb = "predicting" if self.costs.is_prediction(action) else "choosing"
        return f"{verb} {mark(self.costs.actions[action])} when it is {mark(self.costs.classes[actual])}"


def _explain_bound(regret: Regret, gains: bool) -> str:
    """Say what regret is, and how its upper bound is made up."""
    source = "its own" if regret.by_own_beliefs else "the blend's"
    rows = counted(regret.stakes.n_rows, "held-out training row")
    shortfall = "less the rule earns" if gains else "more the rule costs"
    truth = "gains" if gains else "costs"
    return (
        f"Regret is how much {shortfall} than the best rule for the true {truth}. The figure is an upper "
        f"bound, meant to hold for 19 training samples in 20: {format_number(regret.least.regret, 2)} is expected "
        f"under {source} probabilities on {rows}, and {format_number(regret.margin, 2)} allows for their error. "
        "Other figures price a range at its midpoint."
    )
