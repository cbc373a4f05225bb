"""Models on a messy table, rows to try them on, and the decisions of `csviz predict`, which every export must give."""

import csv
import tempfile
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax

from csviz import load_model, save_model
from csviz.common.records import nested_values
from csviz.models.catalog import model_kind
from csviz.models.fitted import Fit, ModelSpec
from csviz.runtime.reading.encoding import CYCLE_LENGTHS
from csviz.runtime.rules.bands import Bands
from csviz.runtime.rules.scorecard import Characteristic, Scorecard
from csviz.runtime.rules.scores import Curve
from csviz.runtime.rules.tree import Question, QuestionTree
from tests.cli.calling import succeeds

_FOLDER = tempfile.TemporaryDirectory(prefix="csviz-exports-")
FOLDER = Path(_FOLDER.name)

# Names that would break out of an identifier, a string, a comment or a cell.
INCOME = 'in"come"; DROP TABLE new_rows; --'
PLAN = "=plan's */ {x}"
PLANS = ["basic", "Gold", "=SUM(A1)", 'it\'s; "x"', "größe", "a*", "007"]
GOOD = "=1+1"
BAD = "bad'); --"
REFER = 'ask "Jo"'

NUMBERS = [INCOME, "amount", "rate", "member", "shop"]
CATEGORIES = [PLAN, "branch"]
DATES = ["opened"]
EDGES = {
    INCOME: (44.3, 58.0),
    "amount": (3000.0, 6500.0),
    "rate": (0.35, 0.45),
    "member": (1.0,),
    "shop": (110.0, 120.0),
}

COSTS = {
    "fixed": [[0, 5], [1, 0], [0.55, 0.55]],
    "by row": [[0, "loss * amount"], ["min(0.15 * amount, 900) + 2 / rate", 0], ["2 * fee", "2 * fee"]],
    "three": [[0, 4, 2], [1, 0, 3], [2, 5, 0], [0.9, 0.9, 0.9]],
}
ASSUMED = ["--assume", "loss=60%", "--assume", "fee=150"]
QUICK = {
    "logistic": ["--set", "features=linear", "--set", "C=1"],
    "gmm-baseline": ["--set", "n_components=2"],
    "forest": ["--set", "n_estimators=20", "--set", "min_samples_leaf=1"],
}
LIMIT = ["--limit", f"predicted={REFER},at-most=8%"]


def messy_table(n_rows, seed, n_classes=2):
    """Each column matters to the class, each in a way that needs another part of the encoder."""
    random = np.random.default_rng(seed)
    income = random.normal(50, 12, n_rows).round(1)
    has_no_income = random.random(n_rows) < 0.12
    plans = random.integers(len(PLANS), size=n_rows)
    has_no_plan = random.random(n_rows) < 0.1
    branches = random.integers(40, size=n_rows)
    shops = random.integers(40, size=n_rows)
    opened = pd.Timestamp("1999-06-01") + pd.to_timedelta(random.integers(24 * 900, size=n_rows), unit="h")
    is_member = random.random(n_rows) < 0.4
    rate = random.uniform(0.05, 0.6, n_rows).round(2)

    risk = np.where(has_no_income, 2, (50 - income) / 9) + np.where(has_no_plan, 2, plans % 3 - 1) + 4 * (rate - 0.3)
    risk += 2.5 * (branches % 3 == 0) + 5 * (shops % 2) + 2.5 * (opened.day_of_week > 4) - 1.5 * is_member
    risk += 2 * (opened.hour < 8) + 2 * (opened.month < 5) - 5.7
    chances = softmax(np.column_stack([np.zeros(n_rows), risk, (income - 55) / 5 + plans % 2])[:, :n_classes], axis=1)
    classes = (random.random((n_rows, 1)) > chances.cumsum(axis=1)).sum(axis=1)
    return pd.DataFrame(
        {
            INCOME: np.where(has_no_income, np.nan, income),
            "amount": random.integers(5, 90, n_rows) * 100.0,
            "rate": rate,
            "member": is_member.astype(float),
            "shop": shops + 100.0,
            PLAN: np.where(has_no_plan, None, np.array(PLANS)[plans]),
            "branch": [f"B{branch}" for branch in branches],
            "opened": opened.strftime("%Y-%m-%d %H:%M:%S"),
            "score": (risk + random.normal(size=n_rows)).round(3),
            "other score": (income / 10 + random.normal(size=n_rows)).round(3),
            "outcome": np.array([GOOD, BAD, "late"])[classes],
        }
    )


@dataclass(frozen=True, eq=False)
class Case:
    """A model file, and new rows with what `csviz predict` decides for them. An undecided row has ""."""

    path: Path
    rows: pd.DataFrame
    decisions: list[str]

    @property
    def model(self):
        return load_model(self.path)

    def exported(self, suffix, *flags):
        out = Path(tempfile.mkdtemp(dir=FOLDER), f"rule{suffix}")
        succeeds("export", self.path, "--out", out, *flags)
        return out


def predicted(path, rows):
    folder = Path(tempfile.mkdtemp(dir=FOLDER))
    rows.to_csv(folder / "new.csv", index=False, float_format=repr_of, lineterminator="\r\n")
    succeeds("predict", path, folder / "new.csv", "--out", folder / "scored.parquet", "--accept-drift")
    return pd.read_parquet(folder / "scored.parquet")["decision"].fillna("").tolist()


def repr_of(number):
    return repr(float(number))


def cost_file(rows):
    classes = [GOOD, BAD, "late"][: len(rows[0])]
    path = Path(tempfile.mkdtemp(dir=FOLDER), "costs.csv")
    with path.open("w", encoding="utf-8", newline="") as stream:
        lines = [[action, *row] for action, row in zip([*classes, REFER], rows, strict=True)]
        csv.writer(stream).writerows([["predicted \\ actual", *classes], *lines])
    return path


@cache
def trained(name, costs):
    """Return the file of a model that the command line has trained. With two classes, it keeps a limit."""
    folder = Path(tempfile.mkdtemp(dir=FOLDER))
    n_classes = len(COSTS[costs][0])
    table = messy_table(900, 0, n_classes)
    if name == "scores":
        table = table[["score", "other score", "amount", "rate", "outcome"]]
        scores = [f"{BAD}=score", "late=other score"][: n_classes - 1]
        flags = tuple(word for score in scores for word in ("--scores", score))
    else:
        table = table.drop(columns=["score", "other score"])
        flags = ("--model", name, "--missing", "shop=999", "--missing", f"{PLAN}=withheld", *QUICK.get(name, ()))
    table.to_csv(folder / "table.csv", index=False)
    path = folder / "model.csvizmodel"
    flags += tuple({"fixed": LIMIT, "by row": [*ASSUMED, *LIMIT], "three": []}[costs])
    succeeds(
        "train", folder / "table.csv", "--label", "outcome", "--costs", cost_file(COSTS[costs]), *flags, "--out", path
    )
    return path


def with_random_rule(model, name):
    """Swap a model's rule for a scorecard or a tree on all its columns. A trained one uses few, and takes longer."""
    random = np.random.default_rng(3)
    n_classes = len(model.classes_)
    n_bands = 3 if name == "scorecard" else 2
    variables = []
    for column in model.encoder.inputs:
        bands = Bands(column, model.encoder.positions(column.name)[0], blank=1, unseen=int(random.integers(n_bands)))
        if column.is_number:
            variables.append(replace(bands, edges=EDGES[column.name][: n_bands - 1]))
        for cycle in [None] if column.categories else column.cycles:
            n_levels = CYCLE_LENGTHS[cycle] if cycle else len(column.categories)
            level_bands = random.permutation(n_levels) % n_bands
            variables.append(replace(bands, cycle=cycle, level_bands=tuple(level_bands.tolist())))

    if name == "scorecard":
        has_points = np.array([0, 1] if n_classes == 2 else [1] * n_classes)
        points = [random.integers(-9, 10, (bands.n_bands, n_classes)) * has_points for bands in variables]
        rule = Scorecard(tuple(map(Characteristic, variables, points)), 3 * has_points, 1 if n_classes == 2 else None)
    else:
        questions = [Question(bands, (2 * node + 1, 2 * node + 2)) for node, bands in enumerate(variables)]
        n_leaves = len(questions) + 1
        tenths = random.multinomial(10, random.dirichlet(np.ones(n_classes), n_leaves)) / 10  # so that costs tie
        rule = QuestionTree(tuple(questions), tenths, np.ones(n_leaves, dtype=int))
    return with_rule(model, name, rule)


def with_rule(model, name, rule):
    spec = ModelSpec.of(model_kind(name), model.estimator.spec.cost)
    estimator = spec.model_type(spec, model.estimator.costs, model.encoder.width, Fit(rule))
    return replace(model, name=name, estimator=estimator)


@cache
def case(name, costs):
    """Return a model with its awkward rows, and their decisions."""
    if name in ("scorecard", "tree"):
        path = Path(tempfile.mkdtemp(dir=FOLDER), "model.csvizmodel")
        save_model(with_random_rule(load_model(trained("logistic", costs)), name), path)
    else:
        path = trained(name, costs)
    rows = awkward_rows(load_model(path))
    decisions = predicted(path, rows)
    assert "" in decisions and len(set(decisions)) > 2
    return Case(path, rows, decisions)


def awkward_rows(model):
    """Ordinary rows, and rows with a value exactly at an edge, a blank, a new category or a fault."""
    changes = [
        *({name: None} for name in [*NUMBERS, *CATEGORIES, *DATES, "score", "other score"]),
        *({PLAN: text} for text in ["new", " gold ", "GOLD", "Gold.", "Größe", "N/A", "", "7", "ab", "withheld"]),
        *({"branch": text} for text in ["B99", "b3", "?"]),
        *({"shop": number} for number in [999.0, 500.0, 100.5, 0.0]),
        *({INCOME: number} for number in [-9999999.0, 1e9, -1e9, 1e200]),
        *({"opened": text} for text in ["2000-02-29 23:59:59", "2100-03-01 00:00:00", "1969-12-31 07:30:00"]),
        {"rate": 0.0},
        {"amount": -300.0},
    ]
    for part in nested_values(model.estimator.rule_):
        if isinstance(part, Bands):
            changes += [{part.column.name: edge} for edge in part.edges]
    n_plain = 60
    n_repeats = 2
    rows = messy_table(n_plain + n_repeats * len(changes), 1).drop(columns="outcome")
    for index, change in enumerate(changes * n_repeats, start=n_plain):
        for name, value in change.items():
            rows.loc[index, name] = value
    curves = [part for part in nested_values(model.estimator.rule_) if isinstance(part, Curve)]
    if len(curves) == 1:
        edges = curves[0].knots[::2]
        rows = pd.concat([rows, messy_table(len(edges), 2).drop(columns="outcome").assign(score=edges)])
    rows = rows.reset_index(drop=True)
    rows.loc[5] = None
    rows.insert(0, "id", np.arange(len(rows)))
    return rows


@cache
def with_text_cells(name, costs):
    """Return rows whose numbers and dates are text, well or badly written, with their decisions."""
    trained = case(name, costs)
    spellings = {
        "amount": [
            "€2,450",
            "$6,500.00",
            "-£300",
            " 3000 ",
            "1,234,567",
            "6.5e3",
            "12k",
            "1.2.3",
            "1-2",
            "--5",
            "e",
            ".",
        ],
        "rate": ["35%", "44.9 %", ".45", "0.", "n/a", "5e", "inf"],
        INCOME: ["", "NULL", "#N/A", "unknown", "+58", "2024-01-05", "1/2", "true"],
        "member": ["yes", "No", "TRUE", "f", "maybe"],
        "opened": ["2024-03-31", "2024-03-30T07:59:00", "2023-02-29", "2024-13-01", "soon", "NaT", "abcd-ef-gh"],
    }
    spellings["opened"] += ["30/3/2024", "03/30/2024 06:15", "7.1.2024", "06-01-2024", "1/7/2024 23:00:00", "31/2/2024"]
    changes = [(column, text) for column, texts in spellings.items() for text in texts] * 2
    rows = messy_table(len(changes), 4).drop(columns="outcome").astype(dict.fromkeys(spellings, object))
    for index, (column, text) in enumerate(changes):
        rows.loc[index, column] = text
    rows[list(spellings)] = rows[list(spellings)].map(str, na_action="ignore")
    return rows, predicted(trained.path, rows)


RESPELLINGS = {
    "place": {
        "U.S.": ["u.s.", "U.S", " U.s. "],
        "New York": ["NEW   YORK", "new\N{NO-BREAK SPACE}york.", "New\tYork", "New York\r", "NewYork"],
        "Café Größe": ["CAFÉ GRÖSSE", "cafe\N{COMBINING ACUTE ACCENT} größe", "Cafe Grosse"],
        "Нижний Новгород": ["нИЖНИЙ новгород", "Нижний Новгород\N{NO-BREAK SPACE}", "Москва"],
        "=x": ["'=x", "\N{ZERO WIDTH SPACE}=X", "NA.", "n.a."],
    },
    "code": {
        "007": ["+7", "07", "7.00", "0.7e1", '="007"', "-7", "77", "1e999", "7 7"],
        "12": ["12,0", "012", "1,2", "1200%"],
        "-0.5": ["-.50", "0.5"],
        "A": ["a", "0"],
    },
    "amount": {
        "1,5": ["1.250", "-1.250", "  1.250", "1,250", "1.250,5", "1e999", "1e-200"],
        "2,5": ["0.250", "-0.250", ".250", "1.2345678", "12.5"],  # here a point cannot part thousands
    },
}


@cache
def respelt():
    """Return a scorecard with named actions, trained with decimal commas, whose decision tells how a cell was read."""
    folder = Path(tempfile.mkdtemp(dir=FOLDER))
    columns = {name: np.resize(list(written), 120) for name, written in RESPELLINGS.items()}
    columns["amount"] = [f"{row % 37},5" for row in range(120)]
    pd.DataFrame(columns).assign(outcome=[GOOD, BAD] * 60).to_csv(folder / "table.csv", sep=";", index=False)
    costs = [f"action \\ actual (profit),{GOOD},{BAD}", "=yes,1,-5", "no; never,0,0", "it's open,0.5,-0.5"]
    path = folder / "model.csvizmodel"
    flags = [word for line in costs for word in ("--cost-line", line)]
    flags += ["--label", "outcome", "--categorical", "code", "--model", "logistic", *QUICK["logistic"]]
    succeeds("train", folder / "table.csv", *flags, "--out", path)

    model = load_model(path)
    has_points = (model.classes_ == BAD).astype(int)
    characteristics = []
    for column in model.encoder.inputs:
        bands = Bands(column, model.encoder.positions(column.name)[0])
        if column.is_number:
            bands = replace(bands, edges=(-100.0, 100.0), blank=1)
            points = [90, 0, 45]
        else:
            level_bands = [int(name not in ("U.S.", "A", "12", "Café Größe")) for name in column.categories]
            bands = replace(bands, level_bands=tuple(level_bands), unseen=2, blank=2)
            points = [0, 45, 90]
        characteristics.append(Characteristic(bands, np.outer(points, has_points)))
    rule = Scorecard(tuple(characteristics), -50 * has_points, int(has_points.argmax()))
    save_model(with_rule(model, "scorecard", rule), path)

    usual = {"place": "U.S.", "code": "A", "amount": "1,5"}
    rows = pd.DataFrame(
        usual | {name: text}
        for name, written in RESPELLINGS.items()
        for first, others in written.items()
        for text in [first, *others]
    )
    decisions = predicted(path, rows)
    assert set(decisions) == {"=yes", "no; never", "it's open", ""}
    return Case(path, rows, decisions)
