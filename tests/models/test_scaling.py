import numpy as np
import pytest
from scipy.stats import rankdata
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from csviz.common.records import plain, record
from csviz.models.parts.scaling import fit_scaler
from csviz.runtime.scaling import SCALINGS, Scaler

RANDOM = np.random.default_rng(0)
ORDINARY = np.column_stack(
    [RANDOM.normal(5, 2, 400), RANDOM.lognormal(size=400), np.arange(400) < 2, RANDOM.integers(0, 4, 400)]
)


def test_ordinary_columns_scale_as_in_scikit_learn():
    weights = np.random.default_rng(1).exponential(size=400)
    expected = StandardScaler().fit(ORDINARY, sample_weight=weights).transform(ORDINARY * 3)
    np.testing.assert_allclose(fit_scaler(ORDINARY, weights, "standard").transform(ORDINARY * 3), expected)


def test_min_max_scaling_leaves_a_margin_that_hides_the_extremes_of_all_but_flags():
    scaled = fit_scaler(ORDINARY, None, "minmax").transform(ORDINARY)
    np.testing.assert_allclose(MinMaxScaler().fit_transform(scaled), MinMaxScaler().fit_transform(ORDINARY), atol=1e-12)
    np.testing.assert_array_equal(scaled[:, 2], ORDINARY[:, 2])
    numbers = scaled[:, [0, 1, 3]]
    assert (numbers.min(axis=0) > 0).all()
    assert (numbers.max(axis=0) < 1).all()
    assert (np.ptp(numbers, axis=0) > 1 / 1.13).all()


def test_rank_scaling_follows_mid_ranks():
    ranks = fit_scaler(ORDINARY, None, "rank").transform(ORDINARY) / np.sqrt(12) + 0.5
    np.testing.assert_allclose(ranks, (rankdata(ORDINARY, axis=0) - 0.5) / 400, atol=0.01)


@pytest.mark.parametrize("kind", SCALINGS)
@pytest.mark.parametrize("n_rows", [12, 400])
@pytest.mark.parametrize("typo", [1e7, -1e7, 1e308])
def test_one_mistyped_value_does_not_flatten_its_column(kind, n_rows, typo):
    clean = ORDINARY[:n_rows, [0, 1, 3]]
    spoilt = np.vstack([clean, [typo] * 3])
    scaled = fit_scaler(spoilt, None, kind).transform(spoilt)
    np.testing.assert_allclose(
        scaled[:-1].std(axis=0), fit_scaler(clean, None, kind).transform(clean).std(axis=0), rtol=0.1
    )
    assert np.abs(scaled[-1]).max() < 2 * np.abs(scaled[:-1]).max() + 1


@pytest.mark.parametrize("kind", SCALINGS)
@pytest.mark.parametrize(("factor", "shift"), [(1e12, 0), (1e-12, 0), (1, 1e12), (1e200, 0), (1e-200, 0)])
def test_units_do_not_matter(kind, factor, shift):
    moved = ORDINARY * factor + shift
    expected = fit_scaler(ORDINARY, None, kind).transform(ORDINARY)
    np.testing.assert_allclose(fit_scaler(moved, None, kind).transform(moved), expected, atol=0.03 if shift else 1e-9)


@pytest.mark.parametrize("kind", SCALINGS)
def test_constant_columns_scale_to_zero(kind):
    X = np.column_stack([np.zeros(6), np.full(6, 1e12), [0.3, 0.1 + 0.2] * 3])
    scaled = fit_scaler(X, None, kind).transform(X)
    np.testing.assert_allclose(scaled, 0, atol=1e-12)


@pytest.mark.parametrize("kind", SCALINGS)
def test_state_round_trip_and_damage(kind):
    scaler = fit_scaler(ORDINARY, None, kind)
    assert (record(Scaler, plain(scaler), "the saved model").transform(ORDINARY) == scaler.transform(ORDINARY)).all()
    for damage in ({"spread": np.zeros(4)}, {"centre": [np.nan] * 4}, {"low": [0]}, {"kind": 3}, {"knots": "a"}):
        with pytest.raises(ValueError, match="saved model"):
            record(Scaler, plain(scaler) | damage, "the saved model")
