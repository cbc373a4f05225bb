"""Data that comes with costs: the blend, and the game on it, against tuned scikit-learn models with the plug-in rule.

    python -m tests.benchmarks.with_costs [german] [german-10] [heart] [churn] [calls] [--data FOLDER] [--seed N]

Costs are a row's, over five folds. Every setting is chosen inside each training fold.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from csviz import AdversarialClassifier, BlendClassifier
from tests.benchmarks.solvers import DATA


def priced(file, bad, miss, folder):
    """A missed `bad` costs `miss`, and a false alarm 1."""
    table = pd.read_csv(folder / "costs" / file)
    y = (table.iloc[:, -1] == bad).to_numpy(int)
    return pd.get_dummies(table.iloc[:, :-1]).to_numpy(float), y, np.tile([[0.0, miss], [1, 0]], (len(y), 1, 1))


def churn(folder):
    table = pd.read_csv(folder / "costs" / "churn_tv.csv")
    costs = table[["C_TN", "C_FN", "C_FP", "C_TP"]].to_numpy().reshape(-1, 2, 2)
    return table.filter(regex=r"^x\d+$").to_numpy(), table["target"].to_numpy(int), costs


def calls(folder, rows=12_000):
    """A call costs 1. A customer who would have said yes, and was not called, costs a lognormal amount."""
    random = np.random.default_rng(0)
    X = np.column_stack([random.normal(size=(rows, 6)), random.random((rows, 6)) < 0.25])
    logits = -2.7 + 0.5 * X[:, 0] + 0.3 * X[:, 1] ** 2 - 0.4 * X[:, 2] * X[:, 6] + 1.2 * X[:, 7] * X[:, 8] - X[:, 9]
    costs = np.zeros((rows, 2, 2))
    costs[:, 1], costs[:, 0, 1] = 1, np.maximum(1, np.exp(1.3 + 0.5 * X[:, 0] + 1.5 * random.normal(size=rows)))
    return X, (random.random(rows) < expit(logits)).astype(int), costs


SETS = {
    "german": partial(priced, "german_credit.csv", "bad", 5),
    "german-10": partial(priced, "german_credit.csv", "bad", 10),
    "heart": partial(priced, "heart.csv", "present", 5),
    "churn": churn,
    "calls": calls,
}


def logistic(X, y):
    steps = make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))
    return GridSearchCV(steps, {"logisticregression__C": [0.003, 0.03, 0.3, 3]}, scoring="neg_log_loss").fit(X, y)


def forest(X, y):
    forests = (
        RandomForestClassifier(100, min_samples_leaf=leaf, oob_score=True, random_state=0) for leaf in (1, 4, 16)
    )
    return min(
        (one.fit(X, y) for one in forests), key=lambda one: brier_score_loss(y, one.oob_decision_function_[:, 1])
    )


def decisions(X, y, costs, new_rows, new_costs):
    found = {"single answer": np.full(len(new_rows), costs[np.arange(len(y)), :, y].sum(axis=0).argmin())}
    for peer in (logistic, forest):
        found[peer.__name__] = np.einsum("naj,nj->na", new_costs, peer(X, y).predict_proba(new_rows)).argmin(axis=1)
    models = {"blend": BlendClassifier(), "adversarial": AdversarialClassifier(features="blend")}
    for model in models.values():
        rows = model.checked_rows(X, y)
    for name, model in models.items():  # on the same rows they share one blend
        found[name] = model.fit_rows(rows, costs).predict(new_rows, row_costs=new_costs)
    return found


def report(title, X, y, costs, seed):
    paid = {}
    for train, test in StratifiedKFold(5, shuffle=True, random_state=seed).split(X, y):
        for name, chosen in decisions(X[train], y[train], costs[train], X[test], costs[test]).items():
            paid.setdefault(name, np.empty(len(y)))[test] = costs[test, chosen, y[test]]
    better = min(("logistic", "forest"), key=lambda name: paid[name].mean())
    print(title)
    for name, each in paid.items():
        excess = each - paid[better]
        reach = 1.96 * excess.std() / np.sqrt(len(y))
        print(f"  {name:14}{each.mean():8.3f}  {excess.mean():+.3f} +/- {reach:.3f} against {better}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="*", default=list(SETS))
    parser.add_argument("--data", type=Path, default=DATA, help="the folder that holds costs/")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for title in options.sets:
        report(title, *SETS[title](options.data), options.seed)
