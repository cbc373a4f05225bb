"""The search for an additive model of a few variables, each cut into a few bands, that fits soft labels.

It is a multinomial logistic regression on the bands. Variables are added one at a time. Each is cut where a Newton
step from the fit so far would gain most, and the best few are then fitted in full to choose among them. With two
classes there is one logit, that of the second class, and with more there is one for each.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import Bounds, isotonic_regression, minimize

from csviz.common.arrays import Floats, Ints
from csviz.common.progress import checkpoint
from csviz.runtime.arrays import softmax_in_place
from csviz.solvers.readable.histograms import Binned, principal_axis

MAX_BANDS = 5  # besides one for the blanks of an ordered variable

_LONGLIST = 12  # the variables that are cut into bands at each step
_SHORTLIST = 3  # those of them that are fitted in full, if there is one logit; with more it takes too long
_RIDGE = 0.02  # on the effects; like the next three, it is in units of the rows' total log likelihood
_NEWTON_DAMPING = 0.5
_MIN_GAIN_PER_BAND = 0.05
_MIN_GAIN_TO_TURN = 3.3  # half the chi-squared statistic that is significant at 1%
_SEARCH_TOLERANCE = 2e-4
_FINAL_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Term:
    """One variable of the model."""

    variable: int
    band_of_bin: Ints  # (bins,)
    effects: Floats  # (bands, logits)
    # For each logit, 1 or -1 if its effects may only rise or only fall from band to band, and otherwise 0.
    directions: Ints | None = None


@dataclass(frozen=True, eq=False)
class Additive:
    """A fitted model, with its penalised loss."""

    terms: tuple[Term, ...]
    intercepts: Floats  # (logits,)
    loss: float = np.inf


class AdditiveSearch:
    """Finds additive models for one set of rows.

    Parameters
    ----------
    binned : Binned
    probabilities : array of shape (rows, classes)
        The soft labels. There must be at least two classes, each with some probability.
    weights : array of shape (rows,)
        They sum to the number of real rows that the labels were learnt from, which sets what counts as evidence.
    """

    def __init__(self, binned: Binned, probabilities: Floats, weights: Floats) -> None:
        self._binned = binned
        self._weights = weights
        self._counts = probabilities * weights[:, None]
        self._n_logits = 1 if probabilities.shape[1] == 2 else probabilities.shape[1]
        self._bin_weights = binned.histograms(weights[:, None])[..., 0]
        log_priors = np.log(self._counts.sum(axis=0))
        intercepts = np.diff(log_priors) if self._n_logits == 1 else log_priors - log_priors.mean()
        self._path = {0: self._fitted(Additive((), intercepts))}  # the forward selection, by its number of steps

    def best_model(self, max_terms: int) -> Additive:
        """Return the best model that is found with at most this many variables."""
        for size in range(1, max_terms + 1):
            if size not in self._path:
                self._path[size] = self._with_best_term(self._path[size - 1])
        model = self._path[max_terms]
        for term in model.terms:
            model = self._with_term_replaced(model, term.variable)
        for term in model.terms:
            model = self._with_term_recut(model, term.variable)
        return self._monotone(model)

    def with_intercepts_refitted(self, model: Additive) -> Additive:
        """Return the model with the intercepts that best suit its effects as they are."""
        return self._fitted(model, _FINAL_TOLERANCE, keeps_effects=True)

    # Choosing the variables and their bands

    def _with_best_term(self, model: Additive) -> Additive:
        """Return the model with one more variable, unless none is worth its bands."""
        sums = self._binned.histograms(self._derivatives(model))
        used = {term.variable for term in model.terms}
        most_gains = _newton_gain(*np.split(sums, 2, axis=2)).sum(axis=1)  # if every bin were a band
        unused = [variable for variable in np.argsort(-most_gains, kind="stable").tolist() if variable not in used]
        candidates = [self._cut(variable, sums[variable]) for variable in unused[:_LONGLIST]]
        candidates.sort(key=lambda candidate: -candidate[0])
        best = candidates[: _SHORTLIST if self._n_logits == 1 else 1]
        shortlist = [term for gain, term in best if gain > 0 and len(term.effects) > 1]
        fits = [self._fitted(replace(model, terms=(*model.terms, term))) for term in shortlist]
        return min([model, *fits], key=_priced_loss)

    def _with_term_replaced(self, model: Additive, variable: int) -> Additive:
        """Drop a variable and add the best in its place, if that is an improvement."""
        others = tuple(term for term in model.terms if term.variable != variable)
        replaced = self._with_best_term(self._fitted(replace(model, terms=others)))
        return min(model, replaced, key=_priced_loss)

    def _with_term_recut(self, model: Additive, variable: int) -> Additive:
        """Choose a variable's bands again now that the others are known, if that is an improvement."""
        old = next(term for term in model.terms if term.variable == variable)
        sums = self._sums_for_effects(model, old)
        _, new = self._cut(variable, sums)
        terms = tuple(new if term is old else term for term in model.terms)
        return min(model, self._fitted(replace(model, terms=terms)), key=_priced_loss)

    def _sums_for_effects(self, model: Additive, term: Term) -> Floats:
        """Return the `_derivatives` in each bin of a term, shifted so that a Newton step gives its whole effects."""
        sums = self._binned.only([term.variable]).histograms(self._derivatives(model))[0]
        sums[:, : self._n_logits] += sums[:, self._n_logits :] * term.effects[term.band_of_bin]
        return sums

    def _cut(self, variable: int, sums: Floats) -> tuple[float, Term]:
        """Cut a variable into bands, given the sums of `_derivatives` in its bins. Return the gain and the term."""
        checkpoint()
        gradients, hessians = np.hsplit(sums, 2)
        hessians = hessians + 1e-12
        gradients = gradients - hessians * (gradients.sum(axis=0) / hessians.sum(axis=0))  # the intercepts' share
        has_rows = self._bin_weights[variable] > 0
        band_of_bin = np.zeros(len(sums), dtype=np.intp)
        if self._binned.is_ordered[variable]:
            line = np.flatnonzero(has_rows[:-1])
            gain, starts = _best_segments(gradients[line], hessians[line])
            band_of_bin[(line[starts - 1] + line[starts] + 1) // 2] = 1  # in the middle of any gap
            band_of_bin = band_of_bin.cumsum()
            if has_rows[-1] and len(line):
                band_of_bin[-1] += 1
                gain += float(_newton_gain(gradients[-1], hessians[-1]))
        else:
            steps = gradients / (hessians + _NEWTON_DAMPING)
            scores = steps @ principal_axis(steps * np.sqrt(hessians))
            line = np.flatnonzero(has_rows)
            line = line[np.argsort(scores[line], kind="stable")]
            gain, starts = _best_segments(gradients[line], hessians[line])
            band_of_bin[line] = np.searchsorted(starts, np.arange(len(line)), side="right")
            band_of_bin[~has_rows] = band_of_bin[line[np.abs(scores[line]).argmin()]]  # the most neutral band
        effects = np.zeros((band_of_bin.max() + 1, self._n_logits))
        return gain, Term(variable, band_of_bin, effects)

    def _monotone(self, model: Additive) -> Additive:
        """Refit with effects that only rise or only fall along each ordered variable, unless that clearly loses."""
        n_directions = -1
        while True:  # each refit may leave another turn without its evidence
            terms = tuple(self._with_directions(model, term) for term in model.terms)
            n_before = n_directions
            n_directions = sum(int(np.count_nonzero(term.directions)) for term in terms if term.directions is not None)
            if n_directions == n_before:
                return model
            model = self._fitted(replace(model, terms=terms), _FINAL_TOLERANCE)

    def _with_directions(self, model: Additive, term: Term) -> Term:
        """Give a direction to each of a term's logits that has none, unless its effects clearly turn."""
        if not self._binned.is_ordered[term.variable]:
            return term
        n_ordered = self._n_ordered_bands(term)
        hessians = self._sums_for_effects(model, term)[:, self._n_logits :]
        directions = np.zeros(self._n_logits, dtype=np.intp) if term.directions is None else term.directions.copy()
        for logit in np.flatnonzero(directions == 0):
            effects = term.effects[:n_ordered, logit]
            precisions = np.bincount(term.band_of_bin, hessians[:, logit])[:n_ordered] + _RIDGE
            losses = {}
            for direction in (1, -1):
                steady = isotonic_regression(effects, weights=precisions, increasing=direction > 0).x
                losses[direction] = precisions @ (effects - steady) ** 2 / 2
            best = min(losses, key=losses.__getitem__)
            if losses[best] < _MIN_GAIN_TO_TURN:
                directions[logit] = best
        return replace(term, directions=directions)

    def _n_ordered_bands(self, term: Term) -> int:
        """Return how many of the bands of an ordered variable's term are for values, and not for blanks."""
        return int(term.band_of_bin[-2]) + 1

    # Fitting the effects

    def _bands(self, term: Term, rows: Ints | slice = slice(None)) -> Ints:
        """Return the band of each of the rows."""
        return term.band_of_bin[self._binned.codes[rows, term.variable]]

    def _derivatives(self, model: Additive) -> Floats:
        """Return each row's gradients of the log likelihood by its logits, then the diagonal of minus its Hessian."""
        logits = np.tile(model.intercepts, (len(self._weights), 1))
        for term in model.terms:
            logits += term.effects[self._bands(term)]
        probabilities = _class_scores(logits.T)
        softmax_in_place(probabilities)
        probabilities = probabilities[-self._n_logits :].T
        expected = probabilities * self._weights[:, None]
        return np.hstack([self._counts[:, -self._n_logits :] - expected, expected * (1 - probabilities)])

    def _patterns(self, terms: Sequence[Term]) -> tuple[Ints, Floats]:
        """Merge the rows that share all their bands. Return one row of each set, and its counts, (classes, sets)."""
        keys = np.zeros(len(self._weights), dtype=np.int64)
        for term in terms:
            if keys.max() > 2**50:
                keys = np.unique(keys, return_inverse=True)[1]
            keys = keys * len(term.effects) + self._bands(term)
        _, rows, pattern_of_row = np.unique(keys, return_index=True, return_inverse=True)
        return rows, np.array([np.bincount(pattern_of_row, counts) for counts in self._counts.T])

    def _fitted(self, model: Additive, tolerance: float = _SEARCH_TOLERANCE, keeps_effects: bool = False) -> Additive:
        """Return the model with the effects and intercepts of least penalised loss, starting from those it has."""
        rows, counts = self._patterns(model.terms)
        totals = counts.sum(axis=0)
        # A term's effects are `basis @ coefficients`. With directions, the coefficients are the steps between bands.
        bases = [np.ones((1, 1)), *(self._basis(term) for term in model.terms)]
        bands = [np.zeros(len(rows), dtype=np.intp), *(self._bands(term, rows) for term in model.terms)]
        design = np.hstack([basis[band] for basis, band in zip(bases, bands, strict=True)])
        effects = [model.intercepts[None], *(term.effects for term in model.terms)]
        start = np.vstack([np.linalg.solve(basis, values) for basis, values in zip(bases, effects, strict=True)]).T
        ends = np.cumsum([len(basis) for basis in bases])

        penalty = np.zeros((ends[-1], ends[-1]))
        signs = np.zeros(start.shape)
        for term, basis, first in zip(model.terms, bases[1:], ends, strict=False):
            block = slice(first, first + len(basis))
            penalty[block, block] = _RIDGE * basis.T @ basis
            if term.directions is not None:
                signs[:, first + 1 : first + self._n_ordered_bands(term)] = term.directions[:, None]
        lower = np.where(signs > 0, 0, -np.inf)
        upper = np.where(signs < 0, 0, np.inf)
        if keeps_effects:
            lower[:, 1:] = start[:, 1:]
            upper[:, 1:] = start[:, 1:]
        variances = (counts * (1 - counts / totals))[-self._n_logits :] + 0.01 * counts[-self._n_logits :]
        scale = (variances @ design + np.diag(penalty) + 1e-9) ** -0.5  # a diagonal preconditioner

        def objective(parameters: Floats) -> tuple[float, Floats]:
            """Return the penalised loss and its gradient."""
            checkpoint()
            coefficients = parameters.reshape(start.shape) * scale
            scores = _class_scores(coefficients @ design.T)
            fit = np.vdot(scores, counts)
            maximum, total = softmax_in_place(scores)
            shrinkage = coefficients @ penalty
            loss = totals @ (maximum + np.log(total)) - fit + np.vdot(shrinkage, coefficients) / 2
            gradient = (scores * totals - counts)[-self._n_logits :] @ design + shrinkage
            return loss, (gradient * scale).ravel()

        bounds = Bounds((lower / scale).ravel(), (upper / scale).ravel()) if signs.any() or keeps_effects else None
        options = {"maxiter": 300, "ftol": tolerance}
        found = minimize(
            objective, (start / scale).ravel(), jac=True, method="L-BFGS-B", bounds=bounds, options=options
        )
        intercepts, *blocks = np.split((found.x.reshape(start.shape) * scale).T, ends[:-1])
        parts = zip(model.terms, bases[1:], blocks, strict=True)
        terms = tuple(replace(term, effects=basis @ block) for term, basis, block in parts)
        return Additive(terms, intercepts[0], float(found.fun))

    def _basis(self, term: Term) -> Floats:
        """Return the square matrix that turns a term's coefficients into its effects."""
        basis = np.eye(len(term.effects))
        if term.directions is not None:
            n_ordered = self._n_ordered_bands(term)
            basis[:n_ordered, :n_ordered] = np.tri(n_ordered)
        return basis


def _class_scores(logits: Floats) -> Floats:
    """Return a new array of every class's score, (classes, rows), from logits of shape (logits, rows)."""
    return np.vstack([np.zeros_like(logits), logits]) if len(logits) == 1 else np.array(logits, order="C")


def _priced_loss(model: Additive) -> float:
    """Return the loss, plus a price for each band that makes the smaller of two equal models the better."""
    return model.loss + _MIN_GAIN_PER_BAND * sum(len(term.effects) for term in model.terms)


def _newton_gain(gradients: Floats, hessians: Floats) -> Floats:
    """Return the log likelihood that a damped Newton step would gain, summed over the logits on the last axis."""
    return (gradients**2 / (np.abs(hessians) + _NEWTON_DAMPING)).sum(axis=-1) / 2


def _best_segments(gradients: Floats, hessians: Floats) -> tuple[float, Ints]:
    """Cut a line of bins into at most `MAX_BANDS` segments, by dynamic programming.

    Both arrays have shape (bins, logits). Return the gain, and the first bin of each segment but the first.
    """
    n_bins = len(gradients)
    if n_bins < 2:
        return 0.0, np.zeros(0, dtype=np.intp)
    sums = np.zeros((2, n_bins + 1, gradients.shape[1]))
    sums[:, 1:] = np.cumsum([gradients, hessians], axis=1)
    gains = _newton_gain(*(sums[:, None, :] - sums[:, :, None])) - _MIN_GAIN_PER_BAND  # [first bin, end]
    gains[np.tri(n_bins + 1, dtype=bool)] = -np.inf

    best = [gains[0]]  # for each number of segments, the greatest gain up to each end
    last_starts = []
    for _ in range(MAX_BANDS - 1):
        extended = best[-1][:, None] + gains
        last_starts.append(extended.argmax(axis=0))
        best.append(extended.max(axis=0))
    n_cuts = int(np.argmax([gain[-1] for gain in best]))
    starts = [n_bins]
    for last_start in last_starts[:n_cuts][::-1]:
        starts.append(last_start[starts[-1]])
    return float(best[n_cuts][-1]), np.array(starts[:0:-1], dtype=np.intp)
