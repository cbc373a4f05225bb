"""The three explanations of a result, as tables and as JSON's values: importance, cost by group and calibration."""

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
    """A result's permutation importances, its cost by group of rows, and its reliability curves."""

    costs: CostSheet
    importance: Importance
    breakdown: Breakdown
    reliability: Reliability

    @classmethod
    def of(cls, result: Result, part: Part, by: str | None) -> "Explanation":
        """Explain a result on its training or test rows, which are grouped by the column `by` if one is given."""
        return cls(
            costs=result.experiment.costs,
            importance=importance_of(result, part),
            breakdown=breakdown_of(result, part, by),
            reliability=reliability_of(result, part),
        )

    def column_rows(self, max_columns: int | None = None) -> Rows:
        """Return the table of what shuffling each column adds to the cost."""
        rows = [["Column", f"{self.costs.wording.loss.capitalize()} {self._per_unit}", "95% interval"]]
        for column in self.importance.columns[:max_columns]:
            rows.append([column.name, format_number(column.cost_increase), format_interval(column.interval)])
        return rows

    def group_rows(self, max_actions: int | None = None) -> Rows:
        """Return the table of the cost by group. If more than `max_actions` are used, their shares are left out."""
        breakdown = self.breakdown
        actions = [action for action, share in enumerate(breakdown.overall.actions) if share.value > 0]
        if max_actions is not None and len(actions) > max_actions:
            actions = []
        action_headings = [f"Gets {self.costs.actions[action]}" for action in actions]
        wording = self.costs.wording
        rows = [
            [breakdown.column, "Rows", f"{wording.noun.capitalize()} {self._per_unit}", "Mistakes", *action_headings]
        ]
        for group in (*breakdown.groups, breakdown.overall):
            cost = f"{wording.number(group.cost.value)} ({wording.range(group.cost.interval)})"
            action_shares = [_format_share(group.actions[action]) for action in actions]
            rows.append([group.name, f"{group.rows:,}", cost, _format_share(group.mistakes), *action_shares])
        return rows

    def reliability_rows(self) -> Rows:
        """Return the table of the main class's predicted probability against its observed frequency."""
        reliability = self.reliability
        name = self.costs.classes[reliability.main_class]
        heading = f"Its chance of {name}" if reliability.is_calibrated else f"Rank of its score for {name}"
        rows = [[heading, "Rows", f"Really {name}"]]
        for point in reliability.curves[reliability.main_class].bins:
            rows.append([f"{point.predicted:.1%}", f"{point.rows:,}", _format_share(point.observed)])
        return rows

    def facts(self) -> dict[str, Any]:
        """Return everything as the values that `csviz explain --json` prints."""
        cost_lost = self.reliability.recalibration_saving
        return {
            "columns": [asdict(column) for column in self.importance.columns],
            "by": self.breakdown.column,
            "groups": [self._group_facts(group) for group in self.breakdown.groups],
            "calibration": {
                "has_probabilities": self.reliability.is_calibrated,
                "cost_lost": None if cost_lost is None else cost_lost.mean,
                "interval": None if cost_lost is None else cost_lost.interval,
                "classes": [self._curve_facts(index) for index in range(len(self.costs.classes))],
            },
        }

    def _group_facts(self, group: Group) -> dict[str, Any]:
        """Return one group's cost, error rate and shares of the actions."""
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

    def _curve_facts(self, class_index: int) -> dict[str, Any]:
        """Return one class's reliability curve, and the probabilities at which the decision changes."""
        curve = self.reliability.curves[class_index]
        actions = self.costs.actions
        return {
            "name": self.costs.classes[class_index],
            "bins": [
                {"rows": point.rows, "said": point.predicted, **_share_facts(point.observed)} for point in curve.bins
            ],
            "rival": self.costs.classes[curve.rival],
            "thresholds": [
                {"chance": threshold.probability, "below": actions[threshold.below], "above": actions[threshold.above]}
                for threshold in curve.thresholds
            ],
        }

    @property
    def _per_unit(self) -> str:
        """The end of a mean cost's heading, such as "a row (EUR)"."""
        per_unit = f"a {counted_unit(self.breakdown.experiment)}"
        return f"{per_unit} ({self.costs.unit})" if self.costs.unit else per_unit


def _format_share(share: Estimate) -> str:
    """Return a share with its interval, such as "12% (9 to 16)"."""
    low, high = share.interval
    return f"{share.value:.0%} ({100 * low:.0f} to {100 * high:.0f})"


def _share_facts(share: Estimate) -> dict[str, Any]:
    """Return a share and its interval."""
    return {"share": share.value, "interval": share.interval}
