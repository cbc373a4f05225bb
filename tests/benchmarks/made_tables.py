"""A made table of loan applications, with the mess of a real one: blanks, rare categories, many branches and dates.

python -m tests.benchmarks.made_tables OUT.csv [--rows N] [--seed N]
"""

import argparse

import numpy as np
import pandas as pd
from scipy.special import expit

LABEL = "outcome"


def messy_table(n_rows: int = 9000, seed: int = 0) -> pd.DataFrame:
    """Make a table of 25 features and the label, of which about one in six is "bad".

    The seed draws the rows alone. What each category does to the label is fixed, so that a model trained on one
    seed's table can score another's.
    """
    population = np.random.default_rng(2024)
    random = np.random.default_rng(seed)
    columns = {}

    numbers = random.normal(size=(14, n_rows))
    numbers[1] = 0.6 * numbers[0] + 0.8 * numbers[1]
    columns["income"] = np.round(np.exp(10.5 + 0.5 * numbers[0]))
    columns["amount"] = np.round(np.exp(9 + 0.7 * numbers[1]), -1)
    columns["age"] = np.clip(np.round(42 + 12 * numbers[2]), 18, 90)
    columns["late_payments"] = np.floor(np.exp(numbers[3] - 0.5))
    for position in range(4, 14):
        columns[f"measure_{position - 3}"] = np.round(numbers[position], 3)
    log_odds = -2.9 - 0.6 * numbers[0] + 0.4 * numbers[1] + 0.4 * (numbers[2] ** 2 - 1)
    log_odds += 0.5 * numbers[3] + 0.6 * numbers[4] * numbers[5] + 0.5 * np.sin(2 * numbers[6])

    # Each column's number of categories, and the standard deviation of their effects on the log odds.
    categorical = {
        "owner": (2, 0.3),
        "channel": (3, 0.0),
        "housing": (4, 0.3),
        "employer": (6, 0.3),
        "grade": (7, 0.4),
        "purpose": (14, 0.3),
        "state": (50, 0.5),
        "occupation": (120, 0.0),
        "dealer": (300, 0.5),
        "branch": (1000, 0.8),
    }
    for name, (n_categories, deviation) in categorical.items():
        frequencies = 1 / np.arange(3, n_categories + 3) ** 0.8
        codes = random.choice(n_categories, n_rows, p=frequencies / frequencies.sum())
        texts = np.array([f"{name} {code}" for code in population.permutation(n_categories)], dtype=object)
        columns[name] = texts[codes]
        log_odds += population.normal(0, deviation, n_categories)[codes]

    minutes = random.integers(0, 3 * 365 * 24 * 60, n_rows)
    applied = pd.Timestamp("2021-01-01") + pd.to_timedelta(minutes, unit="min")
    columns["applied"] = applied.strftime("%Y-%m-%d %H:%M")
    log_odds += 0.8 * (applied.hour < 5) + 0.5 * (applied.day_of_week >= 5) + 0.5 * (applied.month == 12)

    table = pd.DataFrame(columns)
    # Each column's share of blanks, and what a blank adds to the log odds.
    blanks = {
        "income": (0.12, 1.0),
        "measure_4": (0.3, 0.0),
        "measure_5": (0.05, -0.8),
        "employer": (0.15, 0.9),
        "occupation": (0.1, 0.0),
    }
    for name, (share, effect) in blanks.items():
        is_blank = random.random(n_rows) < share
        table[name] = table[name].mask(is_blank)
        log_odds += effect * is_blank

    table[LABEL] = np.where(random.random(n_rows) < expit(log_odds), "bad", "good")
    return table


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out")
    parser.add_argument("--rows", type=int, default=9000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    messy_table(options.rows, options.seed).to_csv(options.out, index=False)
