"""A simulated calling campaign whose chances of a sale are known, and its table of gains."""

import numpy as np
import pandas as pd

from tests.cli.calling import succeeds

GAINS = "action \\ actual (profit) [EUR],buys,ignores\ncall,margin * spend - fee,-fee\nskip,0,0\n"
ASSUMED = ("--assume", "margin=30%", "--assume", "fee=12")


def chance_of_buying(rows):
    return 1 / (1 + np.exp(1.5 - 0.9 * rows.interest + 0.5 * rows.recency))


def customers(n_rows, seed):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(
        {
            "interest": rng.normal(size=n_rows).round(3),
            "recency": rng.normal(size=n_rows).round(3),
            "spend": rng.lognormal(5.3, 0.5, n_rows).round(2),
        }
    )
    return rows.assign(outcome=np.where(rng.random(n_rows) < chance_of_buying(rows), "buys", "ignores"))


def write_campaign(folder):
    """Write past.csv, gains.csv and an unlabelled list.csv, and return the arguments that train on them."""
    past = customers(900, 0)
    past.assign(today=np.where(past.spend > 200, "call", "skip")).to_csv(folder / "past.csv", index=False)
    customers(2000, 1).drop(columns="outcome").to_csv(folder / "list.csv", index=False)
    (folder / "gains.csv").write_text(GAINS)
    return [folder / "past.csv", "--label", "outcome", "--current", "today", "--costs", folder / "gains.csv", *ASSUMED]


def trained(folder, name, *options, model="logistic"):
    """Train on the campaign, and return the path of the model file, which has an experiment file beside it."""
    path = folder / f"{name}.csvizmodel"
    outputs = ("--out", path, "--save-experiment", path.with_suffix(".csviz"))
    succeeds("train", *write_campaign(folder), "--model", model, *options, *outputs)
    return path


def gain_of_calling(scored, margin=0.3, fee=12):
    """Return what a call to each scored row is expected to earn, from its probability alone."""
    return scored["probability: buys"] * margin * scored.spend - fee
