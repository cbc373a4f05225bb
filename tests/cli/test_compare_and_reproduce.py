import json

import pytest

from csviz.cli import main
from tests.evaluation.cluster import loopback_cluster

ROWS = ["--generate", "mixtures,rows_per_class=30,classes=3"]


@pytest.fixture
def ask(capsys):
    def facts(*words):
        assert main([*map(str, words), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return facts


def test_compare_agrees_with_train_and_routes_settings(ask, tmp_path):
    files = ["--out", tmp_path / "table.tex", "--plot", tmp_path / "plot.svg"]
    settings = ["--set", "gmm.n_components=1", "--set", "n_components=2"]
    models = ask("compare", *ROWS, "--models", "gmm,gmm-baseline,cost-blind", "--folds", 3, *settings, *files)["models"]
    for model, count in zip(models, (1, 2), strict=False):
        alone = ask("train", *ROWS, "--model", model["name"], "--folds", 3, "--set", f"n_components={count}")
        assert model["mean_cost"] == pytest.approx(alone["test"]["mean_cost"])
        assert model["interval"][0] < model["mean_cost"] < model["interval"][1]
    assert "Cost-blind" in (tmp_path / "table.tex").read_text(encoding="utf-8")
    assert b"<svg" in (tmp_path / "plot.svg").read_bytes()


def test_a_dask_cluster_gives_the_same_numbers(ask):
    words = ["compare", *ROWS, "--models", "gmm,cost-blind", "--repeats", 3]
    with loopback_cluster() as cluster:
        there = ask(*words, "--scheduler", cluster.scheduler_address)["models"]
        assert sum(worker.state.executed_count for worker in cluster.workers.values()) >= 6
    for remote, local in zip(there, ask(*words)["models"], strict=True):
        assert remote | {"seconds": 0} == local | {"seconds": 0}


def test_reproduce_without_data_uses_the_bundled_sets(ask, tmp_path):
    facts = ask("reproduce", "adversarial-benchmark", "--out", tmp_path / "new", "--methods", "cost-blind")
    assert list(facts["methods"][0]["by_data_set"]) == ["iris", "wine", "digits"]
    assert (tmp_path / "new" / "figure-8.png").read_bytes().startswith(b"\x89PNG")
    assert "NAME/train.csv" in (tmp_path / "new" / "findings.md").read_text(encoding="utf-8").replace("\\", "")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["compare", *ROWS, "--models", "gmm,shrub"], "no model 'shrub'"),
        (["compare", *ROWS, "--models", "gmm", "--set", "alpha=1"], "'alpha' is not a setting"),
        (["compare", *ROWS, "--models", "gmm", "--set", "n_components=0"], "No model could be trained"),
        (["compare", *ROWS, "--plot", "plot.bmp"], ".png"),
        (["reproduce", "mixture", "--out", "out", "--data", "."], "no use for --data"),
        (["reproduce", "mixture", "--out", "out", "--trials", "1"], "from 2"),
        (["reproduce", "mixture", "--out", __file__], "folder"),
        (["reproduce", "adversarial-benchmark", "--out", "out", "--methods", "tree"], "no method 'tree'"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(words, cause, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(words) == 2
    assert cause in capsys.readouterr().err and not list(tmp_path.iterdir())
