"""The plan and the results of a study: a comparison at each value, read as curves, tables and a verdict."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from csviz.common.text import counted, joined
from csviz.evaluation.comparison_results import Comparison, Plan, Standing
from csviz.evaluation.savings import mark_if_over_limit
from csviz.experiment.experiment import Experiment
from csviz.models.catalog import model_kind
from csviz.studies.variations import Variation

FROZEN = "frozen"
RETRAINED = "retrained"


@dataclass(frozen=True)
class StudyPlan:
    """What to vary, and which models to compare at each value."""

    vary: str  # the name of a variation
    comparison: Plan
    subject: str = ""  # the class or the column that varies, or "" for the default
    values: tuple[float, ...] = ()  # none stands for the defaults


class BoundPoint(NamedTuple):
    """The bound of Theorem 4 and the cost that it is for, at one value. Both are means over the draws."""

    bound: float
    randomised_cost: float
    share_held: float  # of the draws

    @property
    def holds(self) -> bool:
        """Whether the mean cost is within the mean bound."""
        return self.randomised_cost <= self.bound


@dataclass(frozen=True, eq=False)
class Study:
    """The results of a study so far. Each tuple has an entry for every value of the variation."""

    experiment: Experiment  # as the user gave it
    plan: StudyPlan
    variation: Variation
    retrained: tuple[Comparison, ...]  # of models that were trained in the world of each value
    frozen: tuple[Comparison, ...] = ()  # of models that were trained once, if the variation has any
    bayes_costs: tuple[float, ...] = ()  # if the true densities are known

    @property
    def models(self) -> tuple[str, ...]:
        """The names of the models that are compared."""
        return self.plan.comparison.models

    @property
    def series(self) -> dict[str, tuple[Comparison, ...]]:
        """The comparisons by how their models were trained, with the main ones first. A lone series has no name."""
        if not self.frozen:
            return {"": self.retrained}
        if self.variation.leads_with_frozen:
            return {FROZEN: self.frozen, RETRAINED: self.retrained}
        return {RETRAINED: self.retrained, FROZEN: self.frozen}

    @property
    def main(self) -> tuple[Comparison, ...]:
        """The comparisons that the study is chiefly about."""
        return next(iter(self.series.values()))

    @property
    def share_done(self) -> float:
        """The share of the trials that have finished."""
        return float(np.mean([point.share_done for point in (*self.retrained, *self.frozen)]))

    @property
    def finished(self) -> bool:
        """Whether no trial is left to run."""
        return self.share_done == 1

    @property
    def has_results(self) -> bool:
        """Whether any model has been tested at any value."""
        return any(point.has_results for point in self.main)

    @property
    def present_index(self) -> int:
        """The index of the value that is nearest to the experiment as it stands."""
        return int(np.abs(np.subtract(self.variation.values, self.variation.present)).argmin())

    def curve(self, model: str, points: Sequence[Comparison] | None = None) -> list[Standing]:
        """Return a model's standing at each value, in the main series unless `points` is another."""
        position = self.models.index(model)
        return [point.standings[position] for point in points or self.main]

    def bound_curve(self, model: str) -> list[BoundPoint | None]:
        """Return a model's bound at each value of the main series, or None where it has none."""
        curve: list[BoundPoint | None] = []
        for point in self.main:
            trials = [trial for trial in point.trials.get(model, ()) if trial.bound is not None]
            if not trials:
                curve.append(None)
                continue
            bounds = np.array([trial.bound for trial in trials])
            costs = np.array([trial.randomised_cost for trial in trials])
            share_held = float(np.mean(costs <= bounds))
            curve.append(BoundPoint(float(bounds.mean()), float(costs.mean()), share_held))
        return curve

    @property
    def bounded_model(self) -> str | None:
        """The name of the model that has a bound, if one does."""
        return next((name for name in self.models if any(self.bound_curve(name))), None)

    @property
    def errors(self) -> list[str]:
        """A line for each reason why a model could not be trained, with the values at which it could not."""
        values_by_failure: dict[tuple[str, str], dict[str, None]] = {}
        for points in self.series.values():
            for value, point in zip(self.variation.values, points, strict=True):
                for failure in point.errors.items():
                    values_by_failure.setdefault(failure, {})[self.variation.format(value)] = None
        return [
            f"{model_kind(name).title}, at {joined(list(values), 'and')}: {message}"
            for (name, message), values in values_by_failure.items()
        ]

    # In words

    @property
    def basis(self) -> str:
        """A sentence that says what each point is the mean of."""
        point = self.main[self.present_index]
        if not point.trials:
            return ""
        n_draws = min(len(trials) for trials in point.trials.values())
        if self.variation.tests_other_rows_at_each_value:
            return "Each point is the mean over that period's rows, with its 95% interval."
        sizes = [len(trial.rows) for trial in next(iter(point.trials.values()))]
        noun = "fresh row" if point.experiment.data.fresh_rows else "test row"
        draws = "one fit" if n_draws == 1 else counted(n_draws, "draw")
        rows = counted(max(sizes), noun)
        if min(sizes) < max(sizes):
            rows = f"{min(sizes):,} to {rows}"
        return f"Each point is the mean of {draws} on {rows}, with its 95% interval."

    @property
    def verdict(self) -> str:
        """Sentences on which model is best at how many of the values, and on where the game's bound holds."""
        if not self.has_results:
            return "No model could be trained." if self.finished else "No results yet."
        warnings = [note.text for note in self.main[0].warnings]
        if warnings:
            return " ".join(["These curves cannot be trusted.", *warnings])
        sentences = [self._describe_leaders(), self._describe_bound()]
        opening = [] if self.finished else ["So far:"]
        return " ".join([*opening, *(sentence for sentence in sentences if sentence)])

    def _describe_leaders(self) -> str:
        """Say at how many values each model is best, and at how many of those it is clearly so."""
        leads: Counter[str] = Counter()
        clear_leads: Counter[str] = Counter()
        for point in self.main:
            best = point.best
            if best is None or best.breaks:
                continue
            others = [standing for standing in point.standings if standing.difference_interval and not standing.breaks]
            leads[best.name] += 1
            clear_leads[best.name] += all(standing.is_clearly_worse for standing in others)
        if not leads:
            return "No model keeps the limits."
        if len(self.models) == 1:
            return ""
        verb = self.experiment.costs.wording.does_best
        sentences = []
        for name, n_leads in leads.most_common():
            sentence = f"“{model_kind(name).title}” {verb} at {n_leads} of {counted(len(self.main), 'point')}"
            if len(self.variation.draws) > 1:
                sentence += f", and clearly so at {clear_leads[name] or 'none'}"
            sentences.append(f"{sentence}.")
        return " ".join(sentences)

    def _describe_bound(self) -> str:
        """Say at which values the randomised predictor does worse than the game's bound."""
        model = self.bounded_model
        if model is None:
            return ""
        points = zip(self.variation.values, self.bound_curve(model), strict=True)
        broken = [self.variation.format(value) for value, point in points if point and not point.holds]
        if not broken:
            return "The game's bound (Theorem 4) holds at every point."
        if len(broken) == len(self.main):
            return "The game's bound (Theorem 4) holds at no point."
        return f"The game's bound (Theorem 4) fails at {joined(broken, 'and')}."

    # As tables

    def table(self) -> list[list[str]]:
        """Return every model's result at every value, as rows of text under a header."""
        rows = [[self.value_heading, *self.table_at(0)[0]]]
        for index, value in enumerate(self.variation.values):
            rows += [[self.variation.format(value), *row] for row in self.table_at(index)[1:]]
        return rows

    def table_at(self, index: int) -> list[list[str]]:
        """Return every model's result at one value, as rows of text under a header."""
        wording = self.experiment.costs.wording
        unit = f" ({wording.unit})" if wording.unit else ""
        rows = [["Model", f"Mean test {wording.noun}{unit}", "95% interval"]]
        for title, cost, interval in self._results_at(index):
            amount = "failed" if cost is None else wording.number(cost)
            rows.append([title, amount, wording.range(interval) if interval else ""])
        return rows

    def _results_at(self, index: int) -> list[tuple[str, float | None, tuple[float, float] | None]]:
        """Return the title, mean cost and interval of all that has been measured at one value."""
        results: list[tuple[str, float | None, tuple[float, float] | None]] = []
        for name in self.models:
            for series, points in self.series.items():
                standing = self.curve(name, points)[index]
                title = ", ".join(part for part in (model_kind(name).title, series) if part)
                if standing.mean_cost is not None or standing.error:
                    results.append((mark_if_over_limit(title, standing.breaks), standing.mean_cost, standing.interval))
        bound = self.bound_curve(self.bounded_model)[index] if self.bounded_model else None
        if bound:
            series = next(iter(self.series))
            title = ", ".join(part for part in ("The game's randomised predictor", series) if part)
            results.append((title, bound.randomised_cost, None))
            results.append(("The game's bound (Theorem 4)", bound.bound, None))
        if self.bayes_costs:
            results.append((self.bayes_title, self.bayes_costs[index], None))
        return results

    def confusion_table(self) -> list[list[str]]:
        """Return the main series' confusion matrices at every value, as mean ± standard deviation over the draws."""
        header, *_ = self.main[0].confusion_table()
        rows = [[self.value_heading, *header]]
        for value, point in zip(self.variation.values, self.main, strict=True):
            rows += [[self.variation.format(value), *row] for row in point.confusion_table()[1:]]
        return rows

    @property
    def bayes_title(self) -> str:
        """What to call the Bayes rule."""
        return "Best possible (Bayes), no limits" if self.experiment.limits else "Best possible (Bayes)"

    @property
    def value_heading(self) -> str:
        """The heading of a column of the values."""
        label = self.variation.label
        return label[0].upper() + label[1:]
