import csv

import numpy as np
import pytest

from csviz.common import progress
from csviz.common.errors import InputError
from csviz.costs.matrix import CostMatrix
from csviz.models.peers.logistic import LogisticPlugIn
from csviz.papers import output
from csviz.papers.benchmark_data import bundled_sets
from csviz.papers.benchmark_methods import METHODS, try_method
from csviz.papers.catalog import STUDIES, Setup
from csviz.papers.output import Piece, run_pieces


@pytest.fixture
def drawn(monkeypatch):
    """The figures of a study by name, in place of the slow drawing."""
    figures = {}
    monkeypatch.setattr(output.Output, "figures", lambda self, name, panels, *_: figures.update({name: panels}))
    return figures


def assert_writes_what_it_declares(study, folder, drawn):
    """Only the declared names are checked against the inputs before a study starts."""
    assert {path.stem for path in folder.glob("*.csv")} == set(STUDIES[study].tables)
    assert set(drawn) == set(STUDIES[study].figures)


def table(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def test_an_interrupted_study_resumes_and_redoes_only_what_is_damaged_or_different(tmp_path):
    calls = []

    def square(number):
        calls.append(number)
        if calls == [0, 1, 2]:
            raise progress.Cancelled
        return {"square": number**2}

    pieces = [Piece("square", (number,)) for number in range(5)]
    with pytest.raises(progress.Cancelled):
        run_pieces(square, pieces[:4], tmp_path, jobs=1)
    (tmp_path / f"{pieces[0].key}.json").write_text('{"title": "squ')
    assert run_pieces(square, pieces[:4], tmp_path, jobs=1) == [{"square": number**2} for number in range(4)]
    run_pieces(square, pieces, tmp_path, jobs=1)
    assert calls == [0, 1, 2, 0, 2, 3, 4]


def test_the_benchmark_follows_its_protocol(tmp_path, drawn):
    rng, labels = np.random.default_rng(0), np.array(["9", "10", "11"] * 30)
    X = (rng.normal(size=(90, 2)) + np.arange(90)[:, None] % 3).round(3)
    (tmp_path / "toy").mkdir()
    for name, rows in (("train", range(60)), ("test", range(60, 90))):
        lines = [f"{X[row, 0]},{X[row, 1]},{labels[row]}" for row in rows]
        (tmp_path / "toy" / f"{name}.csv").write_text("\n".join(["a,b,class", *lines]))
    setup = Setup(tmp_path / "out", first_seed=7, data=tmp_path, methods=("logistic", "cost-blind"))
    findings = STUDIES["adversarial-benchmark"].run(setup)
    assert_writes_what_it_declares("adversarial-benchmark", setup.out, drawn)

    expected = []
    for seed in range(7, 17):
        costs = np.random.default_rng(seed).uniform(size=(3, 3))
        np.fill_diagonal(costs, 0)
        model = LogisticPlugIn(CostMatrix(costs, rows="predicted")).fit(X[:60], labels[:60])
        expected.append(-model.score(X[60:], labels[60:]))
    assert findings.facts["methods"][0]["mean_cost"] == pytest.approx(np.mean(expected))
    assert float(table(setup.out / "tasks.csv")[0]["Seed 16"]) == pytest.approx(expected[-1], abs=1e-6)
    assert drawn["figure-8"][0].layers[0].regions[0][1] == pytest.approx(np.mean(expected))
    with pytest.raises(InputError, match=r"NAME/train\.csv"):
        STUDIES["adversarial-benchmark"].run(Setup(setup.out, data=setup.out))


@pytest.mark.parametrize("name", ["adversarial", "csovo"])
def test_settings_are_chosen_without_the_test_rows(name):
    iris = bundled_sets()[0]
    honest = try_method(name, iris.X, iris.y, iris.test_rows, 0)
    mislabelled = np.append(iris.y[: -iris.test_rows], (iris.y[-iris.test_rows :] + 1) % 3)
    spoilt = try_method(name, iris.X, mislabelled, iris.test_rows, 0)
    assert honest["chosen"] == spoilt["chosen"] and honest["chosen"].keys() >= {*METHODS[name].free}
    assert np.mean(honest["costs"]) < 0.05 and np.mean(spoilt["costs"]) > 0.3


def test_mixture_tables_are_predicted_by_actual(tmp_path, drawn, monkeypatch):
    monkeypatch.setattr("csviz.papers.mixture._RANDOM_MIXTURES_PER_TRIAL", 1)
    findings = STUDIES["mixture"].run(Setup(tmp_path, trials=2))
    assert_writes_what_it_declares("mixture", tmp_path, drawn)
    even, dear = ([row for row in table(tmp_path / f"table-{n}.csv") if row["Model"] == "True"] for n in (1, 2))
    assert [sum(float(row[f"Actual {j}"]) for row in dear) for j in "1234"] == [128] * 4
    assert float(dear[0]["Actual 4"]) < float(even[0]["Actual 4"])
    assert float(table(tmp_path / "table-3.csv")[1]["True"].split()[0]) == float(dear[0]["Actual 4"])
    assert all(min(one["mean_cost"], key=one["mean_cost"].get) == "true" for one in findings.facts["fixed"])
    assert list(drawn) == ["figure-1"]
    for row in table(tmp_path / "table-3.csv"):
        assert not any(cell.startswith("'") for cell in row.values())
        change = float(row["Cost-trained"].split()[0]) - float(row["Baseline"].split()[0])
        assert float(row["Cost-trained: change"]) == pytest.approx(change)
        assert float(row["Cost-trained: change ±"]) >= 0
    assert not any(cell.startswith("'") for row in table(tmp_path / "savings.csv") for cell in row.values())


def test_the_games_figures_show_what_the_paper_says(tmp_path, drawn):
    facts = STUDIES["adversarial-figures"].run(Setup(tmp_path)).facts
    assert_writes_what_it_declares("adversarial-figures", tmp_path, drawn)
    assert list(drawn) == [f"figure-{number}" for number in range(2, 7)]
    assert [facts[f"figure-{n}"]["adversary_in_band"] for n in (4, 5, 6)] == pytest.approx([0.5, 0.5, 0.25])
    centre = drawn["figure-2"][0].layers[-1]
    assert (centre.x[0], centre.y[0]) == pytest.approx((0.5, 3**0.5 / 6))
    assert [panel.layers[-1].x[0] for panel in drawn["figure-3"]] == pytest.approx([0.5, 1])
