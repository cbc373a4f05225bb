"""Writes the files in sample_data/: python -m tests.readers.make_samples"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.datasets import load_iris, load_wine

from csviz.common.files import bundled
from csviz.data.dataset import Recipe
from csviz.data.generators import generate

COSTS = {
    "screening": """actual \\ predicted,healthy,at risk,ill
healthy,0,1,3
at risk,4,0,1
ill,12,4,0
""",
    "iris": """actual \\ predicted,setosa,versicolor,virginica
setosa,0,1,1
versicolor,1,0,1
virginica,1,5,0
""",
    "wine": """actual \\ predicted,cultivar 1,cultivar 2,cultivar 3
cultivar 1,0,4,6
cultivar 2,1,0,2
cultivar 3,1,1,0
""",
    "loans": """predicted \\ actual [EUR],repaid,defaulted
repaid,0,0.6 * amount
defaulted,0.15 * amount,0
refer,450,450
""",
}


def screening():
    data = generate(Recipe("ordinal", rows_per_class=200, classes=3, overlap=0.7, imbalance=3, seed=1))
    across, up = data.X.T
    diagnosis = np.array(["healthy", "at risk", "ill"])[data.y]
    markers = {"marker_a": (60 + 9 * across).round(1), "marker_b": (5 + 0.8 * up).round(2)}
    return pd.DataFrame(markers | {"diagnosis": diagnosis})


def bundled_set(loaded, label, names):
    return loaded.data.assign(**{label: np.array(names)[loaded.target]})


def loans(count, first_id, first_day, seed):
    rng = np.random.default_rng(seed)
    income = (np.exp(rng.normal(10.5, 0.4, count)) / 100).round() * 100
    amount = (np.exp(rng.normal(8.6, 0.6, count)) / 50).round() * 50
    debt, score = rng.beta(2.5, 6, count), rng.normal(660, 65, count).clip(400, 850).round()
    years, purpose, home = rng.poisson(5, count), rng.integers(0, 5, count), rng.choice(3, count, p=[0.45, 0.35, 0.2])
    odds = -2 - (score - 660) / 45 + 6 * (debt - 0.3) + 3 * (amount / income - 0.2) - 0.1 * (years - 5)
    odds += np.array([-0.3, 0.1, -0.2, 0.9, 0.3])[purpose] + np.array([0.3, -0.1, -0.5])[home]
    days = np.sort(rng.integers(0, count // 2, count))

    def with_gaps(values, share, mark):
        return [mark if rng.random() < share else value for value in values]

    return pd.DataFrame(
        {
            "loan_id": [f"{first_id + row:06d}" for row in range(count)],
            "applied": np.datetime64(first_day) + days,
            "credit_score": score.astype(int),
            "debt_ratio": [f"{value:.0%}" for value in debt],
            "amount": [f"€{value:,.0f}" for value in amount],
            "income": with_gaps(income.astype(int), 0.04, "N/A"),
            "years_employed": with_gaps(years, 0.03, ""),
            "purpose": np.array(["car", "debts", "home repair", "business", "other"])[purpose],
            "home": with_gaps(np.array(["rent", "mortgage", "own"])[home], 0.02, ""),
            "outcome": np.where(rng.random(count) < expit(odds), "defaulted", "repaid"),
        }
    )


def write_samples(folder: Path):
    iris = load_iris(as_frame=True)
    tables = {
        "screening": screening(),
        "iris": bundled_set(iris, "species", iris.target_names),
        "wine": bundled_set(load_wine(as_frame=True), "class", [f"cultivar {n}" for n in (1, 2, 3)]),
        "loans": loans(1200, 4001, "2023-01-09", seed=0),
        "new_loans": loans(40, 5201, "2024-09-02", seed=1).drop(columns="outcome"),
    }
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False, lineterminator="\n")
    for name, text in COSTS.items():
        (folder / f"{name}_costs.csv").write_bytes(text.encode())


if __name__ == "__main__":
    write_samples(bundled("sample_data"))
