"""The three explanations of a result, as tables and as plain values."""

from dataclasses import asdict, dataclass
from typing import Any

from csviz.common.text import format_number
from csviz.costs.sheet import CostSheet
from csviz.evaluation.savings import counted_unit, format_interval
from csviz.experiment.result import Part, Result
from csviz.explain.breakdown import Breakdown, Estimate, Group, breakdown_of
from csviz.explain.importance import Importance, importance_of
from csviz.explain.reliability import Reliability, reliability_of
from csviz.export.table_formats import Rows


@dataclass(frozen=True)
class Explanation:
    costs: CostSheet
    importance: Importance
    breakdown: Breakdown
    reliability: Reliability

    @classmethod
    def of(cls, result: Result, part: Part, by: str | None) -> "Explanation":
        found = importance_of(result, part), breakdown_of(result, part, by), reliability_of(result, part)
        return cls(result.experiment.costs, *found)

    def column_rows(self, most: int | None = None) -> Rows:
        rises = self.importance.columns[:most]
        lines = ([rise.name, format_number(rise.cost_increase), format_interval(rise.interval)] for rise in rises)
        return [["Column", f"Added cost {self._per_unit}", "95% interval"], *lines]

    def group_rows(self, most_actions: int | None = None) -> Rows:
        """With more actions than that, their shares are left out."""
        used = [at for at, share in enumerate(self.breakdown.overall.actions) if share.value > 0]
        used = [] if most_actions is not None and len(used) > most_actions else used
        actions = (f"Gets {self.costs.actions[at]}" for at in used)

        def cells(group: Group) -> list[str]:
            cost = f"{format_number(group.cost.value)} ({format_interval(group.cost.interval)})"
            shares = (group.mistakes, *(group.actions[at] for at in used))
            return [group.name, f"{group.rows:,}", cost, *map(_share, shares)]

        heading = [self.breakdown.column, "Rows", f"Cost {self._per_unit}", "Mistakes", *actions]
        return [heading, *map(cells, (*self.breakdown.groups, self.breakdown.overall))]

    def reliability_rows(self) -> Rows:
        found = self.reliability
        name, bins = self.costs.classes[found.main_class], found.curves[found.main_class].bins
        said = f"Its chance of {name}" if found.has_probabilities else f"Rank of its score for {name}"
        lines = ([f"{point.said:.1%}", f"{point.rows:,}", _share(point.observed)] for point in bins)
        return [[said, "Rows", f"Really {name}"], *lines]

    def facts(self) -> dict[str, Any]:
        lost = self.reliability.lost
        return {
            "columns": list(map(asdict, self.importance.columns)),
            "by": self.breakdown.column,
            "groups": list(map(self._group_facts, self.breakdown.groups)),
            "calibration": {
                "has_probabilities": self.reliability.has_probabilities,
                "cost_lost": lost and lost.mean,
                "interval": lost and lost.interval,
                "classes": list(map(self._curve_facts, range(len(self.costs.classes)))),
            },
        }

    def _group_facts(self, group: Group) -> dict[str, Any]:
        shares = zip(self.costs.actions, group.actions, strict=True)
        return {
            "name": group.name,
            "rows": group.rows,
            "mean_cost": group.cost.value,
            "interval": group.cost.interval,
            "clearly_dearer": group.has_higher_cost,
            "clearly_more_mistakes": group.has_higher_error_rate,
            "mistakes": _share_facts(group.mistakes),
            "actions": [{"action": name, **_share_facts(share)} for name, share in shares],
        }

    def _curve_facts(self, one: int) -> dict[str, Any]:
        curve, actions = self.reliability.curves[one], self.costs.actions
        return {
            "name": self.costs.classes[one],
            "bins": [{"rows": point.rows, "said": point.said, **_share_facts(point.observed)} for point in curve.bins],
            "rival": self.costs.classes[curve.rival],
            "thresholds": [
                {"chance": at.chance, "below": actions[at.below], "above": actions[at.above]} for at in curve.thresholds
            ],
        }

    @property
    def _per_unit(self) -> str:
        """The end of a mean cost's heading, such as "a row (EUR)"."""
        each = f"a {counted_unit(self.breakdown.experiment)}"
        return f"{each} ({self.costs.unit})" if self.costs.unit else each


def _share(share: Estimate) -> str:
    low, high = share.interval
    return f"{share.value:.0%} ({100 * low:.0f} to {100 * high:.0f})"


def _share_facts(share: Estimate) -> dict[str, Any]:
    return {"share": share.value, "interval": share.interval}
