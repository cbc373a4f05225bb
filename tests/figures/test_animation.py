import numpy as np
import pytest
from PIL import Image

from csviz.experiment.run import run
from csviz.figures.print.animation import ANIMATIONS
from csviz.figures.scene import Scene, Viewpoint
from tests.cli.calling import facts, refusal
from tests.figures.examples import trained

MOONS = ("plot", "--generate", "moons,rows_per_class=40", "--dpi", "40", "--frames", "4")


def test_each_cost_frame_is_the_model_trained_at_the_cost_in_its_caption():
    result = trained()
    frames = list(ANIMATIONS["cost"].frames(Scene(result, Viewpoint(cell=(0, 1))), 5))
    costs = [frame.result.experiment.costs.factors[0, 1] for frame, _ in frames]
    assert (np.diff(costs) > 0).all()
    for cost, (frame, caption) in zip(costs, frames, strict=True):
        assert caption.endswith(f"costs {cost:g}.")
        assert (frame.result.test.confusion == run(frame.result.experiment).test.confusion).all()
    assert frames[0][0].result.test.confusion[0, 1] > frames[-1][0].result.test.confusion[0, 1]


@pytest.mark.parametrize("what", ANIMATIONS)
def test_a_gif_has_frames_that_differ(what, tmp_path):
    facts(*MOONS, "--animate", what, "--out", tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as picture:
        first = np.asarray(picture.convert("L"))
        picture.seek(picture.n_frames - 1)
        assert 3 <= picture.n_frames <= 4 and (np.asarray(picture.convert("L")) != first).mean() > 0.02


def test_a_png_name_gives_numbered_frames(tmp_path):
    files = facts(*MOONS, "--animate", "cost", "--view", "predictor", "--out", tmp_path / "a.png")["files"]
    assert files == [str(tmp_path / f"a-00{number}.png") for number in (1, 2, 3, 4)]
    assert files == sorted(map(str, tmp_path.glob("a*.png")))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--out a.gif", "--animate cost"),
        ("--animate cost --out a.pdf", ".gif"),
        ("--animate cost --frames 1 --out a.gif", "from 2"),
        ("--animate cost --frames 200 --dpi 900 --out a.gif", "too large"),
        ("--animate training --model forest --out a.gif", "not trained in steps"),
    ],
)
def test_slips_are_named(words, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cause in refusal(*MOONS, *words.split()) and not list(tmp_path.glob("a*"))
