from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from csviz.costs.intervals import mean_interval
from tests.costs.test_outcome import outcome

COSTS = np.array([[0, 5.0], [1, 0]])


def holds(interval, truth):
    return interval[0] <= truth <= interval[1]


def test_a_share_gets_agresti_and_coulls_interval():
    z = stats.norm.ppf(0.975)
    centre = (7 + z**2 / 2) / (40 + z**2)
    half = z * np.sqrt(centre * (1 - centre) / (40 + z**2))
    assert mean_interval(1.0 * (np.arange(40) < 7), (0, 1)) == pytest.approx((centre - half, centre + half))


def test_writing_each_row_again_tells_nothing_new():
    values, rows = np.random.default_rng(0).integers(2, size=40) * 1.0, np.arange(40)
    once = mean_interval(values, (0, 1), groups=rows)
    assert mean_interval(values.repeat(9), (0, 1), groups=rows.repeat(9)) == pytest.approx(once)
    assert mean_interval(values, (0, 1), groups=0 * rows) == (0, 1)
    no_mistakes = mean_interval(np.zeros(360), (0, 1), groups=rows.repeat(9))
    assert no_mistakes == pytest.approx(mean_interval(np.zeros(40), (0, 1), groups=rows))


@pytest.mark.parametrize(("groups", "size", "alike"), [(36, 5, 0.9), (9, 20, 0.9), (9, 20, 0.3), (30, 10, 0.0)])
def test_cost_and_saving_are_covered_when_rows_come_in_groups(groups, size, alike):
    random, group = np.random.default_rng(2), np.arange(groups).repeat(size)

    def happens(chance):
        shared, own = random.random(groups)[group], random.random(len(group))
        return 1 * (np.where(random.random(len(group)) < alike, shared, own) < chance)

    found = []
    for _ in range(300):
        actual = happens(0.3)
        own = replace(outcome(actual, actual ^ happens(0.2), COSTS), groups=group)
        true = 0.2 * (0.3 * 5 + 0.7)
        saving = own.saving_over(own.deciding(1))
        found.append((holds(own.interval, true), holds(saving.interval, 0.7 - true), np.ptp(own.interval)))
    cost, saving, width = np.mean(found, axis=0)
    assert cost >= 0.92 and saving >= 0.92
    if not alike:  # groups that mean nothing cost little
        assert width < 1.3 * 2 * 1.96 * np.sqrt((0.06 * 25 + 0.14 - true**2) / len(group))


def test_a_paired_interval_is_narrower_than_two_apart():
    random = np.random.default_rng(3)
    actual, decisions = random.integers(2, size=(2, 5000))
    own = outcome(actual, np.where(random.random(5000) < 0.1, actual, decisions), COSTS)
    other = own.deciding(decisions)
    saving, gaps = own.saving_over(other), other.paid - own.paid
    assert saving.interval == pytest.approx(stats.ttest_1samp(gaps, 0).confidence_interval(), abs=0.003)
    assert np.ptp(saving.interval) < np.ptp(own.interval) / 2 and saving.is_clear
    assert saving.total == pytest.approx(gaps.sum())
    assert not own.saving_over(own).is_clear
