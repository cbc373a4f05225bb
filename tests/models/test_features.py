import numpy as np
import pytest
from sklearn.metrics.pairwise import laplacian_kernel, rbf_kernel
from sklearn.preprocessing import PolynomialFeatures, scale

from csviz.models.adversarial.features import fit_stakes
from csviz.models.parts.features import fit_feature_map
from csviz.runtime.features import FEATURES

X = np.random.default_rng(0).normal(size=(60, 3))


def fitted(kind, rows=X, landmarks=100):
    return fit_feature_map(rows, np.ones(len(rows)), kind, "standard", 0.3, landmarks, seed=0)


@pytest.mark.parametrize(("kind", "degree"), [("linear", 1), ("quadratic", 2)])
def test_polynomial_features_match_scikit_learn(kind, degree):
    np.testing.assert_allclose(fitted(kind).transform(X).T, PolynomialFeatures(degree).fit_transform(scale(X)))


@pytest.mark.parametrize(("kind", "kernel"), [("rbf", rbf_kernel), ("laplacian", laplacian_kernel)])
def test_products_of_kernel_features_are_the_kernel_plus_one(kind, kernel):
    feature_map = fitted(kind, np.vstack([X, X]), landmarks=200)
    landmarks = feature_map.kernel.landmarks
    at_landmarks = feature_map.transform(landmarks * X.std(axis=0) + X.mean(axis=0))
    products = feature_map.transform(X).T @ at_landmarks
    np.testing.assert_allclose(products, 1 + kernel(scale(X), landmarks, gamma=0.3), atol=1e-4)
    assert fitted(kind, landmarks=7).width(3) == 8


@pytest.mark.parametrize("kind", FEATURES)
def test_combine_is_a_product_with_the_features(kind):
    feature_map, generator = fitted(kind), np.random.default_rng(1)
    coef, many = generator.normal(size=(2, feature_map.width(3))), generator.normal(size=(12_000, 3))
    np.testing.assert_allclose(feature_map.combine(coef, many), coef @ feature_map.transform(many), atol=1e-9)


def test_quadratic_features_that_cannot_fit_are_refused():
    wide = np.random.default_rng(0).normal(size=(20, 3000))
    with pytest.raises(ValueError, match=r"4,504,501 quadratic features.*linear"):
        fitted("quadratic", wide).transform(wide)


def test_cells_that_follow_one_amount_are_one_stake():
    amounts = np.random.default_rng(0).exponential(size=50)
    costs = np.array([[0, 1], [0.1, 0]]) * amounts[:, None, None] + [[0, 0], [2, 0]]
    one, stake = fit_stakes(costs, np.ones(50)).factors(costs)
    assert (one == 1).all()
    assert abs(np.corrcoef(stake, amounts)[0, 1]) == pytest.approx(1)
    assert fit_stakes(np.ones((50, 2, 2)) / 3, np.ones(50)).n_factors == 1
