"""Fitting the scorecard: an additive model of the blend's probabilities, rounded to whole points."""

from dataclasses import replace

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.models.fitted import Fit
from csviz.models.parameters import checked_count, checked_seed
from csviz.models.readable.binning import Variables, bin_variables
from csviz.models.readable.entry import MAX_COLUMNS, ScorecardSettings
from csviz.models.readable.teaching import TransferSet, transfer_set
from csviz.models.rows import Rows
from csviz.runtime.rules.scorecard import MAX_POINTS, POINTS_TO_DOUBLE, Characteristic, Scorecard
from csviz.solvers.readable.additive import AdditiveSearch, Term

_MAX_BINS = 24
_POINTS_PER_LOGIT = POINTS_TO_DOUBLE / np.log(2)


def fit_scorecard(rows: Rows, costs: Floats, settings: ScorecardSettings) -> Fit:
    """Fit the scorecard, whose points do not depend on the costs."""
    max_columns = checked_count("max_columns", settings.max_columns, MAX_COLUMNS)
    transfer = transfer_set(rows, checked_seed(settings.random_state))
    progress.report("Choosing the scorecard's columns", 0.9)
    return Fit(transfer.cached(_scorecard, max_columns, maxsize=MAX_COLUMNS))


def _scorecard(transfer: TransferSet, max_columns: int) -> Scorecard:
    """Search for the scorecard of at most this many columns."""
    n_classes = transfer.probabilities.shape[1]
    classes = _classes_seen(transfer)
    scored_class = int(classes[-1]) if n_classes == 2 else None
    start = np.full(n_classes, -MAX_POINTS)  # a class that had no rows is ruled out
    if len(classes) == 1:
        start[classes] = 0
        return Scorecard((), start + MAX_POINTS if n_classes == 2 else start, scored_class)

    variables, search = transfer.cached(_search)
    model = search.best_model(max_columns)
    # Each class's lowest band gets no points, so that a person only adds.
    points = [_whole_points(term.effects - term.effects.min(axis=0)) for term in model.terms]
    rounded = [replace(term, effects=own / _POINTS_PER_LOGIT) for term, own in zip(model.terms, points, strict=True)]
    shifted = model.intercepts + sum(term.effects.min(axis=0) for term in model.terms)
    intercepts = search.with_intercepts_refitted(replace(model, terms=tuple(rounded), intercepts=shifted)).intercepts

    with_points = classes[-len(intercepts) :]
    start[classes] = 0
    start[with_points] = _whole_points(intercepts if len(intercepts) == 1 else intercepts - intercepts.min())
    characteristics = []
    for term, own in zip(model.terms, points, strict=True):
        if own.any():
            by_class = np.zeros((len(own), n_classes), dtype=np.int64)
            by_class[:, with_points] = own
            characteristics.append(_characteristic(variables, term, by_class))
    characteristics.sort(key=lambda characteristic: -_spread(characteristic, transfer))
    return Scorecard(tuple(characteristics), start, scored_class)


def _classes_seen(transfer: TransferSet) -> Ints:
    """Return the classes that had training rows. Of two, the rarer is last, since it is the one to get points."""
    totals = transfer.weights @ transfer.probabilities
    seen = np.flatnonzero(totals > 0)
    return seen[::-1] if len(seen) == 2 and totals[seen[0]] < 0.99 * totals[seen[1]] else seen


def _search(transfer: TransferSet) -> tuple[Variables, AdditiveSearch]:
    """Prepare the search, which scorecards of every size share."""
    variables = bin_variables(transfer, _MAX_BINS)
    probabilities = transfer.probabilities[:, _classes_seen(transfer)]
    return variables, AdditiveSearch(variables.binned, probabilities, transfer.weights)


def _whole_points(logits: Floats) -> Ints:
    """Convert logits to the nearest whole points."""
    return np.rint(logits * _POINTS_PER_LOGIT).clip(-MAX_POINTS, MAX_POINTS).astype(np.int64)


def _characteristic(variables: Variables, term: Term, points: Ints) -> Characteristic:
    """Return a term with its `points`, (bands, classes), merging the bands that rounding has made equal."""
    if variables.binned.is_ordered[term.variable]:
        is_new = np.append(True, np.diff(points, axis=0).any(axis=1))
        is_new[term.band_of_bin[-2] + 1 :] = True  # the blanks keep their band
        merged = points[is_new]
        new_bands = is_new.cumsum() - 1
    else:
        merged, new_bands = np.unique(points, axis=0, return_inverse=True)
    return Characteristic(variables.bands(term.variable, new_bands.ravel()[term.band_of_bin]), merged)


def _spread(characteristic: Characteristic, transfer: TransferSet) -> float:
    """Return the variance of a column's points over the rows, summed over the classes."""
    shares = np.bincount(characteristic.bands.of_encoded(transfer.X), transfer.weights, len(characteristic.points))
    deviations = characteristic.points - np.average(characteristic.points, axis=0, weights=shares)
    return float(np.average((deviations**2).sum(axis=1), weights=shares))
