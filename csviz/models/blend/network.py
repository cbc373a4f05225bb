"""The blend's neural network: two hidden ReLU layers, trained by Adam on the log loss.

This is kept in place of scikit-learn's `MLPClassifier` because it reaches a lower log loss than that does at its
default settings, in an eighth of the time or less, and can be cancelled after every batch. docs/benchmarks.md has the
figures.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from csviz.common.arrays import Ints
from csviz.common.progress import checkpoint
from csviz.models.blend.forests import top_columns
from csviz.models.blend.sample import Sample, Singles
from csviz.runtime.rules.blend_scorers import Layer, Network

_MAX_ROWS = 200_000
_MAX_COLUMNS = 128
_MIN_ROWS_FOR_LARGE_NETWORK = 3000
_N_EPOCHS = 30
_MIN_STEPS = 300
_MAX_STEPS = 5000
_WARMUP_STEPS = 10
_SNAPSHOTS = (0.07, 0.14, 0.25, 0.5, 1)  # as shares of the steps

_LEARNING_RATE = 0.01
_L2_PENALTY = 0.1
_GROUP_LASSO_PENALTY = 3.0  # on the norm of each input's weights, which drives those of a useless input to zero
_INITIAL_GAINS = (0.7, 1.4, 0.1)  # each layer's initial weights have this deviation, over the root of its fan-in


def neural_network(sample: Sample) -> Iterator[Network]:
    """Yield snapshots of one network as it trains, so that tuning can stop it early."""
    is_large = sample.n_total_rows >= _MIN_ROWS_FOR_LARGE_NETWORK
    n_hidden = 96 if is_large else 64
    batch_size = 192 if is_large else 96
    n_steps = int(np.clip(_N_EPOCHS * sample.n_total_rows / batch_size, _MIN_STEPS, _MAX_STEPS))
    snapshot_steps = {round(n_steps * share) for share in _SNAPSHOTS}

    columns = top_columns(sample, _MAX_COLUMNS)
    sample = sample.subsample(_MAX_ROWS)
    X = sample.inputs(columns)
    rng = np.random.default_rng(sample.seed)

    # All parameters are in one flat array, so that an update is a few operations. The layers are views of it.
    layer_sizes = (len(columns), n_hidden, n_hidden, sample.n_classes)
    parameters, layers = _allocate_layers(layer_sizes)
    gradient, layer_gradients = _allocate_layers(layer_sizes)
    for layer, gain in zip(layers, _INITIAL_GAINS, strict=True):
        fan_in = len(layer) - 1
        layer[1:] = rng.normal(size=layer[1:].shape) * gain / np.sqrt(fan_in)
    layers[-1][0] = np.log(sample.priors)

    batches, weights = _draw_batches(sample, n_steps, min(batch_size, len(X)), rng)
    optimiser = _Adam(parameters)
    for step, rows in enumerate(batches, start=1):
        checkpoint()
        _backpropagate(layers, layer_gradients, X[rows], sample.y[rows], weights[rows])
        gradient += _L2_PENALTY / len(X) * parameters
        input_weights = layers[0][1:]
        input_norms = np.sqrt((input_weights**2).sum(axis=1, keepdims=True))
        layer_gradients[0][1:] += input_weights * (_GROUP_LASSO_PENALTY / len(X) / (input_norms + 1e-3))

        warmup = min(1, step / _WARMUP_STEPS)
        decay = 1 - (step - 1) / n_steps
        optimiser.step(gradient, _LEARNING_RATE * warmup * decay)
        if step in snapshot_steps:
            yield Network(columns, tuple(Layer(layer[1:].astype(float), layer[0].astype(float)) for layer in layers))


class _Adam:
    """The Adam optimiser (Kingma and Ba, 2015), with β₁ = 0.9 and β₂ = 0.99."""

    def __init__(self, parameters: Singles) -> None:
        self._parameters = parameters
        self._first_moment = np.zeros_like(parameters)
        self._second_moment = np.zeros_like(parameters)
        self._n_steps = 0

    def step(self, gradient: Singles, learning_rate: float) -> None:
        """Update the parameters in place."""
        self._n_steps += 1
        self._first_moment += 0.1 * (gradient - self._first_moment)
        self._second_moment += 0.01 * (gradient**2 + 1e-16 - self._second_moment)
        corrected_rate = learning_rate * (1 - 0.99**self._n_steps) ** 0.5 / (1 - 0.9**self._n_steps)
        self._parameters -= corrected_rate * self._first_moment / (np.sqrt(self._second_moment) + 1e-6)


def _allocate_layers(layer_sizes: tuple[int, ...]) -> tuple[Singles, list[Singles]]:
    """Return a flat array of zeros, and a view of it for each layer, (1 + inputs, outputs). Row 0 is the biases."""
    ends = np.cumsum([(n_inputs + 1) * n_outputs for n_inputs, n_outputs in pairwise(layer_sizes)])
    flat = np.zeros(ends[-1], dtype=np.float32)
    parts = np.split(flat, ends[:-1])
    return flat, [part.reshape(-1, n_outputs) for part, n_outputs in zip(parts, layer_sizes[1:], strict=True)]


def _draw_batches(sample: Sample, n_steps: int, batch_size: int, rng: np.random.Generator) -> tuple[Ints, Singles]:
    """Return the rows of each batch, (steps, batch size), and the weight that each row has in a batch, (rows,).

    Rows are drawn by systematic sampling, in proportion to their weight. Those of a rare class are drawn more often,
    with less weight each time.
    """
    rarity_divisors = np.sqrt(np.minimum(1, sample.n_classes * sample.priors))
    frequencies = sample.weights / rarity_divisors[sample.y]
    weights = sample.weights / frequencies * frequencies.sum() / sample.weights.sum() / batch_size
    n_draws = n_steps * batch_size
    draws = np.searchsorted(np.cumsum(frequencies), (np.arange(n_draws) + 0.5) * frequencies.sum() / n_draws)
    return rng.permutation(draws).reshape(n_steps, batch_size), weights.astype(np.float32)


def _backpropagate(layers: list[Singles], gradients: list[Singles], X: Singles, y: Ints, weights: Singles) -> None:
    """Fill `gradients`, which are shaped like `layers`, with the gradient of the weighted log loss on a batch."""
    activations = [X]
    for layer in layers[:-1]:
        activations.append(np.maximum(activations[-1] @ layer[1:] + layer[0], 0))
    logits = activations[-1] @ layers[-1][1:] + layers[-1][0]
    probabilities = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -25))
    probabilities /= probabilities.sum(axis=1, keepdims=True)

    deltas = probabilities  # the gradient in the current layer's outputs
    deltas[np.arange(len(y)), y] -= 1
    deltas *= weights[:, None]
    for depth in reversed(range(len(layers))):
        gradients[depth][0] = deltas.sum(axis=0)
        gradients[depth][1:] = activations[depth].T @ deltas
        if depth > 0:
            deltas = (deltas @ layers[depth][1:].T) * (activations[depth] > 0)
