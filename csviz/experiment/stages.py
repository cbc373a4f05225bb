"""The stages of a run. Each answer is kept by the input that it was made from, and reused until that input changes.

    data → inputs → split
                  → encoded rows → cost-free fit (`Rows.cached`, inside the model)
                                 → choice of settings
                                 → values to act on, where costs are ranges
                                 → cost fit → search for the costs that keep the limits

Everything that is learnt is learnt here, from the training rows.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Ints
from csviz.common.cache import CachedFunction, HasCache, cached
from csviz.common.errors import InputError
from csviz.common.quality import Quality
from csviz.constraints.held_out_decisions import HeldOutDecisions
from csviz.constraints.ranges import interpolate
from csviz.costs.outcome import share_weights
from csviz.costs.sheet import CostSheet
from csviz.data.dataset import Dataset
from csviz.data.encoding import fit_encoder, fit_stored_encoder, stored_features
from csviz.data.splits import Split, groups_and_times, split_rows
from csviz.experiment.encoded import Encoded
from csviz.experiment.experiment import Experiment
from csviz.experiment.saved_fit import SavedFit
from csviz.experiment.searching import Searcher
from csviz.experiment.settling import fit_at, weigh
from csviz.experiment.table_model import TableModel
from csviz.models.held_out import encode_rows, rows_without_copies
from csviz.models.rows import Rows
from csviz.runtime.reading.encoding import Encoder

_MOST_KEPT_CELLS = 20_000_000  # over the encoded rows of all the folds


class Stages:
    """What one window, sweep or report reuses between its runs. A copy in another process starts empty."""

    def __init__(self) -> None:
        self._saved_fits: tuple[SavedFit, ...] = ()
        self._inputs = cached()(_select_inputs)

    def __reduce__(self) -> tuple[Any, ...]:
        return Stages, ()

    def restore(self, fits: Iterable[SavedFit]) -> None:
        """Take the fits of an experiment file, in place of any earlier ones, so that their training is not repeated.

        A blend among them also serves other costs and limits, unless the rows are now encoded differently.
        """
        self._saved_fits = tuple(fits)
        for fit in self._saved_fits:
            for trained in (*fit.folds, fit.main):
                if trained.blend is None:
                    continue
                encoded = self.encode(fit.experiment, trained.train_rows)
                if encoded.encoder == trained.model.encoder:
                    trained.model.estimator.reuse_blend_content(trained.blend, encoded.rows)

    def saved_fit(self, experiment: Experiment) -> SavedFit | None:
        """Return the restored fit of this very experiment, if there is one."""
        return next((fit for fit in self._saved_fits if fit.experiment == experiment), None)

    def has_saved_blend(self, experiment: Experiment) -> bool:
        """Return whether the experiment's model rests on a restored blend, as after an edit of its costs or limits."""
        for fit in self._saved_fits:
            if fit.main.blend is not None and _learner_and_rows(fit.experiment) == _learner_and_rows(experiment):
                return True
        return False

    def inputs(self, experiment: Experiment) -> "Inputs":
        return self._inputs(experiment.data, experiment.features)

    def split(self, experiment: Experiment) -> list[tuple[Ints, Ints]]:
        return self.inputs(experiment).cached(_split, experiment.split_in_use, experiment.seed)

    def encode(self, experiment: Experiment, rows: Ints) -> Encoded:
        inputs = self.inputs(experiment)
        keep = int(np.clip(_MOST_KEPT_CELLS // max(inputs.data.X.size, 1), 3, 24))
        return inputs.cached(
            _encode, rows, experiment.split_in_use, experiment.class_shares, experiment.reads == "table", maxsize=keep
        )

    def choose(self, experiment: Experiment, rows: Ints) -> Mapping[str, Any]:
        """Values for the open settings, by cross-validation within `rows`; or else those that the data implies."""
        if not (free := experiment.open_settings):
            return experiment.implied_settings
        costs, parameters = experiment.tuning_costs or experiment.costs, parameters_of(experiment, {})
        return self.encode(experiment, rows).cached(_choose, experiment.model, parameters, costs, free, maxsize=16)

    def fit(
        self,
        experiment: Experiment,
        rows: Ints,
        chosen: Mapping[str, Any],
        on_draft: Callable[[Callable[[], TableModel]], None] | None = None,
    ) -> TableModel:
        """The model that decides. A long fit now and then hands `on_draft` a function that gives the model so far."""
        if experiment.costs.ranges:
            return self.fit_within_ranges(experiment, rows, chosen, on_draft)
        if not experiment.limits:
            return self.fit_at_own_costs(experiment, rows, chosen, on_draft)
        return self.searcher(experiment, rows, chosen).within(experiment.limits, experiment.confidence)

    def with_corners(
        self, experiment: Experiment, rows: Ints, chosen: Mapping[str, Any], model: TableModel
    ) -> TableModel:
        """With the further fits that tell which of its decisions depend on the ranges, if it needs them."""
        if not (model.acted_on and model.estimator.trains_on_costs):
            return model
        progress.report("Training at the ends of the ranges")
        encoded, parameters = self.encode(experiment, rows), parameters_of(experiment, chosen)
        fits = [fit_at(encoded, experiment.model, parameters, one.settled, one.surcharges) for one in model.corners]
        return replace(model, corner_fits=tuple(fits))

    def searcher(self, experiment: Experiment, rows: Ints, chosen: Mapping[str, Any]) -> Searcher:
        own = self.fit_at_own_costs(experiment, rows, chosen)
        return self.encode(experiment, rows).cached(_searcher, own, experiment.seed)

    def fit_at_own_costs(
        self,
        experiment: Experiment,
        rows: Ints,
        chosen: Mapping[str, Any],
        on_draft: Callable[[Callable[[], TableModel]], None] | None = None,
    ) -> TableModel:
        encoded, settings = self.encode(experiment, rows), (experiment.model, parameters_of(experiment, chosen))

        def pass_on(draft: Callable[[], Any]) -> None:
            if on_draft:
                on_draft(lambda: replace(encoded.unfitted(*settings, experiment.costs)[0], estimator=draft()))

        with progress.watching_with(on_offer=pass_on):
            return self._fits(experiment, encoded)(*settings, experiment.costs)

    def has_fit(self, experiment: Experiment, rows: Ints) -> bool:
        settings = experiment.model, parameters_of(experiment, self.choose(experiment, rows))
        return self._fits(experiment, self.encode(experiment, rows)).is_cached(*settings, experiment.costs)

    def is_smooth(self, experiment: Experiment) -> bool:
        """Whether a model between two fits is near the fit at the costs between theirs."""
        return experiment.kind.varies_smoothly

    def fit_within_ranges(
        self,
        experiment: Experiment,
        rows: Ints,
        chosen: Mapping[str, Any],
        on_draft: Any = None,
        quality: Quality = Quality.FINAL,
    ) -> TableModel:
        """The ranges are settled first, and any limits are priced on top of that. For `quality`, see `weigh`."""
        costs, parameters = experiment.costs, parameters_of(experiment, chosen)
        regret = self.encode(experiment, rows).cached(
            weigh, experiment.model, parameters, costs, experiment.seed, quality
        )
        acted_on = () if regret is None else tuple(interpolate(costs.ends, regret.least.point).tolist())

        def ranged(model: TableModel) -> TableModel:
            return replace(model, costs=costs, acted_on=acted_on, finding=replace(model.finding, regret=regret))

        settled = replace(experiment, costs=costs.settled(acted_on or costs.ends.mean(axis=0)))
        return ranged(self.fit(settled, rows, chosen, on_draft and (lambda draft: on_draft(lambda: ranged(draft())))))

    def _fits(self, experiment: Experiment, encoded: Encoded) -> CachedFunction[..., TableModel]:
        return encoded.cached_function(
            _fit, maxsize=24 if self.is_smooth(experiment) else 4
        )  # a drag reuses a whole sweep


@dataclass(frozen=True, eq=False)
class Inputs(HasCache):
    data: Dataset  # with the features that the model sees


def _select_inputs(data: Dataset, features: tuple[str, ...]) -> Inputs:
    return Inputs(data if features == data.features else data.with_features(features))


def parameters_of(experiment: Experiment, chosen: Mapping[str, Any]) -> dict[str, Any]:
    if "cost" in experiment.parameters:
        raise InputError("The costs are not a setting. Give them as a cost file.")
    scores = {"score_classes": tuple(experiment.scores)} if experiment.reads == "scores" else {}
    return {"random_state": experiment.seed, **scores, **experiment.parameters, **chosen}


def _learner_and_rows(experiment: Experiment) -> tuple[object, ...]:
    """Return all that a cost-free fit depends on."""
    learner = (experiment.model, experiment.parameters, experiment.tune_features, experiment.seed)
    return (*learner, experiment.data, experiment.features, experiment.split, experiment.class_shares)


def _split(inputs: Inputs, split: Split, seed: int) -> list[tuple[Ints, Ints]]:
    return split_rows(inputs.data, split, seed)


def _encode(
    inputs: Inputs, rows: Ints, split: Split, class_shares: tuple[float, ...] | None, as_stored: bool
) -> Encoded:
    """Fit an encoder to the training `rows`, and encode them. `as_stored` leaves that to the estimator."""
    data = inputs.data
    classes, places = np.unique(data.classes, return_inverse=True)
    groups, times = (None if values is None else values[rows] for values in groups_and_times(data, split))
    y = data.y[rows]
    originals = rows_without_copies(data.X[rows], y)  # copies must not make one person's value seem common
    original_groups = None if groups is None else groups[originals]
    encoder: Encoder
    if as_stored:
        encoder = fit_stored_encoder(data.feature_columns, rows[originals])
    else:
        encoder = fit_encoder(data.feature_columns, rows[originals], original_groups)  # type: ignore[arg-type]
    stored = stored_features(encoder, data.feature_columns, data.X[rows])
    weights = share_weights(y, class_shares, data.case_weights[rows])
    training = Rows(stored, places[y], weights, classes, groups, times, encoder)  # type: ignore[arg-type]
    if not as_stored:
        tentative = [column.name for column in data.feature_columns if column.is_tentative]
        training = encode_rows(training, encoder, tentative)
    assert training.encoder is not None
    return Encoded(data, rows, training.encoder, training)


def _choose(encoded: Encoded, name: str, parameters: Mapping[str, Any], costs: CostSheet, free: Any) -> Any:
    model, row_costs = encoded.unfitted(name, parameters, costs)
    return model.estimator.choose_settings(encoded.rows, row_costs, free)


def _searcher(encoded: Encoded, own: TableModel, seed: int) -> Searcher:
    return Searcher(own, HeldOutDecisions(own.estimator, encoded.rows, encoded.row_costs(own), seed))


def _fit(encoded: Encoded, name: str, parameters: Mapping[str, Any], costs: CostSheet) -> TableModel:
    model, row_costs = encoded.unfitted(name, parameters, costs)
    return replace(model, estimator=model.estimator.fit(encoded.rows, row_costs))
