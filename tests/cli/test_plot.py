import struct
from dataclasses import replace

import pytest

from csviz.cli import plot
from csviz.figures.scene import Viewpoint
from csviz.storage.experiment_file import Document, save_experiment
from tests.cli.calling import SAMPLES, refusal, succeeds
from tests.storage.samples import rich_experiment

IRIS = (SAMPLES / "iris.csv", "--model", "gmm-baseline")


def test_the_size_is_as_asked(tmp_path):
    succeeds("plot", *IRIS, "--out", tmp_path / "a.PNG", "--width", "20.32cm", "--height", "5", "--dpi", "50", "--dark")
    assert struct.unpack(">II", (tmp_path / "a.PNG").read_bytes()[16:24]) == (400, 250)


def test_the_axes_and_views_are_as_asked(tmp_path):
    axes = ("sepal width (cm)", "sepal length (cm)")
    succeeds("plot", *IRIS, "--out", tmp_path / "a.svg", "--axes", *axes, "--view", "predictor", "--view", "confusion")
    drawn = (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert all(f">{name}</text>" in drawn for name in axes) and ">petal width (cm)</text>" not in drawn
    assert "actual" in drawn.lower() and "predicted" in drawn.lower()


def test_an_experiment_brings_its_view_and_pins(tmp_path, monkeypatch):
    experiment, viewpoint = rich_experiment("gmm-baseline"), Viewpoint(region=(30.0, 60.0, -1.0, 3.0), rows="train")
    pin = experiment.with_costs(experiment.costs.transposed())
    save_experiment(Document(experiment, viewpoint, (pin,)), tmp_path / "saved")
    scenes, real = [], plot.draw_panels
    monkeypatch.setattr(plot, "draw_panels", lambda scene, *rest: scenes.append(scene) or real(scene, *rest))
    succeeds("plot", tmp_path / "saved", "--out", tmp_path / "a.pdf", "--cell", "ask", "leave", "--dpi", "40")
    assert scenes[0].viewpoint == replace(viewpoint, cell=(3, 1)).with_layer("rings")
    assert [pinned.experiment for pinned in scenes[0].pins] == [pin]
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("--view roc", "no meaning"),
        ("--axes a b", "two of the features"),
        ("--cell setosa rose", "--cell needs"),
        ("--view probability --class rose", "--class needs"),
        ("--view section --line 1 2 1 2", "two different points"),
        ("--view side-by-side --pair gmm oracle", "two of the models"),
        ("--width wide", "a length"),
        ("--dpi nan", "resolution"),
    ],
)
def test_bad_options_write_nothing(tmp_path, words, reason):
    assert reason in refusal("plot", *IRIS, "--out", tmp_path / "a.png", *words.split())
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("words", "texts"),
    [
        ("--model logistic --view probability --class virginica", ["Probability of virginica", "0.25"]),
        ("--view section --class setosa --line 1 0 7 2.5", ["predictor plays setosa", "adversary plays setosa"]),
        ("--model logistic --view side-by-side --pair gmm-baseline logistic", ["GMM baseline", "the models disagree"]),
    ],
)
def test_the_surfaces_are_drawn_as_asked(tmp_path, words, texts):
    succeeds("plot", SAMPLES / "iris.csv", "--out", tmp_path / "a.svg", "--dpi", "40", *words.split())
    drawn = (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert all(f">{text}</text>" in drawn for text in texts)
