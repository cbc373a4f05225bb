from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linprog
from scipy.stats import multivariate_normal

from csviz.common.errors import InputError
from csviz.data.dataset import Recipe
from csviz.data.densities import random_mixtures
from csviz.data.generators import GENERATORS, class_letter, generate, true_posteriors


def least_error(recipe):
    data = generate(recipe)
    return (true_posteriors(recipe, data.X).argmax(axis=1) != data.y).mean()


@pytest.mark.parametrize("name", GENERATORS)
def test_rows_depend_on_the_recipe_alone(name):
    for classes in GENERATORS[name].class_range:
        recipe = Recipe(name, 5, classes)
        data = generate(recipe)
        assert data == generate(recipe)
        assert data.key != generate(replace(recipe, seed=1)).key
        assert data.class_counts.tolist() == [5] * classes
        assert np.isfinite(data.X).all()


@pytest.mark.parametrize("name", GENERATORS)
def test_true_posteriors_are_calibrated_on_the_rows(name):
    recipe = Recipe(name, 3000, 3, overlap=0.8, imbalance=4)
    data = generate(recipe)
    posteriors = true_posteriors(recipe, data.X)
    np.testing.assert_allclose(posteriors.mean(axis=0), data.class_counts / len(data), atol=0.012)
    assert posteriors.max(axis=1).mean() == pytest.approx((posteriors.argmax(axis=1) == data.y).mean(), abs=0.012)


@pytest.mark.parametrize("name", sorted(set(GENERATORS) - {"separable"}))
def test_overlap_makes_the_classes_harder(name):
    errors = [least_error(Recipe(name, 400, GENERATORS[name].default_classes, overlap)) for overlap in (0, 0.5, 1)]
    assert errors[0] < errors[1] < errors[2]


def test_the_opening_mixtures_keep_their_densities_when_resampled():
    assert least_error(Recipe(rows_per_class=5000)) == pytest.approx(0.18, abs=0.015)
    points = generate(Recipe()).X
    np.testing.assert_array_equal(true_posteriors(Recipe(), points), true_posteriors(Recipe(seed=9), points))


@pytest.mark.parametrize(("name", "overlap", "separable"), [("separable", 1.0, True), ("overlapping", 0.5, False)])
def test_whether_a_line_can_part_the_pair(name, overlap, separable):
    data = generate(Recipe(name, 500, 2, overlap))
    signed = np.column_stack([data.X, np.ones(len(data))]) * (2 * data.y[:, None] - 1)
    assert linprog(np.zeros(3), signed, -np.ones(len(data)), bounds=(None, None)).success == separable


def test_mixture_densities_agree_with_scipy():
    mixture = random_mixtures(seed=3).classes[0]
    points = np.random.default_rng(0).normal(size=(20, 2)) * 3
    parts = [multivariate_normal(m, a @ a.T).pdf(points) for m, a in zip(mixture.means, mixture.axes, strict=True)]
    np.testing.assert_allclose(mixture.log_density(points), np.log(np.mean(parts, axis=0)))


def test_imbalance_and_names():
    assert generate(Recipe("rings", 70, 3, imbalance=4)).class_counts.tolist() == [120, 60, 30]
    assert generate(Recipe("rings", 2, 3, imbalance=1000)).class_counts.min() == 1
    assert [class_letter(position) for position in (0, 25, 26, 52)] == ["A", "Z", "AA", "BA"]


@pytest.mark.parametrize(
    "change",
    [
        {"generator": "x"},
        {"classes": 1},
        {"rows_per_class": 10**9},
        {"overlap": np.nan},
        {"imbalance": 0},
        {"seed": -1},
    ],
)
def test_bad_recipes(change):
    with pytest.raises(InputError):
        generate(Recipe(**change))


def test_fresh_rows_are_new_ones_in_the_same_shares_and_leave_the_others_alone():
    recipe = Recipe("overlapping", 100, 3, imbalance=4)
    plain, data = generate(recipe), generate(replace(recipe, fresh_rows=3000))
    assert data.test_rows == 3000 and np.array_equal(data.X[:300], plain.X)
    assert len(np.unique(data.X[:, 0])) == 3300
    assert np.bincount(data.y[300:]).tolist() == (10 * plain.class_counts).tolist()
