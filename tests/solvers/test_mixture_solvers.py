import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture

from csviz.data.densities import random_mixtures
from csviz.runtime import gaussians
from csviz.solvers.mixtures.descent import (
    DEFAULT_SETTINGS,
    SHARPNESS,
    LocalCoordinates,
    SmoothedCost,
    descend,
    descend_as_printed,
)
from csviz.solvers.mixtures.distillation import _LogLoss, _RiskDivergence
from csviz.solvers.mixtures.em import VariancePrior, fit_class_mixtures, run_em
from csviz.solvers.mixtures.teacher import fit_teacher, sample_teacher
from csviz.solvers.softmax_regression import SoftmaxRegression


def problem(full, by_row=False):
    rng = np.random.default_rng(1)
    y = np.arange(90) % 3
    X, weights = rng.normal(size=(90, 3)) + np.eye(3)[y], rng.uniform(0.5, 2, 90)
    costs = rng.uniform(size=(90, 4, 3) if by_row else (4, 3))
    return fit_class_mixtures(X, y, weights, 2, full, 0)[0], X, y, weights, costs


def plain_posteriors(mixture, X):
    joint = np.zeros((len(X), 3))
    for owner, log_weight, mean, covariance in zip(
        mixture.owners, mixture.log_weights, mixture.means, mixture.covariances, strict=True
    ):
        joint[:, owner] += np.exp(log_weight) * multivariate_normal(mean, covariance).pdf(X)
    return joint / joint.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("full", [False, True])
def test_posteriors_follow_bayes_rule_across_blocks(full, monkeypatch):
    monkeypatch.setattr(gaussians, "_BLOCK_CELLS", 1)
    mixture, X = problem(full)[0], np.random.default_rng(0).normal(size=(700, 3))
    assert pytest.approx(plain_posteriors(mixture, X)) == mixture.posteriors(X, 3).T


@pytest.mark.parametrize("full", [False, True])
def test_weighted_em_reaches_scikit_learns_answer_on_repeated_rows(full):
    X, _ = random_mixtures(0, classes=2, components=1).sample([120, 80], 0)
    repeats = np.random.default_rng(0).integers(1, 4, len(X))
    start, _ = fit_class_mixtures(X, np.zeros(len(X), dtype=int), repeats * 1.0, 2, full, 0)
    ours = run_em(start, X, repeats * 1.0, VariancePrior(np.full(2, 1e-4), np.zeros(2)), tolerance=1e-13)
    theirs = GaussianMixture(
        2,
        covariance_type="full" if full else "diag",
        reg_covar=1e-4,
        tol=1e-13,
        max_iter=2000,
        weights_init=np.exp(start.log_weights),
        means_init=start.means,
        precisions_init=np.linalg.inv(start.covariances) if full else start.whiteners**2,
    ).fit(np.repeat(X, repeats, axis=0))
    covariances = theirs.covariances_ if full else [np.diag(row) for row in theirs.covariances_]
    assert ours.log_likelihood == pytest.approx(theirs.lower_bound_)
    assert ours.mixture.means == pytest.approx(theirs.means_, abs=1e-4)
    assert ours.mixture.covariances == pytest.approx(np.array(covariances), abs=1e-4)


@pytest.mark.parametrize("printed", [False, True])
@pytest.mark.parametrize("by_row", [False, True])
@pytest.mark.parametrize("full", [False, True])
def test_loss_matches_its_formula_and_gradient_matches_finite_differences(full, by_row, printed):
    start, X, y, weights, costs = problem(full, by_row)
    loss, chart = SmoothedCost(start, X, y, weights, costs, printed), LocalCoordinates(start)
    change = np.random.default_rng(2).normal(0, 0.2, chart.size)
    mixture = chart.at(change)
    found = loss(mixture)

    table = np.broadcast_to(costs, (90, 4, 3))
    risk, paid = np.einsum("naj,nj->na", table, plain_posteriors(mixture, X)), table[np.arange(90), :, y]
    g = np.exp(-risk)
    G = (g**SHARPNESS).sum(axis=1, keepdims=True) ** (1 / SHARPNESS)
    shares = g / G if printed else softmax(-SHARPNESS * risk, axis=1)
    assert found.smoothed == pytest.approx(np.average((shares * paid).sum(axis=1), weights=weights))
    assert found.real == pytest.approx(np.average(paid[np.arange(90), risk.argmin(axis=1)], weights=weights))
    numeric = approx_fprime(change, lambda point: loss(chart.at(point)).smoothed, 1e-7)
    assert chart.gradient(mixture, found.gradient_moments) == pytest.approx(numeric, abs=2e-7)


def test_descent_reports_the_loss_plus_the_stated_anchor():
    start, X, y, weights, costs = problem(full=False)
    loss, steps = SmoothedCost(start, X, y, weights, 3 * costs, printed=False), []
    assert descend(start, loss, lambda *step: steps.append(step))
    last, objective, _ = steps[-1]
    moves = [(last.means - start.means) * start.whiteners, np.log(last.whiteners / start.whiteners)]
    distance = sum((move**2).sum() for move in [*moves, last.log_weights - start.log_weights])
    assert objective == pytest.approx(loss(last).smoothed + DEFAULT_SETTINGS.anchoring / (2 * weights.sum()) * distance)
    assert len(steps) > 2 and (np.diff([step[1] for step in steps]) < 0).all()


def test_printed_descent_steps_in_mean_over_sigma():
    start, X, y, weights, costs = problem(full=False)
    loss, steps = SmoothedCost(start, X, y, weights, costs, printed=True), []
    descend_as_printed(start, loss, lambda mixture, *_: steps.append(mixture))

    def loss_at(ratios):
        means = ratios.reshape(start.means.shape) / start.whiteners
        return loss(gaussians.Mixture(start.owners, start.log_weights, means, start.whiteners)).smoothed

    gradient = approx_fprime((start.means * start.whiteners).ravel(), loss_at, 1e-7)
    assert ((steps[1].means - start.means) * start.whiteners).ravel() == pytest.approx(-gradient, abs=1e-7)


def test_softmax_regression_agrees_with_scikit_learn_along_a_path():
    _, X, y, weights, _ = problem(full=False)
    terms = np.column_stack([np.ones(90), X])
    regression = SoftmaxRegression(terms, y, weights)
    for C in (0.1, 10):
        theta, converged = regression.solve(C, tolerance=1e-12)
        oracle = LogisticRegression(C=C, tol=1e-10, max_iter=1000).fit(X, y, weights)
        assert converged
        assert softmax(terms @ theta, axis=1) == pytest.approx(oracle.predict_proba(X), abs=1e-4)


@pytest.mark.parametrize("by_row", [False, True])
@pytest.mark.parametrize("full", [False, True])
def test_the_taught_losses_have_the_right_gradients_and_agreement_costs_nothing(full, by_row):
    start, X, _, weights, costs = problem(full, by_row)
    chart, beliefs = LocalCoordinates(start), np.random.default_rng(0).dirichlet([1] * 3, 90).T
    change = np.random.default_rng(1).normal(size=chart.size) / 10
    for loss in (_LogLoss(start, X, beliefs / 90, 90), _RiskDivergence(start, X, beliefs, weights, costs)):
        expected = approx_fprime(change, lambda at, loss=loss: loss(chart.at(at)).smoothed, 1e-7)
        assert chart.gradient(chart.at(change), loss(chart.at(change)).gradient_moments) == pytest.approx(
            expected, abs=1e-6
        )
    agreeing = _RiskDivergence(start, X, plain_posteriors(start, X).T, weights, costs)
    assert agreeing(start).smoothed == pytest.approx(0, abs=1e-12)


def test_the_teacher_finds_the_true_posteriors_and_its_sample_stands_for_the_rows():
    population, counts = random_mixtures(0, classes=3), [1500, 1000, 500]
    X, y = population.sample(counts, 0)
    sample = sample_teacher(fit_teacher(X, y, np.ones(len(y)), np.full(3, 3), 0), 4000, 3, 0)
    assert np.abs(sample.posteriors.T - population.posteriors(sample.X, counts)).mean() < 0.04
    assert sample.posteriors @ sample.weights == pytest.approx(np.divide(counts, 3000), abs=0.02)
    assert np.cov(sample.X.T, aweights=sample.weights) == pytest.approx(np.cov(X.T), abs=0.3)
