"""How each limit stands for a fitted model, in numbers and in sentences. The window, report and commands share them."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.quality import Quality
from csviz.common.text import counted, format_number, joined
from csviz.constraints.bounds import clopper_pearson_upper_bound, min_limit_for_rows
from csviz.constraints.finding import CostSearchResult, PricedLimit
from csviz.constraints.limit import Limit, Mark, Measure, measure, percent
from csviz.costs.outcome import Outcome
from csviz.costs.sheet import CostSheet
from csviz.runtime.reading.labels import label_name


def heading(limit: Limit, mark: Mark = str) -> str:
    """Return a limit as a heading, such as "At most 2% of D called A"."""
    phrase = limit.describe(mark)
    return phrase[0].upper() + phrase[1:]


@dataclass(frozen=True, eq=False)
class LimitSummary:
    """All that is needed to describe a model's limits. `Result.limit_summary` makes one."""

    finding: CostSearchResult
    confidence: float | None  # that was asked for, even if there are no limits yet
    costs: CostSheet
    own_costs: Floats  # (actions, classes); at their means where they differ by row, as are the next
    implied_costs: Floats
    train: Outcome
    test: Outcome | None
    row_nouns: Mapping[str, str]  # for "train" and "test": what one of those is called, such as "test row"
    test_phrase: str  # such as "512 test rows"
    quality: Quality

    def to_json(self) -> dict[str, Any]:
        """Return the JSON keys for the limits, or none. Shares are on the test rows, and None without any."""
        if not self.finding.limits:
            return {}
        limits = []
        for priced in self.finding.limits:
            tested = measure(priced.limit, self.costs, self.test) if self.test else Measure(priced.limit)
            entry = tested.to_json()
            entry.update(price=priced.price, added_cost=priced.added_cost, held_out_share=priced.share)
            limits.append(entry)
        return {"implied_costs": self.implied_costs.tolist(), "limits": limits, "confidence": self.finding.confidence}

    def paragraphs(self) -> list[str]:
        """Return a paragraph on each limit and one on the guarantee, or none if there are no limits."""
        paragraphs = [f"{heading(priced.limit)}. {' '.join(self.sentences(priced))}" for priced in self.finding.limits]
        return [*paragraphs, self.guarantee()] if paragraphs else []

    def sentences(self, priced: PricedLimit, part: str = "test", mark: Mark = str) -> list[str]:
        """Say which cost a limit implies, what it adds to the total, and whether it holds on the rows `part`."""
        sentences = [self._describe_implied_cost(priced, mark)]
        if priced.price and self.quality is Quality.FINAL:
            sentences.append(self._describe_added_cost(priced, mark))
            sentences += self._describe_slack(priced)
        outcome = self.test if part == "test" and self.test is not None else self.train
        sentences.append(self._describe_share(priced.limit, outcome, part))
        if priced.limit.is_floor:
            sentences += self._describe_recall(priced.limit, outcome, mark)
        return sentences

    def guarantee(self) -> str:
        """Say how surely the limits hold on fresh data, unless the test rows have shown that one does not."""
        warnings = self.warnings()
        if warnings:
            return " ".join(warnings)
        subject = "Each limit" if len(self.finding.limits) > 1 else "The limit"
        if self.finding.confidence is None:
            return f"{subject} holds on fresh data on average, so up to about half of such rules exceed it."
        return f"{subject} is kept on fresh data with {percent(self.finding.confidence)} confidence."

    def warnings(self) -> list[str]:
        """Warn of each limit that the test rows exceed by more than chance explains. Only a final result has any."""
        if self.test is None or self.quality is not Quality.FINAL:
            return []
        measures = [measure(priced.limit, self.costs, self.test) for priced in self.finding.limits]
        return [self._describe_violation(tested) for tested in measures if not tested.kept]

    def tightest(self, limit: Limit) -> float:
        """Return the least `at_most` that the training rows can certify for a limit on the same cells as `limit`."""
        if self.quality is Quality.DRAFT:
            return 0.0
        outline = self.costs.outline
        for priced in self.finding.limits:
            if priced.limit.place(outline) == limit.place(outline):
                return priced.tightest
        n_rows = measure(limit, self.costs, self.train).effective_rows
        return min_limit_for_rows(n_rows, self.confidence) if n_rows else 0.0

    def limit_for_target(self, limit: Limit, share: float) -> float:
        """Return the `at_most`, for a limit on the same cells as `limit`, under which the rule would aim at `share`."""
        n_rows = measure(limit, self.costs, self.train).effective_rows
        if self.confidence is None or not n_rows:
            return share
        return float(clopper_pearson_upper_bound(share * n_rows, n_rows, self.confidence))

    def _describe_implied_cost(self, priced: PricedLimit, mark: Mark) -> str:
        """Say what the rule acts as if the limited decisions cost."""
        if not priced.price:
            return "On held-out training rows it holds anyway, so it costs nothing."
        costs = self.costs
        if priced.limit.is_floor:
            return self._describe_floor_price(priced, mark)
        cells = priced.limit.cells(costs.outline)
        decision = self._describe_decision(priced.limit, mark)
        wording = costs.wording
        verb = "earned" if costs.gains else "cost"
        own = self.own_costs[cells]
        implied = self.implied_costs[cells]
        differs_by_row = any(costs.cells[action][actual].by_row for action, actual in np.argwhere(cells))
        if differs_by_row or np.ptp(own) or np.ptp(implied):  # there is no single cost to state
            direction = "less" if costs.gains else "more"
            return f"It acts as if {decision} {verb} {mark(costs.amount(priced.price))} {direction}."
        return f"It acts as if {decision} {verb} {mark(wording.amount(implied[0]))}, not {wording.number(own[0])}."

    def _describe_floor_price(self, priced: PricedLimit, mark: Mark) -> str:
        """Say what a floor on precision adds to the cost of a miss, and that it takes something off that of a hit."""
        action = mark(label_name(priced.limit.predicted))
        price = mark(self.costs.amount(priced.price))
        if self.costs.gains:
            return f"It acts as if choosing {action} earned {price} less when wrong, and more when right."
        return f"It acts as if choosing {action} cost {price} more when wrong, and less when right."

    def _describe_recall(self, limit: Limit, outcome: Outcome, mark: Mark) -> list[str]:
        """Say how much of the classes that count towards a floor gets its action, if there are rows of them."""
        action, _ = limit.indices(self.costs.outline)
        is_hit = limit.hits(self.costs.outline)
        could_hit = is_hit[outcome.actual]
        if not could_hit.any():
            return []
        recall = np.average(outcome.decisions[could_hit] == action, weights=outcome.weights[could_hit])
        classes = joined([mark(name) for name in compress(self.costs.classes, is_hit)])
        return [f"Recall: it finds {percent(recall, 2)} of the {outcome.counted_unit}s of class {classes}."]

    def _describe_decision(self, limit: Limit, mark: Mark) -> str:
        """Return the phrase for the decisions that a limit restricts, such as "predicting A for D"."""
        costs = self.costs
        action, actual = limit.indices(costs.outline)
        if action is None:
            assert actual is not None
            return f"missing {mark(costs.classes[actual])}"
        if actual is None:
            return f"choosing {mark(costs.actions[action])}"
        verb = "predicting" if costs.is_prediction(action) else "choosing"
        return f"{verb} {mark(costs.actions[action])} for {mark(costs.classes[actual])}"

    def _describe_added_cost(self, priced: PricedLimit, mark: Mark) -> str:
        """Say what a binding limit adds to the cost of the held-out rows."""
        rows = counted(self.finding.rows, "held-out training row")
        verb = "takes" if self.costs.gains else "adds"
        target = f"from the profit of {rows}" if self.costs.gains else f"to the cost of {rows}"
        if priced.added_cost <= 0:
            return f"That {verb} nothing {target}."
        if self.train.cases is not None:  # totals are over cases, and the finding counts only rows
            return f"That {verb} {mark(self.costs.amount(priced.added_cost, 2))} a case {target}."
        total = mark(self.costs.amount(priced.added_cost * self.finding.rows))
        return f"That {verb} {total} {target}, or {format_number(priced.added_cost, 2)} a row."

    def _describe_slack(self, priced: PricedLimit) -> list[str]:
        """Say why the rule is stricter than a binding limit asks, if it is."""
        share = percent(priced.share, 2)
        limit = priced.limit
        if self.finding.confidence is not None:
            sentences = [f"To be {percent(self.finding.confidence)} sure, it aims at {share} on those rows."]
            if limit.max_against <= limit.against(priced.tightest):
                sentences.append(f"{counted(priced.rows, 'row')} can promise no tighter limit.")
            return sentences
        if limit.max_against - limit.against(priced.share) > max(0.2 * limit.max_against, 4 / (priced.rows or 1)):
            return [f"This model has no rule between that and {share}."]
        return []

    def _describe_share(self, limit: Limit, outcome: Outcome, part: str) -> str:
        """Say what a limit measures on the outcome of the rows `part`, and whether it holds there."""
        measured = measure(limit, self.costs, outcome)
        rows = f"{self.row_nouns[part].capitalize()}s"
        if not measured.rows:
            return f"{rows}: none gets that action." if limit.is_floor else f"{rows}: none of that class."
        if not measured.is_over:
            verdict = "It holds on these rows."
        elif measured.kept:
            verdict = f"That is {'under' if limit.is_floor else 'over'} the limit, but within chance."
        else:
            verdict = "It is broken on these rows."
        low, high = (percent(end, 2) for end in measured.interval)
        weighted = " when weighted" if measured.effective_rows < measured.rows else ""
        looks_like_limit = percent(measured.share, 2) == percent(limit.value, 2)
        digits = 3 if measured.is_over and looks_like_limit else 2
        share = f"{percent(measured.share, digits)}{weighted} (95% interval {low} to {high})"
        return f"{rows}: {measured.count:,} of {measured.rows:,}, {share}. {verdict}"

    def _describe_violation(self, tested: Measure) -> str:
        """Say that the test rows break a limit, and what to do about it."""
        if self.finding.confidence is None:
            advice = "It was aimed at on average only: set a confidence to keep it."
        else:
            advice = "Do not rely on it: use more rows, a higher confidence or a tighter limit."
        return f"On {self.test_phrase} the limit “{tested.limit}” is broken, at {percent(tested.share, 2)}. {advice}"
