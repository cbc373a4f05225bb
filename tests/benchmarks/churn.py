"""Costs that differ by row: the cross-validated cost a customer on the cable TV churn data.

    python -m tests.benchmarks.churn [--data FOLDER] [--folds N] [--seed N] [--thorough]

The data is from A. Correa Bahnsen, D. Aouada and B. Ottersten, "A novel cost-sensitive framework for customer churn
predictive modeling", Decision Analytics, 2015. Every setting is chosen inside each training fold.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from csviz import AdversarialClassifier
from csviz.models.adversarial.choosing import CHOOSABLE
from tests.benchmarks.solvers import DATA


def nobody(X, y, costs, new_rows, new_costs):
    return np.zeros(len(new_rows), dtype=int)


def plug_in(model, X, y, costs, new_rows, new_costs):
    return np.einsum("naj,nj->na", new_costs, model.fit(X, y).predict_proba(new_rows)).argmin(axis=1)


def adversarial(thorough, X, y, costs, new_rows, new_costs):
    model = AdversarialClassifier()
    chosen = model.choose_settings(model.checked_rows(X, y), costs, CHOOSABLE, thorough)
    print(f"  chose {chosen}", flush=True)
    return AdversarialClassifier(**chosen).fit(X, y, row_costs=costs).predict(new_rows, row_costs=new_costs)


def main(options):
    table = pd.read_csv(options.data / "costs" / "churn_tv.csv")
    X, y = table.filter(regex=r"^x\d+$").to_numpy(), table["target"].to_numpy(int)
    costs = table[["C_TN", "C_FN", "C_FP", "C_TP"]].to_numpy().reshape(-1, 2, 2)
    methods = {
        "contact nobody": nobody,
        "logistic plug-in": partial(plug_in, make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))),
        "forest plug-in": partial(plug_in, RandomForestClassifier(300, min_samples_leaf=3, random_state=0)),
        "adversarial": partial(adversarial, options.thorough),
    }
    paid = {name: np.empty(len(y)) for name in methods}
    for train, test in StratifiedKFold(options.folds, shuffle=True, random_state=options.seed).split(X, y):
        for name, decide in methods.items():
            paid[name][test] = costs[test, decide(X[train], y[train], costs[train], X[test], costs[test]), y[test]]
    for name, each in paid.items():
        excess = each - paid["adversarial"]
        print(
            f"{name:17}{each.mean():6.1f} a customer, {each.mean() / paid['contact nobody'].mean():.2f} of nobody's; "
            f"{excess.mean():+.1f} +/- {1.96 * excess.std() / np.sqrt(len(y)):.1f} against the adversarial model"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, default=DATA, help="the folder that holds costs/")
    parser.add_argument("--folds", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--thorough", action="store_true", help='search as features="auto" does')
    main(parser.parse_args())
