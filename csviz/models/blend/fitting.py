"""Fitting the blend, by stacking: cross-validate each learner, pool them, and refit those that earned a weight.

With many rows, one fold is enough to tune the learners and to tell which are worth trying in the others. The fits of
each step are independent and have their own seeds, so they run on several threads, and the result is the same.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Floats, Ints, spread_sample
from csviz.common.threads import available_threads, results_in_order
from csviz.models.blend.fitted import FittedBlend
from csviz.models.blend.folds import Folds
from csviz.models.blend.learners import LEARNERS, Learner
from csviz.models.blend.sample import Sample
from csviz.models.calibration import fit_calibration, fit_softmax, rarity_floors
from csviz.models.rows import Rows
from csviz.runtime.arrays import softmax_in_place
from csviz.runtime.calibration import Calibration
from csviz.runtime.rules.blend import Blend, Member
from csviz.runtime.rules.blend_scorers import Scorer

_POOL_FLOOR = 0.001  # no member can rule a class out on its own
_POOL_PENALTY = 3.0  # the strength of an L2 penalty that pulls towards equal weights
_MIN_WEIGHT_SHARE = 0.06  # a member with less of the total weight is not worth storing and running
# Candidates are compared after a rough calibration, which multiplies their scores by the best of these.
_LOGIT_SCALES = {"shares": (3, 5, 8, 13, 20), "logits": (0.15, 0.4, 0.7, 1, 1.6)}
_BLOCK_ROWS = 4000
_DRAFT_ROWS = 1000
_MIN_THREADED_ROWS = 2000  # smaller fits spend their time in the interpreter, which threads cannot share
_MAX_CACHED_FITS = 5 * len(LEARNERS)


@dataclass(frozen=True)
class _Trial:
    """One learner's best candidate, as it did in some of the folds."""

    learner: Learner
    choice: int  # its index among the learner's candidates
    scorers: Mapping[int, Scorer]  # by fold
    calibration: Calibration
    probabilities: Floats  # (validation rows of those folds, classes)

    @classmethod
    def of(cls, folds: Folds, learner: Learner, choice: int, scorers: Mapping[int, Scorer], scores: Floats) -> "_Trial":
        """Calibrate the `scores`, (rows, classes), that `scorers` gave the validation rows of their folds."""
        validation = folds.validation(list(scorers))
        calibration = fit_calibration(scores, validation.y, validation.weights, learner.scale, folds.whole.priors)
        return cls(learner, choice, scorers, calibration, calibration.probabilities(scores))


@dataclass(frozen=True)
class _Pool:
    """The weights by which trials in the same folds are combined."""

    folds: Folds
    tried_folds: Sequence[int]
    trials: list[_Trial]  # those that earned a weight
    weights: Floats  # (trials,)
    floors: Floats  # (seen classes,), as in `Blend`
    biases: Floats  # (seen classes,)

    @classmethod
    def fit(cls, folds: Folds, tried_folds: Sequence[int], trials: Sequence[_Trial]) -> "_Pool":
        """Weigh the trials by their log loss on the validation rows, and drop those whose weight is small."""
        priors = folds.whole.priors
        validation = folds.validation(tried_folds)
        floors = rarity_floors(_POOL_FLOOR, priors)
        kept = list(trials)
        while kept:
            log_probabilities = np.log([trial.probabilities.T + floors[:, None] for trial in kept])
            log_priors = np.tile(np.log(priors + floors), (len(kept), 1))
            weights, biases = fit_softmax(
                log_probabilities, log_priors, priors, validation.y, validation.weights, _POOL_PENALTY
            )
            is_kept = weights > _MIN_WEIGHT_SHARE * weights.sum() + 1e-9
            if is_kept.all():
                return cls(folds, tried_folds, trials=kept, weights=weights, floors=floors, biases=biases)
            kept = [kept[index] for index in np.flatnonzero(is_kept)]
        return cls(folds, tried_folds, trials=[], weights=np.zeros(0), floors=floors, biases=np.log(priors))

    def blend(self, scorers: Sequence[Scorer]) -> Blend:
        """Return the rule that pools `scorers`, one for each of the trials."""
        members = tuple(
            Member(trial.learner.name, weight, scorer, trial.calibration)
            for trial, weight, scorer in zip(self.trials, self.weights.tolist(), scorers, strict=True)
        )
        return Blend(self.folds.inputs, members, seen=self.folds.seen, floors=self.floors, biases=self.biases)

    def fitted(self, scorers: Sequence[Scorer], n_classes: int, wanted: Ints) -> FittedBlend:
        """Return the blend of `scorers`, with held-out probabilities for the `wanted` rows."""
        folds = self.folds
        held_out = self._fold_probabilities(n_classes, wanted, shift=0)
        in_sample = partial(self._fold_probabilities, n_classes, wanted, shift=1)
        fair = folds.fair[np.isin(folds.fair, wanted)]
        return FittedBlend(self.blend(scorers), held_out, fair, folds.whole.n_total_rows, in_sample)

    def _fold_probabilities(self, n_classes: int, wanted: Ints, shift: int) -> Floats:
        """Score each `wanted` row by the blend of the fold `shift` places after the one that holds it out.

        The result has shape (rows, classes), with NaN for the other rows.
        """
        folds = self.folds
        probabilities = np.full((len(folds.held_in), n_classes), np.nan)
        for fold in self.tried_folds:
            scored = wanted[folds.held_in[wanted] == (fold - shift) % len(folds.training)]
            blend = self.blend([trial.scorers[fold] for trial in self.trials])
            pooled = _score_in_blocks(blend.pooled, folds.training[fold], folds.merged[scored])
            probabilities[scored] = 0
            probabilities[np.ix_(scored, folds.seen)] = pooled
        return probabilities


def fit_blend(rows: Rows, seed: int) -> FittedBlend:
    """Fit the blend. Each learner's fit is kept, so that a fit which an edit cancels goes on from where it stopped."""
    folds = rows.cached(Folds.of, seed, maxsize=1)
    n_classes = len(rows.classes)
    n_threads = available_threads() if folds.whole.n_total_rows >= _MIN_THREADED_ROWS else 1

    with progress.rescaled_progress(0, 0.5):
        pool = _try_learners(folds, n_classes, n_threads)
    with progress.rescaled_progress(0.5, 0.75):
        pool = _try_remaining_folds(pool, n_threads)
    with progress.rescaled_progress(0.75, 0.95):
        scorers = _fit_chosen(folds, [(trial, None) for trial in pool.trials], n_threads)
    progress.report("Blending: scoring held-out rows", 0.95)
    return pool.fitted(scorers, n_classes, np.arange(len(rows.y)))


def _try_learners(folds: Folds, n_classes: int, n_threads: int) -> _Pool:
    """Tune every learner in the tuning folds, and pool them. A draft is offered after each."""
    can_learn = len(folds.seen) > 1 and len(folds.training) > 0
    learners = [learner for learner in LEARNERS if can_learn and len(folds.seen) <= learner.max_classes]
    tune = folds.cached_function(tune_learner, maxsize=len(LEARNERS))
    trials: list[_Trial] = []
    with results_in_order([partial(tune, learner) for learner in learners], n_threads) as results:
        for learner in learners:
            progress.report(f"Blending: trying {learner.name}", len(trials) / len(learners))
            trials.append(next(results))
            progress.offer(partial(_draft, folds, n_classes, tuple(trials)))
    return _Pool.fit(folds, folds.tuning_folds, trials)


def _try_remaining_folds(pool: _Pool, n_threads: int) -> _Pool:
    """Try a pool's members in the folds that they have not seen yet, and weigh them again on all the folds."""
    folds = pool.folds
    all_folds = range(len(folds.training))
    remaining = [fold for fold in all_folds if fold not in pool.tried_folds]
    if not remaining:
        return pool
    fitted = iter(_fit_chosen(folds, [(trial, fold) for trial in pool.trials for fold in remaining], n_threads))
    trials = []
    for trial in pool.trials:
        scorers = {fold: next(fitted) if fold in remaining else trial.scorers[fold] for fold in all_folds}
        trials.append(_Trial.of(folds, trial.learner, trial.choice, scorers, _held_out_scores(folds, scorers)))
    return _Pool.fit(folds, all_folds, trials)


def _fit_chosen(folds: Folds, wanted: Sequence[tuple[_Trial, int | None]], n_threads: int) -> list[Scorer]:
    """Fit each trial's chosen candidate to the training rows of a fold, or for None to all the rows."""
    fit = folds.cached_function(fit_candidate, maxsize=_MAX_CACHED_FITS)
    tasks = [partial(fit, trial.learner, trial.choice, fold) for trial, fold in wanted]
    scorers: list[Scorer] = []
    with results_in_order(tasks, n_threads) as results:
        for trial, _ in wanted:
            progress.report(f"Blending: training {trial.learner.name}", len(scorers) / len(wanted))
            scorers.append(next(results))
    return scorers


def _draft(folds: Folds, n_classes: int, trials: Sequence[_Trial]) -> FittedBlend:
    """Return a draft: the last fold's blend of the trials so far, with held-out probabilities for a few rows."""
    pool = _Pool.fit(folds, folds.tuning_folds, trials)
    held_out = np.flatnonzero(np.isin(folds.held_in, folds.tuning_folds))
    scorers = [trial.scorers[folds.tuning_folds[-1]] for trial in pool.trials]
    return pool.fitted(scorers, n_classes, held_out[spread_sample(len(held_out), _DRAFT_ROWS)])


def tune_learner(folds: Folds, learner: Learner) -> _Trial:
    """Return the learner's best candidate, by its held-out loss in the tuning folds."""
    validation = folds.validation(folds.tuning_folds)
    paths = [learner.candidates(folds.training[fold]) for fold in folds.tuning_folds]
    best_loss = np.inf
    choice = 0
    for index, candidates in enumerate(zip(*paths, strict=True)):
        scorers = dict(zip(folds.tuning_folds, candidates, strict=True))
        scores = _held_out_scores(folds, scorers)
        loss = _tempered_log_loss(scores, validation, _LOGIT_SCALES[learner.scale])
        if loss < best_loss or not len(scores):
            best_loss = loss
            choice = index
            best_scorers = scorers
            best_scores = scores
        elif index - choice >= learner.patience:
            break
    return _Trial.of(folds, learner, choice, best_scorers, best_scores)


def fit_candidate(folds: Folds, learner: Learner, choice: int, fold: int | None) -> Scorer:
    """Fit one of a learner's candidates to the training rows of a fold, or for None to all the rows."""
    sample = folds.whole if fold is None else folds.training[fold]
    return next(islice(learner.candidates(sample), choice, None))


def _held_out_scores(folds: Folds, scorers: Mapping[int, Scorer]) -> Floats:
    """Return the scores, (rows, classes), that each fold's scorer gives that fold's validation rows."""
    by_fold = [
        _score_in_blocks(scorer.scores, folds.training[fold], folds.validation_rows[fold])
        for fold, scorer in scorers.items()
    ]
    return np.vstack(by_fold)


def _score_in_blocks(score: Callable[[Floats], Floats], sample: Sample, rows: Ints) -> Floats:
    """Apply `score` to some `rows` of a sample's inputs, a block at a time. The result is (rows, classes)."""
    scores = np.empty((len(rows), sample.n_classes))
    for start in range(0, len(rows), _BLOCK_ROWS):
        progress.checkpoint()
        block = slice(start, start + _BLOCK_ROWS)
        scores[block] = score(sample.all_inputs[rows[block]].astype(float))
    return scores


def _tempered_log_loss(scores: Floats, validation: Sample, factors: Sequence[float]) -> float:
    """Return the log loss of `scores`, (rows, classes), when they are multiplied by the best of a few factors."""
    losses = []
    for factor in factors:
        probabilities = np.multiply(scores.T, factor, order="C")
        softmax_in_place(probabilities)
        losses.append(-validation.weights @ np.log(probabilities[validation.y, np.arange(len(scores))] + 1e-3))
    return float(min(losses))
