"""A small neural network, trained by Adam. Unlike scikit-learn's, it can be cancelled and learns to ignore columns."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from csviz.common.progress import checkpoint
from csviz.models.blend.forests import most_relevant
from csviz.models.blend.sample import Sample, Singles
from csviz.runtime.rules.blend_scorers import Layer, Network

_MOST_ROWS = 200_000
_MOST_COLUMNS = 128
_RATE = 0.01
_DECAY = 0.1
_COLUMN_PENALTY = 3.0  # on the length of each input's weights, which drives those of a useless one to zero


def neural_network(sample: Sample) -> Iterator[Network]:
    """The network at several points of its training."""
    hidden, batch = (64, 96) if sample.size < 3000 else (96, 192)
    steps = int(np.clip(30 * sample.size / batch, 300, 5000))
    columns = most_relevant(sample, _MOST_COLUMNS)
    sample, random = sample.thinned(_MOST_ROWS), np.random.default_rng(sample.seed)
    X, batch = sample.inputs(columns), min(batch, len(sample.y))
    sizes = (len(columns), hidden, hidden, sample.n_classes)
    values, gradient, mean, square = np.zeros((4, sum((a + 1) * b for a, b in pairwise(sizes))), dtype=np.float32)
    layers, changes = _layers(values, sizes), _layers(gradient, sizes)
    for layer, gain in zip(layers, (0.7, 1.4, 0.1), strict=True):
        layer[1:] = random.normal(size=layer[1:].shape) * gain / np.sqrt(len(layer) - 1)
    layers[-1][0] = np.log(sample.shares)
    # Rows come up as often as their weight says, and a rare class's more often, with less weight each time.
    turns = sample.weights / np.sqrt(np.minimum(1, sample.n_classes * sample.shares))[sample.y]
    weights = (sample.weights / turns * turns.sum() / sample.weights.sum() / batch).astype(np.float32)
    order = np.searchsorted(np.cumsum(turns), (np.arange(steps * batch) + 0.5) * turns.sum() / (steps * batch))
    stops = {round(steps * share) for share in (0.07, 0.14, 0.25, 0.5, 1)}
    for step, rows in enumerate(random.permutation(order).reshape(steps, batch), start=1):
        checkpoint()
        _backpropagate(layers, changes, X[rows], sample.y[rows], weights[rows])
        gradient += _DECAY / len(X) * values
        first = layers[0][1:]
        changes[0][1:] += first * (_COLUMN_PENALTY / len(X) / (np.sqrt((first**2).sum(axis=1, keepdims=True)) + 1e-3))
        mean += 0.1 * (gradient - mean)
        square += 0.01 * (gradient**2 + 1e-16 - square)
        rate = _RATE * min(1, step / 10) * (1 - (step - 1) / steps) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        values -= rate * mean / (np.sqrt(square) + 1e-6)
        if step in stops:
            yield Network(columns, tuple(Layer(layer[1:].astype(float), layer[0].astype(float)) for layer in layers))


def _layers(flat: Singles, sizes: tuple[int, ...]) -> list[Singles]:
    """Views of `flat`, each with a layer's intercepts and then its slopes."""
    ends = np.cumsum([(a + 1) * b for a, b in pairwise(sizes)])
    return [part.reshape(-1, outputs) for part, outputs in zip(np.split(flat, ends[:-1]), sizes[1:], strict=True)]


def _backpropagate(layers: list[Singles], changes: list[Singles], X: Singles, y: np.ndarray, weights: Singles) -> None:
    """Fill `changes` with the gradient of the weighted log loss."""
    seen = [X]
    for layer in layers[:-1]:
        seen.append(np.maximum(seen[-1] @ layer[1:] + layer[0], 0))
    errors = seen[-1] @ layers[-1][1:] + layers[-1][0]
    errors = np.exp(np.maximum(errors - errors.max(axis=1, keepdims=True), -25))
    errors /= errors.sum(axis=1, keepdims=True)
    errors[np.arange(len(y)), y] -= 1
    errors *= weights[:, None]
    for depth in reversed(range(len(layers))):
        changes[depth][0], changes[depth][1:] = errors.sum(axis=0), seen[depth].T @ errors
        if depth:
            errors = (errors @ layers[depth][1:].T) * (seen[depth] > 0)
