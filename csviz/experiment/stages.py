"""The pipeline: the stages from an experiment to a fitted model.

    data → inputs → split
                  → encoded rows → cost-free fit (`Rows.cached`, inside the model)
                                 → choice of settings
                                 → values to act on, where costs are ranges
                                 → fit at the user's costs → search for the costs that keep the limits

Each stage's result is cached on the value that it was made from, so an edit repeats only the stages after it.
Everything that is learnt is learnt here, and from the training rows alone.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.common.cache import CachedFunction, HasCache
from csviz.common.errors import InputError
from csviz.common.quality import Quality
from csviz.constraints.finding import Regret
from csviz.constraints.held_out_decisions import HeldOutDecisions, silenced
from csviz.constraints.limit_search import Searcher
from csviz.constraints.ranges import HeldOutProbabilities, interpolate, minimax_regret_for_sheet
from csviz.costs.outcome import share_weights
from csviz.costs.sheet import CostSheet
from csviz.data.dataset import Dataset
from csviz.data.encoding import fit_encoder, fit_score_encoder, fit_stored_encoder, stored_features
from csviz.data.splits import Split, groups_and_times, split_rows
from csviz.experiment.encoded import Encoded, cost_columns
from csviz.experiment.experiment import Experiment
from csviz.experiment.table_model import TableModel, in_estimator_order
from csviz.models.held_out import encode_rows, rows_without_copies
from csviz.models.rows import Rows
from csviz.runtime.reading.encoding import Encoder

Parameters = Mapping[str, Any]
# A long fit calls this now and then, with a function that builds the model so far if the receiver wants to see it.
OnDraft = Callable[[Callable[[], TableModel]], None]

_MAX_CACHED_CELLS = 20_000_000  # over the encoded rows of all the folds
_MAX_CACHED_TRIAL_FITS = 12
_MIN_CACHED_ENCODINGS = 3
_MAX_CACHED_ENCODINGS = 24
_MAX_CACHED_FITS = 4
_MAX_CACHED_SMOOTH_FITS = 24  # a whole sweep, between whose fits a drag interpolates


@dataclass(frozen=True, eq=False)
class Inputs(HasCache):
    """The data with the features that the model sees. It owns the cached splits and encodings of that data."""

    data: Dataset


@dataclass(frozen=True, eq=False)
class TrainedModel:
    """A fitted model, with the indices in the data of the rows that it was trained on and tested on."""

    model: TableModel
    train_rows: Ints
    test_rows: Ints
    blend: Mapping[str, Any] | None = None  # the blend of `train_rows`, as `StoresBlend` gives it


@dataclass(frozen=True, eq=False)
class SavedFit:
    """The models that an experiment file stores, so that reopening needs no training. They serve that one alone."""

    experiment: Experiment
    main: TrainedModel
    folds: tuple[TrainedModel, ...]  # under cross-validation
    chosen: Parameters  # the settings that were tuned on the training rows
    seconds: float  # how long training took


class Stages:
    """The pipeline, with the cache that one window, sweep or report shares between its runs.

    In its methods, `rows` are the indices in the data of the training rows, and `chosen` is what `choose` returned
    for them.
    """

    def __init__(self) -> None:
        self._inputs = CachedFunction(_select_inputs, maxsize=2)  # every other cached result hangs from these
        self._saved_fits: tuple[SavedFit, ...] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle as an empty pipeline, so that no cache is sent to another process."""
        return Stages, ()

    # The stages, in order

    def inputs(self, experiment: Experiment) -> Inputs:
        """Return the experiment's data, with the features that its model sees."""
        return self._inputs(experiment.data, experiment.features)

    def split(self, experiment: Experiment) -> list[tuple[Ints, Ints]]:
        """Return the indices of the (training, test) rows: one pair, or one for each fold."""
        return self.inputs(experiment).cached(_split, experiment.split_in_use, experiment.seed)

    def encode(self, experiment: Experiment, rows: Ints) -> Encoded:
        """Return the training rows as the model takes them, with the encoder that was fitted to them."""
        inputs = self.inputs(experiment)
        n_that_fit = _MAX_CACHED_CELLS // max(inputs.data.X.size, 1)
        maxsize = min(max(n_that_fit, _MIN_CACHED_ENCODINGS), _MAX_CACHED_ENCODINGS)
        return inputs.cached(
            _encode, rows, experiment.split_in_use, experiment.class_shares, experiment.reads, maxsize=maxsize
        )

    def choose(self, experiment: Experiment, rows: Ints) -> Parameters:
        """Return values for the open settings, by cross-validation. If none is open, return the implied settings."""
        settings_to_tune = experiment.settings_to_tune
        if not settings_to_tune:
            return experiment.implied_settings
        costs = experiment.tuning_costs or experiment.costs
        parameters = parameters_of(experiment, {})
        encoded = self.encode(experiment, rows)
        return encoded.cached(_choose, experiment.model, parameters, costs, settings_to_tune, maxsize=16)

    def fit(
        self, experiment: Experiment, rows: Ints, chosen: Parameters, on_draft: OnDraft | None = None
    ) -> TableModel:
        """Return the model that decides: one that settles any ranges of costs, and keeps any limits."""
        if experiment.costs.ranges:
            return self.fit_within_ranges(experiment, rows, chosen, on_draft)
        if experiment.limits:
            return self.searcher(experiment, rows, chosen).solve(experiment.limits, experiment.confidence)
        return self.fit_at_own_costs(experiment, rows, chosen, on_draft)

    def fit_at_own_costs(
        self, experiment: Experiment, rows: Ints, chosen: Parameters, on_draft: OnDraft | None = None
    ) -> TableModel:
        """Return the model fitted at the user's own costs, whatever the limits."""
        encoded = self.encode(experiment, rows)
        parameters = parameters_of(experiment, chosen)

        def as_table_model(estimator: Any) -> TableModel:
            """Wrap an unfinished estimator as the finished one will be."""
            model, _ = encoded.unfitted(experiment.model, parameters, experiment.costs)
            return replace(model, estimator=estimator)

        def on_offer(build_estimator: Callable[[], Any]) -> None:
            """Pass on a draft that the fit offers."""
            if on_draft:
                on_draft(lambda: as_table_model(build_estimator()))

        with progress.watching_with(on_offer=on_offer):
            return self._cached_fit(experiment, encoded)(experiment.model, parameters, experiment.costs)

    def searcher(self, experiment: Experiment, rows: Ints, chosen: Parameters) -> Searcher[TableModel]:
        """Return the search for costs that keep limits. It starts from the fit at the user's own costs."""
        model = self.fit_at_own_costs(experiment, rows, chosen)
        return self.encode(experiment, rows).cached(_searcher, model, experiment.seed)

    def fit_within_ranges(
        self,
        experiment: Experiment,
        rows: Ints,
        chosen: Parameters,
        on_draft: OnDraft | None = None,
        quality: Quality = Quality.FINAL,
    ) -> TableModel:
        """Settle each range of costs on one value, and then fit at those values, keeping any limits.

        For a preview, the values are settled without training a model at each candidate.
        """
        costs = experiment.costs
        parameters = parameters_of(experiment, chosen)
        encoded = self.encode(experiment, rows)
        regret = encoded.cached(_minimax_regret, experiment.model, parameters, costs, experiment.seed, quality)
        acted_on = () if regret is None else tuple(interpolate(costs.ends, regret.least.point).tolist())

        def with_ranges(model: TableModel) -> TableModel:
            """Give a model that was fitted at the settled values its ranges back."""
            at_midpoints = costs.formula_means(cost_columns(costs, encoded.data, encoded.positions))
            formula_means = {**at_midpoints, **model.formula_means}
            finding = replace(model.finding, regret=regret)
            return replace(model, costs=costs, formula_means=formula_means, acted_on=acted_on, finding=finding)

        def on_settled_draft(build_model: Callable[[], TableModel]) -> None:
            """Pass on a draft, with its ranges."""
            if on_draft:
                on_draft(lambda: with_ranges(build_model()))

        settled = replace(experiment, costs=costs.settled(acted_on or costs.ends.mean(axis=0)))
        return with_ranges(self.fit(settled, rows, chosen, on_settled_draft))

    def with_corners(self, experiment: Experiment, rows: Ints, chosen: Parameters, model: TableModel) -> TableModel:
        """Return `model` with fits at the ends of its ranges, if it needs them to tell which decisions could change."""
        if not (model.acted_on and model.estimator.trains_on_costs):
            return model
        progress.report("Training at the ends of the ranges")
        encoded = self.encode(experiment, rows)
        parameters = parameters_of(experiment, chosen)
        fits = [
            _trial_fit(encoded, experiment.model, parameters, corner.settled, corner.surcharges)
            for corner in model.corners
        ]
        return replace(model, corner_fits=tuple(fits))

    # Fits that are there already

    def has_fit(self, experiment: Experiment, rows: Ints) -> bool:
        """Return whether the fit at the experiment's own costs is in the cache."""
        parameters = parameters_of(experiment, self.choose(experiment, rows))
        fit = self._cached_fit(experiment, self.encode(experiment, rows))
        return fit.is_cached(experiment.model, parameters, experiment.costs)

    def _cached_fit(self, experiment: Experiment, encoded: Encoded) -> CachedFunction[..., TableModel]:
        """Return `_fit` on these rows, which takes a model's name, its parameters and the costs."""
        maxsize = _MAX_CACHED_SMOOTH_FITS if experiment.kind.varies_smoothly else _MAX_CACHED_FITS
        return encoded.cached_function(_fit, maxsize)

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
            if fit.main.blend is not None and _cost_free_key(fit.experiment) == _cost_free_key(experiment):
                return True
        return False


def parameters_of(experiment: Experiment, chosen: Parameters) -> dict[str, Any]:
    """Return all the parameters to build the model with: the seed, the user's settings and the `chosen` ones."""
    if "cost" in experiment.parameters:
        raise InputError("The costs are not a setting. Give them as a cost file.")
    scores = {"score_classes": tuple(experiment.scores)} if experiment.reads == "scores" else {}
    return {"random_state": experiment.seed, **scores, **experiment.parameters, **chosen}


def _cost_free_key(experiment: Experiment) -> tuple[object, ...]:
    """Return all that a cost-free fit may depend on. A new field of `Experiment` counts unless it is listed here."""
    about_costs = ("costs", "tuning_costs", "costs_are_features", "limits", "confidence", "current_actions")
    ignored = (*about_costs, "settings", "colours", "former_names", "rows_a_year")
    values = [getattr(experiment, field.name) for field in fields(experiment) if field.name not in ignored]
    return (*values, experiment.parameters, experiment.features)


# The work of each stage. These are cached, so they may read nothing but their arguments.


def _select_inputs(data: Dataset, features: tuple[str, ...]) -> Inputs:
    """Return the data with these features."""
    return Inputs(data if features == data.features else data.with_features(features))


def _split(inputs: Inputs, split: Split, seed: int) -> list[tuple[Ints, Ints]]:
    """Split the rows."""
    return split_rows(inputs.data, split, seed)


def _encode(inputs: Inputs, rows: Ints, split: Split, class_shares: tuple[float, ...] | None, reads: str) -> Encoded:
    """Fit an encoder to the training `rows`, and encode them for a model that `reads` this kind of input.

    Only "features" get the whole encoding. A model that reads the "table" encodes for itself, and "scores" stay one
    number each.
    """
    data = inputs.data
    X = data.X[rows]
    y = data.y[rows]
    all_groups, all_times = groups_and_times(data, split)
    groups = None if all_groups is None else all_groups[rows]
    times = None if all_times is None else all_times[rows]

    originals = rows_without_copies(X, y)  # copies must not make one person's value seem common
    encoder: Encoder
    if reads == "table":
        encoder = fit_stored_encoder(data.feature_columns, rows[originals])
    elif reads == "scores":
        encoder = fit_score_encoder(data.feature_columns, rows[originals])
    else:
        encoder = fit_encoder(data.feature_columns, rows[originals], None if groups is None else groups[originals])

    sorted_classes, sorted_labels = np.unique(data.classes, return_inverse=True)  # estimators sort their classes
    training = Rows(
        X=stored_features(encoder, data.feature_columns, X),
        y=sorted_labels[y],
        weights=share_weights(y, class_shares, data.case_weights[rows]),
        classes=sorted_classes,
        groups=groups,
        times=times,
        encoder=encoder,
    )
    if reads == "scores":
        training = replace(training, X=encoder.transform(training.X))
    elif reads == "features":
        tentative = [column.name for column in data.feature_columns if column.is_tentative]
        training = encode_rows(training, encoder, tentative)
    assert training.encoder is not None
    return Encoded(data, rows, training.encoder, training)


def _choose(
    encoded: Encoded, name: str, parameters: Parameters, costs: CostSheet, settings_to_tune: tuple[str, ...]
) -> Parameters:
    """Tune the open settings of the named model by cross-validation."""
    model, row_costs = encoded.unfitted(name, parameters, costs)
    return model.estimator.choose_settings(encoded.rows, row_costs, settings_to_tune)


def _fit(encoded: Encoded, name: str, parameters: Parameters, costs: CostSheet) -> TableModel:
    """Fit the named model at these costs."""
    model, row_costs = encoded.unfitted(name, parameters, costs)
    return replace(model, estimator=model.estimator.fit(encoded.rows, row_costs))


def _searcher(encoded: Encoded, model: TableModel, seed: int) -> Searcher[TableModel]:
    """Prepare the search for limits, by getting a fitted model's responses on held-out training rows."""
    held_out = HeldOutDecisions(model.estimator, encoded.rows, encoded.row_costs(model), seed)
    return Searcher(held_out, build_model=model.surcharged)


def _minimax_regret(
    encoded: Encoded, name: str, parameters: Parameters, costs: CostSheet, seed: int, quality: Quality
) -> Regret | None:
    """Find the values within the ranges that minimise the worst regret, or None for a model that ignores costs."""
    model, _ = encoded.unfitted(name, parameters, costs)
    if not model.estimator.is_cost_sensitive:
        return None
    held_out = encoded.cached(_held_out_probabilities, name, parameters, seed).subsample(len(costs.ranges))
    columns = cost_columns(costs, encoded.data, encoded.positions[held_out.indices])
    refits = model.estimator.trains_on_costs and quality is Quality.FINAL
    return minimax_regret_for_sheet(
        costs,
        encoded.rows,
        held_out,
        evaluate_costs=lambda sheet: replace(model, costs=sheet).costs_at(columns),
        fit=partial(_trial_fit, encoded, name, parameters) if refits else None,
    )


def _held_out_probabilities(encoded: Encoded, name: str, parameters: Parameters, seed: int) -> HeldOutProbabilities:
    """Cross-validate the class probabilities under which regret is expected. They do not depend on the costs."""
    model, _ = encoded.unfitted(name, parameters, CostSheet.zero_one(encoded.data.classes))
    return HeldOutProbabilities.estimate(model.estimator, encoded.rows, seed)


def _trial_fit(
    encoded: Encoded, name: str, parameters: Parameters, costs: CostSheet, surcharges: Floats | None = None
) -> Any:
    """Return the cached `FittedModel` at costs that are only being tried, plus any surcharges."""
    return encoded.cached(_fit_silently, name, parameters, costs, surcharges, maxsize=_MAX_CACHED_TRIAL_FITS)


def _fit_silently(
    encoded: Encoded, name: str, parameters: Parameters, costs: CostSheet, surcharges: Floats | None
) -> Any:
    """Fit the named model at these costs plus any surcharges, without progress reports or warnings."""
    model, row_costs = encoded.unfitted(name, parameters, costs)
    spec = model.estimator
    if surcharges is not None:
        spec = spec.with_cost(costs.matrix(model.costs_at() + surcharges))
        row_costs = None if row_costs is None else row_costs + in_estimator_order(surcharges, costs)
    with silenced():
        return spec.fit(encoded.rows, row_costs)
