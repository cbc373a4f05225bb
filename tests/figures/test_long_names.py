"""The names of classes are wrapped or numbered in every figure, and never cut."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from csviz.data.dataset import Recipe
from csviz.data.generators import generate
from csviz.examples.catalog import EXAMPLES
from csviz.experiment.experiment import Experiment
from csviz.experiment.run import run
from csviz.figures.figure import ColourBar, Key, Text
from csviz.figures.maps.probe import probe_at
from csviz.figures.maps.section_line import section_line
from csviz.figures.palette import Palette, Style
from csviz.figures.print.files import FigureOptions, save_figures
from csviz.figures.print.footers import Footer, Typesetter
from csviz.figures.print.panels import complete_scene, draw_panels
from csviz.figures.scene import Scene, Viewpoint
from csviz.figures.views.catalog import draw
from tests.figures.examples import layers

NAMES = ("defaulted within twelve months", "repaid in full and on schedule", "restructured")
VIEWS = ["predictor", "adversary", "section", "confusion", "costs", "payoff", "objective", "strategies", "sweep"]
BINARY_VIEWS = ["roc", "drummond-holte", "groups", "reliability"]


@cache
def scene_of(n_classes):
    data = replace(generate(Recipe("mixtures", 30, n_classes)), classes=NAMES[:n_classes])
    result = run(Experiment.start(data, model="adversarial"))
    return complete_scene(Scene(result, Viewpoint(cell=(0, 1))), VIEWS + BINARY_VIEWS * (n_classes == 2))


def words_of(figure):
    ticks = [text for axis in (figure.x, figure.y) for _, text in axis.ticks or ()]
    texts = [layer.text for layer in layers(figure, Text)]
    keys = [key.label for key in figure.legend]
    return " ".join(
        " ".join([figure.title, figure.x.label, figure.y.label, figure.note, *ticks, *texts, *keys]).split()
    )


@pytest.mark.parametrize("pixels", [(150, 150), (500, 400)])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_no_view_cuts_a_name(n_classes, pixels):
    scene = replace(scene_of(n_classes), pixels=pixels)
    for view in VIEWS + BINARY_VIEWS * (n_classes == 2):
        words = words_of(draw(view, scene))
        assert "…" not in words and any(name in words for name in NAMES), view


def test_columns_without_room_are_numbered_and_the_rows_give_the_key():
    narrow = draw("confusion", replace(scene_of(3), pixels=(150, 150)))
    assert [text for _, text in narrow.x.ticks] == ["#1", "#2", "#3"]
    assert [" ".join(text.split()) for _, text in narrow.y.ticks] == [f"#{n + 1} {NAMES[n]}" for n in range(3)]
    wide = draw("confusion", replace(scene_of(3), pixels=(400, 300)))
    assert [" ".join(text.split()) for _, text in wide.x.ticks] == list(NAMES)


def test_rows_without_room_are_numbered_too_and_the_note_gives_the_key():
    low = draw("confusion", replace(scene_of(3), pixels=(150, 60)))
    assert [text for _, text in low.y.ticks] == ["#1", "#2", "#3 restructured"]
    assert low.note.startswith(f"#1 is {NAMES[0]}; #2 is {NAMES[1]}.")


def test_a_page_of_six_views_has_room_for_long_names(tmp_path):
    views = ["predictor", "confusion", "payoff", "sweep", "strategies", "objective"]
    options = FigureOptions(dpi=50)
    save_figures(draw_panels(scene_of(3), views, options), tmp_path / "page.svg", options)
    printed = (tmp_path / "page.svg").read_text(encoding="utf-8")
    assert NAMES[0] in printed and "…" not in printed


def test_the_triangle_leaves_room_for_every_line_of_its_corners_names():
    figure = draw("objective", replace(scene_of(3), pixels=(350, 350)))
    pixels_a_unit = min(350 / np.ptp(figure.x.span), 350 / np.ptp(figure.y.span))
    corners = [text for text in layers(figure, Text) if text.text.startswith("all")]
    for corner in corners:
        room = min(abs(corner.y - end) for end in figure.y.span) * pixels_a_unit
        assert room >= 14 * len(corner.text.splitlines())
    assert len(corners) == 3 and "\n" in corners[0].text


def test_the_triangle_of_another_model_keeps_the_key_to_its_corners():
    result = run(scene_of(3).result.experiment.with_model("gmm-baseline"))
    note = draw("objective", Scene(result, pixels=(150, 150))).note
    assert note.startswith(f"#1 is {NAMES[0]};") and "restructured. Each region names" in note


def test_a_printed_legend_wraps_within_its_width():
    palette = Palette(Style(), scene_of(2).result.experiment.costs)
    typesetter = Typesetter(lambda text, size: 0.5 * size * len(text), 10, palette)
    label = " predicted as ".join(NAMES[:2])
    bar = ColourBar(**{**vars(draw("predictor", scene_of(2)).colour_bar), "label": label})
    drawn = typesetter.layers(Footer([Key(label, "#000000", dash="solid"), bar], []), 0, 0, width=150)
    texts = [layer for layer in drawn if isinstance(layer, Text) and layer.anchor == (0, 0.5) and layer.text]
    assert " ".join(text.text for text in texts) == f"{label} {label}"
    assert all(text.x >= 0 and text.x + 0.5 * 10 * text.scale * len(text.text) <= 150 for text in texts)


@pytest.mark.parametrize("name", ["asif-fig4", "asif-fig5", "asif-fig6"])
@pytest.mark.parametrize("shows_section", [False, True])
def test_the_bands_value_is_not_written_under_the_probe_or_the_cross_section(name, shows_section):
    viewpoint = Viewpoint(cell=(1, 0), surface="alone", alone=1, points="all", shows_section=shows_section)
    scene = Scene(run(EXAMPLES[name].experiment()), viewpoint, pixels=(600, 450))
    figure = draw("adversary", scene)
    [label] = [text for text in layers(figure, Text) if "\n" in text.text]
    marks = np.linspace(*np.reshape(section_line(scene), (2, 2)), 300) if shows_section else [probe_at(scene).point]
    pixels = (
        np.abs(np.subtract(marks, (label.x, label.y))) / (np.ptp(figure.x.span), np.ptp(figure.y.span)) * (600, 450)
    )
    assert (pixels > (45, 15)).any(axis=1).all()
