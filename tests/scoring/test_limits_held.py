"""What scoring says of a model's limits, and of its promise where counts or weights apply."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

from csviz import run_experiment
from csviz.constraints.limit import Limit
from csviz.scoring.score_file import score_file
from csviz.storage.model_file import save_model
from tests.cli.calling import facts, succeeds
from tests.scoring.applicants import applicants, model_on, written


@pytest.fixture(scope="module")
def limited(tmp_path_factory):
    """A model file whose limits forbid always choosing 'good' and always choosing 'review'."""
    path = tmp_path_factory.mktemp("limits") / "m.csvizmodel"
    save_model(model_on(applicants(1500, 0), limits=(Limit(0.1, actual="bad"), Limit(0.25, predicted="review"))), path)
    return path


def test_each_limit_is_measured_on_the_file_s_rows(limited, tmp_path):
    found = facts("predict", limited, written(applicants(900, 1), tmp_path / "a.csv"), "--out", tmp_path / "out.csv")
    rows = pd.read_csv(tmp_path / "out.csv")
    missed = rows.decision[rows.outcome == "bad"] == "good"
    for limit, against, at_most in zip(found["limits"], [missed, rows.decision == "review"], [0.1, 0.25], strict=True):
        assert (limit["at_most"], limit["share"], limit["kept"]) == (at_most, pytest.approx(against.mean()), True)
        assert limit["interval"] == pytest.approx(binomtest(against.sum(), len(against)).proportion_ci())
    assert found["promised"]["against"] == "bad"


def test_a_file_without_labels_tests_only_the_workload(limited, tmp_path):
    path = written(applicants(300, 1).drop(columns="outcome"), tmp_path / "a.csv")
    [limit] = facts("predict", limited, path, "--out", tmp_path / "out.csv")["limits"]
    assert (limit["predicted"], limit["kept"]) == ("review", True)


def test_a_broken_limit_comes_before_the_cost_and_is_never_within_the_promise(limited, tmp_path):
    rows = applicants(4000, 1)
    rows.loc[(rows.amount < 1200) & (rows.score > 650), "outcome"] = "bad"  # cheap misses, which leave the cost alone
    words = ["predict", limited, written(rows, tmp_path / "a.csv"), "--out", tmp_path / "out.csv"]
    found = facts(*words)
    assert [limit["kept"] for limit in found["limits"]] == [False, True] and found["promised"]["kept"] is False
    text = succeeds(*words, "--report", tmp_path / "page.html").out
    for said in (text, (tmp_path / "page.html").read_text(encoding="utf-8").partition("<body>")[2]):
        assert said.index("10% of bad missed was broken") < said.index("Cost")
        assert "within what was promised" not in said
    assert "that keeps the limits: bad" in text and "always choosing 'review'" not in text


def test_expected_costs_are_the_person_s_own_without_the_limits_surcharges(limited, tmp_path):
    facts("predict", limited, written(applicants(50, 1), tmp_path / "a.csv"), "--out", tmp_path / "out.csv")
    rows = pd.read_csv(tmp_path / "out.csv")
    np.testing.assert_allclose(rows["expected cost: review"], 350)
    np.testing.assert_allclose(rows["expected cost: good"], rows["probability: bad"] * rows.amount, rtol=1e-4)


def test_a_capped_list_is_priced_as_it_is_and_not_by_the_uncapped_promise(model_file, tmp_path):
    path = written(applicants(300, 1), tmp_path / "a.csv")
    words = ["predict", model_file, path, "--at-most", "review=3", "--out", tmp_path / "out.csv"]
    text = succeeds(*words, "--report", tmp_path / "page.html").out
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    rows = pd.read_csv(tmp_path / "out.csv")
    expected = np.mean([row[f"expected cost: {row.decision}"] for _, row in rows.iterrows()])
    assert f"Expected cost<strong>{expected:.0f} EUR" in page
    assert "promised" not in text.lower() and "promised" not in page.lower()
    assert facts(*words)["promised"]["mean_cost"] is None


def test_a_file_with_the_training_weights_counts_as_its_cases_would(tmp_path):
    def sample(seed):
        rows = applicants(400, seed)
        return rows.assign(cases=np.where(rows.outcome == "good", 4, 1))

    model = run_experiment(written(sample(0), tmp_path / "a.csv"), weight="cases", model="logistic").model
    new = sample(1)
    weighted = score_file(model, written(new, tmp_path / "a.csv"), io.BytesIO())
    cases = new.loc[new.index.repeat(new.cases)].drop(columns="cases")
    repeated = score_file(model, written(cases, tmp_path / "a.csv"), io.BytesIO())
    assert weighted.mean_cost == pytest.approx(repeated.mean_cost) and weighted.drift == ()
    np.testing.assert_array_equal(weighted.confusion, repeated.confusion)
