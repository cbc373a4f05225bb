import ast
import builtins
import dataclasses
import inspect
import json
import pkgutil
import re
import runpy
import subprocess
import sys
import textwrap
from dataclasses import replace
from importlib import import_module

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.base import clone

from csviz import AdversarialClassifier, CostMatrix, CostSensitiveGMM, runtime
from csviz.experiment.run import run
from csviz.export.python.module import export_python
from csviz.export.python.pruning import defined_names
from csviz.export.python.source import join_modules
from csviz.runtime import kernels
from tests.export.samples import case, respelt, with_text_cells
from tests.storage.samples import HOSTILE, raw_columns, rich_experiment, shop

RNG = np.random.default_rng(0)
CODES = np.arange(120) % 4
X = np.column_stack([RNG.normal(size=(120, 2)) + np.column_stack([CODES, CODES % 2]) * 1.5, np.ones(120)])
NEW = np.vstack([X, RNG.normal(size=(2500, 3)) * 3, [[1e9, -1e9, 0]]])
COSTS = {
    "zero-one": None,
    "whole numbers": CostMatrix([[0, 1, 2, 0], [3, 0, 1, 3], [4, 2, 0, 1], [1, 1, 2, 0]], rows="predicted"),
    "twin extra actions": CostMatrix(
        [*(1 - np.eye(4)), [0.4] * 4, [0.4] * 4], rows="predicted", classes=[3, 1, 0, 2], actions=[3, 1, 0, 2, "z", "a"]
    ),
}
ESTIMATORS = [
    AdversarialClassifier(features="linear", scaling="minmax"),
    AdversarialClassifier(),
    AdversarialClassifier(features="rbf", n_landmarks=20),
    AdversarialClassifier(features="laplacian", scaling="rank", n_landmarks=20),
    AdversarialClassifier(features="precomputed"),
    CostSensitiveGMM(n_components=2),
    CostSensitiveGMM(n_components=2, covariance_type="full"),
]


def namespace_of(source):
    namespace = {"__name__": __name__}
    exec(source, namespace)
    return namespace


def assert_is_whole(path):
    """No name is left undefined, even in a branch that the test's rows do not take."""
    tree = ast.parse(path.read_text("utf-8"))
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    known = {*runpy.run_path(str(path)), *dir(builtins)}
    known |= {node.id for node in names if isinstance(node.ctx, ast.Store)}
    known |= {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    known |= {node.name for node in ast.walk(tree) if isinstance(node, ast.ExceptHandler)}
    assert {node.id for node in names} <= known


def exported(model, folder):
    export_python(model, folder / "exported.py")
    return runpy.run_path(str(folder / "exported.py"))["predict"]


@pytest.mark.parametrize("costs", COSTS)
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_the_decisions_are_the_same(estimator, costs, tmp_path):
    model = clone(estimator).set_params(cost=COSTS[costs]).fit(X, CODES)
    np.testing.assert_array_equal(exported(model, tmp_path)(NEW), model.predict(NEW), strict=True)


def test_ties_are_broken_the_same_way(tmp_path):
    model = AdversarialClassifier(COSTS["whole numbers"], features="precomputed").fit(np.eye(4)[CODES], CODES)
    rule = dataclasses.replace(model.rule_, coef=np.eye(4) / model.cost_scale_)
    model.set_model(model.model_.with_training(rule=rule))
    potentials = RNG.integers(-3, 4, (2000, 4)).astype(float)
    np.testing.assert_array_equal(exported(model, tmp_path)(potentials), model.predict(potentials))


@pytest.mark.parametrize("kind", [AdversarialClassifier, CostSensitiveGMM])
def test_row_costs(kind, tmp_path):
    row_costs = (1 - np.eye(4)) * RNG.uniform(0.2, 5, (len(NEW), 4, 4))
    model = kind().fit(X, CODES, row_costs=row_costs[:120])
    predict = exported(model, tmp_path)
    np.testing.assert_array_equal(predict(NEW, row_costs), model.predict(NEW, row_costs))
    with pytest.raises(ValueError, match="needs row_costs"):
        predict(NEW)


def test_a_bare_model_matches_names_and_refuses_gaps(tmp_path):
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    model = CostSensitiveGMM().fit(frame, CODES)
    predict = exported(model, tmp_path)
    np.testing.assert_array_equal(predict(frame.iloc[:, ::-1]), model.predict(frame))
    assert len(predict(X[:0])) == 0
    with pytest.raises(ValueError, match="needs the column 'b' and 'c'"):
        predict(frame[["a"]])
    with pytest.raises(ValueError, match="finite"):
        predict([[1, np.nan, 2]])


@pytest.mark.parametrize("name", ["adversarial", "gmm"])
def test_a_table_model_with_hostile_names_needs_only_numpy(name, tmp_path):
    data = shop(classes=(HOSTILE[7], HOSTILE[3], HOSTILE[6]), names=HOSTILE[:3])
    model = run(replace(rich_experiment(name, data), costs_are_features=name == "gmm")).model
    columns = {column: list(cells) for column, cells in raw_columns(data).items()}
    columns[HOSTILE[2]][:18] = ["unseen", " gold ", 1.0, "+1", None, "N/A"] * 3
    columns[HOSTILE[1]][3:6] = [np.nan] * 3
    columns[HOSTILE[0]][20:23] = ["51.5", "?", None]
    export_python(model, tmp_path / "exported.py")
    script = (
        "import json, sys\n"
        "sys.modules.update(dict.fromkeys(['csviz', 'scipy', 'sklearn', 'pandas']))\n"
        "import exported; print(json.dumps(exported.predict(json.load(sys.stdin)).tolist()))"
    )
    child = subprocess.run(
        [sys.executable, "-c", script], input=json.dumps(columns), cwd=tmp_path, capture_output=True, text=True
    )
    assert child.stderr == ""
    assert json.loads(child.stdout) == model.predict(columns).tolist()


def test_the_whole_runtime_joins_into_one_file_of_python_3_10():
    names = [module.name for module in pkgutil.walk_packages(runtime.__path__, "csviz.runtime.") if not module.ispkg]
    trees = [ast.parse(inspect.getsource(import_module(name)), feature_version=(3, 10)) for name in names]
    defined = [name for tree in trees for statement in tree.body for name in defined_names(statement)]
    source = join_modules(names, entry=", ".join(defined))
    assert "from csviz" not in source
    assert set(defined) <= set(namespace_of(source))


def test_a_file_holds_only_what_its_model_needs(tmp_path):
    export_python(CostSensitiveGMM().fit(X, CODES), tmp_path / "exported.py")
    text = (tmp_path / "exported.py").read_text("utf-8")
    assert inspect.getsource(runtime.arrays.softmax_in_place) in text
    assert "class MixtureRule" in text
    for unneeded in ["class Trees", "solve_by_simplex", "read_dates(", "def check(", "def components", "match_names"]:
        assert unneeded not in text
    assert_is_whole(tmp_path / "exported.py")


@pytest.mark.filterwarnings("ignore:.*far outside")
@pytest.mark.parametrize("costs", ["fixed", "by row", "three"])
@pytest.mark.parametrize("name", ["scorecard", "tree"])
def test_a_readable_rule_is_plain_tables_that_decide_as_the_model_does(name, costs, tmp_path):
    model = case(name, costs).model
    model = replace(model, notation=replace(model.notation, units={"amount": "kg"}, month_first=("opened",)))
    texts, _ = with_text_cells("scorecard", "by row")
    texts = texts.assign(id="a")
    texts.loc[len(texts)] = texts.iloc[-1].to_dict() | {"amount": "7000 kg"}
    rows = case("scorecard", "by row").rows
    with_totals = rows.assign(id=np.resize(["Total", "Mean", "a"], len(rows)))
    export_python(model, tmp_path / "exported.py")
    assert_is_whole(tmp_path / "exported.py")
    module = runpy.run_path(str(tmp_path / "exported.py"))
    assert "RowReader" not in module
    for table in [rows, texts, with_totals, with_totals.set_index("id"), rows.to_dict("list"), rows[:0]]:
        decisions = module["predict"](table).tolist()
        assert decisions == (model.predict(table).tolist() if decisions else [])
        assert [problem != "" for problem in module["problems"](table)] == [action is None for action in decisions]
    with pytest.raises(ValueError, match="needs the column 'rate'"):
        module["predict"](rows.drop(columns="rate"))


def test_a_plain_scorecard_reads_respellings_in_under_500_lines():
    path = respelt().exported(".py")
    decisions = runpy.run_path(str(path))["predict"](respelt().rows)
    assert [decision or "" for decision in decisions] == respelt().decisions
    assert len(path.read_text("utf-8").splitlines()) < 500


def test_the_parts_that_are_left_out_leave_working_code(tmp_path, monkeypatch):
    source = """
        import math
        import re
        # About LIMIT.
        LIMIT = 3
        class OnlyAType:
            '''A type.'''
            def size(self):
                return re.compile("x")
        class Rule:
            '''A rule.'''
            part: OnlyAType
            @property
            def unused(self):
                return LIMIT
            def size(self, x):
                if self.never and x:
                    return self.unused
                elif x > 1:
                    return math.floor(x)
                for item in self.never:
                    x += LIMIT
                return x
    """
    (tmp_path / "pruned_rule.py").write_text(textwrap.dedent(source), "utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    joined = join_modules(["pruned_rule"], "Rule().size(0)", never_true=["self.never"])
    assert not re.search(r"LIMIT|\bre\b|property|never", joined)
    rule = namespace_of(joined)["Rule"]()
    assert (rule.size(2.5), rule.size(0.5)) == (2, 0.5)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import scipy.linalg", "uses scipy.linalg"),
        ("from csviz.runtime.arrays import softmax as other", "uses csviz.runtime.arrays"),
        ("from csviz.runtime.arrays import Floats\nsoftmax = None", "also defines softmax"),
    ],
)
def test_a_module_that_would_not_work_in_one_file_is_refused(source, cause, tmp_path, monkeypatch):
    name = f"rule_{tmp_path.name}"
    (tmp_path / f"{name}.py").write_text(source + "\n", "utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(TypeError, match=cause):
        join_modules([name], entry="")


def test_the_runtime_and_scipy_give_the_same_manhattan_distances():
    np.testing.assert_allclose(kernels.manhattan_distances(X, NEW), cdist(X, NEW, "cityblock"), rtol=1e-14)
