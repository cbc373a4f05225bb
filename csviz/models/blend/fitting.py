"""Fitting the blend: try each learner in folds, pool them, and refit on every row those that earned a weight."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Floats, Ints, spread_sample
from csviz.models.blend.fitted import FittedBlend
from csviz.models.blend.folds import Folds
from csviz.models.blend.learners import LEARNERS, Learner
from csviz.models.blend.rule import Blend, Member
from csviz.models.blend.sample import Sample
from csviz.models.blend.scorers import Scorer
from csviz.models.calibration import Calibration, fit_softmax, rarity_floors
from csviz.models.rows import Rows
from csviz.solvers.gaussians import normalise

_POOL_FLOOR = 0.001  # no member can rule a class out on its own
_POOL_PULL = 3.0  # towards equal weights
_LEAST_SHARE = 0.06  # of the weight; a smaller member is not worth storing and running
_TEMPERATURES = {"shares": (3, 5, 8, 13, 20), "logits": (0.15, 0.4, 0.7, 1, 1.6)}
_BLOCK_ROWS = 4000
_DRAFT_ROWS = 1000


@dataclass(frozen=True)
class _Trial:
    learner: Learner
    choice: int  # among its candidates
    scorers: tuple[Scorer, ...]  # one for each fold
    calibration: Calibration
    probabilities: Floats  # of the judged rows


@dataclass(frozen=True)
class _Pool:
    folds: Folds
    trials: list[_Trial]  # those that earned a weight
    weights: Floats
    floors: Floats
    biases: Floats

    @classmethod
    def fit(cls, folds: Folds, trials: Sequence[_Trial]) -> "_Pool":
        shares, judges, kept = folds.whole.shares, folds.judges, list(trials)
        floors = rarity_floors(_POOL_FLOOR, shares)
        while kept:
            readings = np.log([trial.probabilities.T + floors[:, None] for trial in kept])
            neutral = np.tile(np.log(shares + floors), (len(kept), 1))
            weights, biases = fit_softmax(readings, neutral, shares, judges.y, judges.weights, _POOL_PULL)
            if (enough := weights > _LEAST_SHARE * weights.sum() + 1e-9).all():
                return cls(folds, kept, weights, floors, biases)
            kept = [trial for trial, stays in zip(kept, enough, strict=True) if stays]
        return cls(folds, [], np.zeros(0), floors, np.log(shares))

    def blend(self, scorers: Sequence[Scorer]) -> Blend:
        parts = zip(self.trials, self.weights.tolist(), scorers, strict=True)
        members = tuple(Member(trial.learner.name, weight, one, trial.calibration) for trial, weight, one in parts)
        return Blend(self.folds.inputs, members, self.folds.seen, self.floors, self.biases)

    def fitted(self, scorers: Sequence[Scorer], rows: Rows, wanted: Ints) -> FittedBlend:
        """Return the blend of `scorers`, with held-out probabilities for the `wanted` rows."""
        folds = self.folds
        held_out = self._fold_probabilities(rows, wanted, shift=0)
        in_sample = partial(self._fold_probabilities, rows, wanted, shift=1)
        fair = folds.fair[np.isin(folds.fair, wanted)]
        return FittedBlend(self.blend(scorers), held_out, fair, folds.whole.size, in_sample)

    def _fold_probabilities(self, rows: Rows, wanted: Ints, shift: int) -> Floats:
        """Score each `wanted` row by the blend of the fold `shift` places after the one that holds it out.

        The result has shape (rows, classes), with NaN for the other rows.
        """
        n_folds = len(self.folds.training)
        probabilities = np.full((len(rows.y), len(rows.classes)), np.nan)
        for fold in range(n_folds):
            scored = wanted[self.folds.held_in[wanted] == (fold - shift) % n_folds]
            blend = self.blend([trial.scorers[fold] for trial in self.trials])
            probabilities[scored] = blend.evaluate(rows.X[scored], len(rows.classes))
        return probabilities


def fitted_blend(rows: Rows, seed: int, as_draft: Callable[[FittedBlend], Any] | None = None) -> FittedBlend:
    """The fit, made once for these rows. Early blends are offered as what `as_draft` makes of them."""
    on_offer = progress.current().on_offer

    def pass_on(early: Callable[[], FittedBlend]) -> None:
        if on_offer and as_draft:
            with progress.quietly():
                on_offer(lambda: as_draft(early()))

    with progress.watching_with(on_offer=pass_on):
        return rows.reuse(_fit, seed)


def _fit(rows: Rows, seed: int) -> FittedBlend:
    """Each step is kept, so that a fit which an edit cancels goes on from where it stopped."""
    folds = rows.reuse(Folds.of, seed, keep=1)
    learners = [one for one in LEARNERS if 1 < len(folds.seen) <= one.most_classes and folds.training]
    trials: list[_Trial] = []
    for done, learner in enumerate(learners):
        progress.report(f"Blending: trying {learner.name}", 0.75 * done / len(learners))
        trials.append(folds.reuse(_trial, learner, keep=len(LEARNERS)))
        progress.offer(partial(_early, rows, folds, tuple(trials)))
    pool, scorers = _Pool.fit(folds, trials), []
    for done, trial in enumerate(pool.trials):
        progress.report(f"Blending: training {trial.learner.name}", 0.75 + 0.2 * done / len(pool.trials))
        scorers.append(folds.reuse(_refitted, trial.learner, trial.choice, keep=len(LEARNERS)))
    progress.report("Blending: scoring held-out rows", 0.95)
    return pool.fitted(scorers, rows, np.arange(len(rows.y)))


def _early(rows: Rows, folds: Folds, trials: Sequence[_Trial]) -> FittedBlend:
    pool = _Pool.fit(folds, trials)
    return pool.fitted([trial.scorers[-1] for trial in pool.trials], rows, spread_sample(len(rows.y), _DRAFT_ROWS))


def _trial(folds: Folds, learner: Learner) -> _Trial:
    """The learner's best candidate, by held-out loss."""
    least, choice, judges = np.inf, 0, folds.judges
    for at, scorers in enumerate(zip(*map(learner.candidates, folds.training), strict=True)):
        scores = np.vstack([_scores(one, judges, rows) for one, rows in zip(scorers, folds.judged, strict=True)])
        loss = _rough_loss(scores, judges, _TEMPERATURES[learner.scale])
        if loss < least or not len(scores):
            least, choice, best_scorers, best_scores = loss, at, scorers, scores
        elif at - choice >= learner.patience:
            break
    calibration = Calibration.fit(best_scores, judges.y, judges.weights, learner.scale, folds.whole.shares)
    return _Trial(learner, choice, best_scorers, calibration, calibration.probabilities(best_scores))


def _scores(scorer: Scorer, sample: Sample, rows: Ints) -> Floats:
    scores = np.empty((len(rows), sample.n_classes))
    for start in range(0, len(rows), _BLOCK_ROWS):
        progress.checkpoint()
        block = slice(start, start + _BLOCK_ROWS)
        scores[block] = scorer.scores(sample.all_inputs[rows[block]].astype(float))
    return scores


def _rough_loss(scores: Floats, judges: Sample, temperatures: Sequence[float]) -> float:
    """The log loss at the best of a few temperatures."""
    losses = []
    for temperature in temperatures:
        shares = np.multiply(scores.T, temperature, order="C")
        normalise(shares)
        losses.append(-judges.weights @ np.log(shares[judges.y, np.arange(len(scores))] + 1e-3))
    return float(min(losses))


def _refitted(folds: Folds, learner: Learner, choice: int) -> Scorer:
    return next(islice(learner.candidates(folds.whole), choice, None))
