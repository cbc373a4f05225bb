"""Cutting a person's columns into many fine bins at round numbers, and merging bins into the bands of a rule."""

import itertools
from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.progress import checkpoint
from csviz.models.readable.teaching import TransferSet
from csviz.runtime.reading.encoding import CYCLE_LENGTHS, UNSEEN, Input
from csviz.runtime.rules.bands import Bands
from csviz.solvers.readable.histograms import Binned

_MAX_VARIABLES = 100  # of a wider table, only those that say most on their own are searched


@dataclass(frozen=True, eq=False)
class Variables:
    """The columns and parts of dates that a rule may use: how each is binned, and the binned transfer set."""

    bins: tuple[Bands, ...]
    binned: Binned

    def bands(self, variable: int, band_of_bin: Ints) -> Bands:
        """Return a variable's bins merged into bands. A number's bands must be numbered in the order of its values."""
        bins = self.bins[variable]
        band_of = band_of_bin.tolist()
        edges = tuple(edge for index, edge in enumerate(bins.edges) if band_of[index] != band_of[index + 1])
        level_bands = tuple(band_of[level_bin] for level_bin in bins.level_bands)
        return replace(
            bins, edges=edges, level_bands=level_bands, blank=band_of[bins.blank], unseen=band_of[bins.unseen]
        )


def bin_variables(transfer: TransferSet, max_bins: int) -> Variables:
    """Bin every column of a transfer set, giving each number about `max_bins` bins at most."""
    real = transfer.X[: transfer.n_real]
    # Edges are spread as if the classes were half way to balanced, so that a rare class has some of its own.
    weights = transfer.weights[: transfer.n_real] / transfer.weights[: transfer.n_real].sum()
    probabilities = transfer.probabilities[: transfer.n_real]
    balanced = weights * (probabilities / np.maximum(weights @ probabilities, 1e-12)).sum(axis=1)
    weights = weights + balanced / balanced.sum()

    all_bins = []
    position = 0
    for column in transfer.encoder.inputs:
        checkpoint()
        if column.is_number:
            whole = Bands(column, position)
            all_bins.append(replace(whole, edges=round_edges(whole.decode(real), weights, max_bins)))
        elif column.is_date:
            parts = [_level_bins(Bands(column, position, cycle=cycle)) for cycle in column.cycles]
            all_bins += parts or [Bands(column, position)]
        else:
            all_bins.append(_level_bins(Bands(column, position)))
        position += column.width

    n_bins = 1 + max(bins.n_bands for bins in all_bins)
    all_bins = [_with_blank_bin(bins, n_bins - 1) if bins.is_ordered else bins for bins in all_bins]
    codes = np.column_stack([bins.of_encoded(transfer.X).astype(np.int32) for bins in all_bins])
    binned = Binned(codes, np.array([bins.is_ordered for bins in all_bins]), n_bins)
    kept = _most_telling(binned, transfer)
    return Variables(tuple(all_bins[variable] for variable in kept), binned.only(kept))


def _with_blank_bin(bins: Bands, last_bin: int) -> Bands:
    """Put a number's blanks in the last bin or, if training saw too few to learn about, with the typical value."""
    if bins.column.blanks == "flagged":
        return replace(bins, blank=last_bin)
    return replace(bins, blank=int(np.searchsorted(bins.edges, bins.column.fill, side="right")))


def _level_bins(whole: Bands) -> Bands:
    """Give a bin to each category, or each level of a part of a date. Those that are encoded alike share one."""
    column: Input = whole.column
    if whole.cycle:
        n_levels = CYCLE_LENGTHS[whole.cycle]
        return replace(whole, level_bands=tuple(range(n_levels)), blank=n_levels)
    n_levels = len(column.categories or ())
    whole = replace(whole, level_bands=(0,) * n_levels)
    values = np.array([*range(n_levels), UNSEEN, np.nan])
    decoded = replace(whole, position=0).decode(column.transform(values))
    *level_bins, unseen, blank = np.unique(decoded, return_inverse=True)[1].tolist()
    return replace(whole, level_bands=tuple(level_bins), unseen=unseen, blank=blank)


def _most_telling(binned: Binned, transfer: TransferSet) -> Ints:
    """Return the variables to search: all of them, or the best for each class in turn by the variance explained."""
    n_variables = len(binned.is_ordered)
    if n_variables <= _MAX_VARIABLES:
        return np.arange(n_variables)
    weights = transfer.weights[:, None]
    centred = transfer.probabilities - np.average(transfer.probabilities, axis=0, weights=transfer.weights)
    sums = binned.histograms(np.hstack([centred * weights, weights]))
    explained = (sums[..., :-1] ** 2 / (sums[..., -1:] + 1)).sum(axis=1)  # (variables, classes)
    best_ranks = (-explained).argsort(axis=0).argsort(axis=0).min(axis=1)
    return np.sort(np.argsort(best_ranks, kind="stable")[:_MAX_VARIABLES])


def round_edges(values: Floats, weights: Floats, max_bins: int) -> tuple[float, ...]:
    """Return edges near the weighted quantiles of `values`, each the roundest number that is near its quantile."""
    is_known = np.isfinite(values)
    distinct, value_of_row = np.unique(values[is_known], return_inverse=True)
    if len(distinct) <= max_bins:
        ends = np.arange(len(distinct))
    else:
        totals = np.bincount(value_of_row, weights[is_known])
        totals = np.minimum(totals, totals.sum() / max_bins).cumsum()  # a very common value needs only one bin
        ends = np.unique(np.searchsorted(totals, np.linspace(0, totals[-1], max_bins)).clip(max=len(distinct) - 1))
    bounds = distinct[ends].tolist()
    return tuple(roundest_between(low, high) for low, high in itertools.pairwise(bounds))


def roundest_between(low: float, high: float) -> float:
    """Return a round number above `low` and at most `high`.

    It keeps away from both, unless that would take more decimals than they have themselves.
    """
    exact_low = Decimal(repr(low))
    exact_high = Decimal(repr(high))
    margin = (exact_high - exact_low) / 8
    last_place = min(int(end.normalize().as_tuple().exponent) for end in (exact_low, exact_high))
    finest_step = Decimal(1).scaleb(min(last_place, 0))
    middle = (exact_low + exact_high) / 2
    # Any rounder number between them is the only multiple there of a step that is wider than their gap.
    for place in range((exact_high - exact_low).adjusted(), finest_step.adjusted() - 2, -1):
        for step in (Decimal(10).scaleb(place), Decimal(5).scaleb(place)):
            nearest = round(middle / step) * step
            if (
                step >= finest_step
                and exact_low + margin <= nearest <= exact_high - margin
                and low < float(nearest) <= high
            ):
                return float(nearest) + 0.0  # never -0.0
    return high
