"""The blend's own boosting, network and kernel ridge, each beside scikit-learn's.

    python -m tests.benchmarks.learners FOLDER [SET ...]

FOLDER has a folder for each set, with train.csv and test.csv, whose last column is the class. Both sides get the same
inputs, and are tuned, calibrated and refitted by the blend's own code. scikit-learn's are trained a little at a time
where they allow it, so that they can be cancelled too. Times are CPU time on one thread.
"""

import argparse
import time
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from csviz.common.progress import Watcher, checkpoint, watching
from csviz.models.blend import fitting
from csviz.models.blend.folds import Folds
from csviz.models.blend.learners import LEARNERS
from csviz.models.rows import Rows


def standardised(sample):
    """Return the sample's standardised columns, without their ranks."""
    return sample.inputs(np.arange(sample.n_columns))


def as_scorer(score, sample):
    """Wrap a function of the standardised columns as one of the blend's scorers."""
    return SimpleNamespace(scores=lambda inputs: score(inputs[:, : sample.n_columns]))


def hist_gradient_boosting(sample):
    """Yield the default booster after 10, 20... of its 100 rounds."""
    X = standardised(sample)
    model = HistGradientBoostingClassifier(warm_start=True, early_stopping=False, random_state=0)
    for n_rounds in range(10, 101, 10):
        checkpoint()
        model.set_params(max_iter=n_rounds).fit(X, sample.y, sample.weights)
        yield as_scorer(deepcopy(model).decision_function, sample)


def mlp(sample):
    """Yield a network with the larger of the blend's two shapes, at five points of the default 200 epochs."""
    X = standardised(sample)
    model = MLPClassifier((96, 96), random_state=np.random.RandomState(0))
    for epoch in range(1, 201):
        checkpoint()
        model.partial_fit(X, sample.y, classes=np.arange(sample.n_classes))
        if epoch in (14, 28, 50, 100, 200):
            predict = deepcopy(model).predict_proba
            yield as_scorer(lambda X, predict=predict: np.log(predict(X) + 1e-12), sample)


def nystroem_ridge(sample):
    """Yield ridge regressions on as many landmarks as the blend's kernel has at most, with its width and penalties."""
    X = standardised(sample).astype(float)
    features = Nystroem(gamma=1 / (2 * X.var(axis=0).sum()), n_components=min(800, len(X)), random_state=0)
    transformed = features.fit_transform(X)
    for alpha in (1.5, 0.1, 0.005):
        checkpoint()
        ridge = Ridge(alpha).fit(transformed, np.eye(sample.n_classes)[sample.y], sample.weights)
        yield as_scorer(lambda X, ridge=ridge: ridge.predict(features.transform(X)), sample)


PEERS = {"boosted trees": hist_gradient_boosting, "neural network": mlp, "smooth kernel": nystroem_ridge}


def measure(learner, rows, test_X, test_y):
    """Return the test log loss, the seconds to tune and refit, and the longest time between chances to cancel."""
    folds = Folds.of(rows, seed=0)
    times = [time.process_time()]
    with watching(Watcher(pause=lambda: times.append(time.process_time()))):
        trial = fitting.tune_learner(folds, learner)
        scorer = fitting.fit_candidate(folds, learner, trial.choice, None)
    times.append(time.process_time())
    probabilities = trial.calibration.probabilities(scorer.scores(folds.inputs.transform(test_X)))
    return log_loss(test_y, probabilities), times[-1] - times[0], np.diff(times).max()


def compare(folder):
    """Print a table row for each of the three learners on one set."""
    train = pd.read_csv(folder / "train.csv")
    test = pd.read_csv(folder / "test.csv")
    classes, y = np.unique(train.iloc[:, -1], return_inverse=True)
    rows = Rows(train.iloc[:, :-1].to_numpy(float), y, np.ones(len(y)), classes)
    test_X = test.iloc[:, :-1].to_numpy(float)
    test_y = np.searchsorted(classes, test.iloc[:, -1])
    for learner in LEARNERS:
        if learner.name in PEERS:
            loss, seconds, gap = measure(learner, rows, test_X, test_y)
            peer = replace(learner, candidates=PEERS[learner.name])
            peer_loss, peer_seconds, peer_gap = measure(peer, rows, test_X, test_y)
            print(
                f"| {learner.name} | {folder.name} | {loss:.3f} / {peer_loss:.3f} "
                f"| {seconds:.1f} / {peer_seconds:.1f} | {1000 * gap:.0f} / {1000 * peer_gap:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sets", nargs="*", default=["segment", "optdigits", "satimage", "pendigits"])
    options = parser.parse_args()
    print("Each pair is csviz's / scikit-learn's: test log loss, seconds, and the longest wait to cancel in ms.")
    with threadpool_limits(1):
        for name in options.sets:
            compare(options.folder / name)
