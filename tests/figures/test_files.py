import io
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.image import imread

from csviz.common.errors import InputError
from csviz.experiment.run import run
from csviz.figures.figure import Axis, Figure, Image
from csviz.figures.palette import Style
from csviz.figures.print.files import FigureOptions, render, save_figures
from csviz.figures.print.panels import draw_panels
from csviz.figures.scene import Scene, Viewpoint
from tests.figures.examples import trained

SMALL = FigureOptions(dpi=50)
BARE = Figure("", Axis("", (0, 1), visible=False), Axis("", (0, 1), visible=False))


def picture(figures, options=SMALL, style=None):
    return imread(io.BytesIO(render(figures, options, style)))[..., :3]


@pytest.mark.filterwarnings("error::UserWarning")
def test_an_svg_has_real_literal_text_and_vector_lines_whatever_the_users_settings():
    names = {"A": "$x_1$ 5% <b>&", "B": "猫と犬", "C": "bell\x07"}
    experiment = trained().experiment
    for old, new in names.items():
        experiment = experiment.renamed(old, new)
    panels = draw_panels(Scene(run(experiment)), ["predictor", "adversary", "confusion"], SMALL)
    with matplotlib.rc_context({"text.usetex": True, "svg.fonttype": "path"}):
        root = ElementTree.fromstring(render(panels, SMALL, format="svg"))
        assert matplotlib.rcParams["text.usetex"]
    texts = [element.text for element in root.findall(".//{*}text")]
    assert {names["A"], names["B"], "bell\ufffd", "actual class", "predicted class"} <= set(texts)
    assert texts.count("boundary") == 1  # the two surfaces share a legend
    assert max(path.get("d", "").count("L") for path in root.findall(".//{*}path")) > 20


def test_a_pdf_embeds_a_real_font_and_has_the_size_asked_for(tmp_path):
    options = FigureOptions(5, 4, dpi=50)
    save_figures(draw_panels(Scene(trained()), ["costs"], options), tmp_path / "costs.PDF", options)
    content = (tmp_path / "costs.PDF").read_bytes()
    assert b"/MediaBox [ 0 0 360 288 ]" in content
    assert b"/FontFile2" in content and b"/Type3" not in content


def test_a_png_has_the_pixels_asked_for_with_an_images_first_row_at_the_bottom():
    rgba = np.array([[[255, 0, 0, 255]], [[0, 0, 255, 255]]], dtype=np.uint8)
    drawn = picture([replace(BARE, layers=[Image(rgba, (0, 1, 0, 1))])], FigureOptions(3, 4, dpi=40))
    assert drawn.shape == (160, 120, 3)
    assert (drawn[40, 60].tolist(), drawn[120, 60].tolist()) == ([0, 0, 1], [1, 0, 0])


def test_greyscale_has_no_colour_and_dark_is_dark():
    def drawn(style):
        scene = Scene(trained("gmm"), Viewpoint(cell=(0, 1)), style, pins=(trained(),))
        return picture(draw_panels(scene, ["predictor", "adversary", "objective", "costs"], SMALL), style=style)

    assert np.ptp(drawn(Style(greyscale=True)), axis=-1).max() < 0.005
    assert np.median(drawn(Style(dark=True))) < 0.2


def test_threads_at_once_get_the_same_bytes_as_one_alone():
    panels = draw_panels(Scene(trained()), ["costs"], SMALL)
    orders = [(panels, replace(SMALL, font_size=size), None, "svg") for size in (7, 12, 7, 12)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda order: render(*order), orders)) == [render(*order) for order in orders[:2]] * 2


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("figure.jpg", {}, "must end in"),
        ("figure.png", {"width": float("nan")}, "width must be"),
        ("figure.png", {"width": 90, "height": 90, "dpi": 600}, "million pixels"),
        ("figure.png", {"width": 1, "height": 1, "font_size": 40}, "do not fit"),
    ],
)
def test_a_refused_figure_leaves_the_old_file(tmp_path, name, options, words):
    (tmp_path / name).write_text("old")
    with pytest.raises(InputError, match=words):
        save_figures([BARE], tmp_path / name, FigureOptions(**options))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_the_views_load_without_the_heavy_libraries():
    code = (
        "import sys, csviz.figures.print.panels;print({'matplotlib', 'scipy', 'sklearn', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
