"""The probability surfaces, the cross-section and two models side by side say what the models do."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import confusion_matrix

from csviz.common.quality import Quality
from csviz.costs.sheet import CostSheet
from csviz.data.generators import true_posteriors
from csviz.evaluation.model_pair import model_pair
from csviz.experiment.run import run
from csviz.figures.figure import Boxes, Line, Text
from csviz.figures.maps.shading import tint
from csviz.figures.palette import rgb_channels
from csviz.figures.print.files import FigureOptions
from csviz.figures.print.panels import complete_scene, draw_panels
from csviz.figures.scene import Scene, Viewpoint
from csviz.figures.views.catalog import VIEW_GROUPS, draw
from tests.figures.examples import boundary, cell_texts, layers, pixels, trained

SIZE = (310, 230)
SIDE_BY_SIDE = VIEW_GROUPS["side-by-side"]


def respond(result, places):
    return result.model.respond(np.reshape(places, (-1, 2)))


def read_off(figure):
    """The value of each pixel, as a person would find it on the colour bar."""
    bar = figure.colour_bar
    values = np.linspace(*bar.span, 101)
    stops = np.linspace(*bar.span, len(bar.colours))
    ramp = np.column_stack([np.interp(values, stops, part) for part in np.transpose([*map(rgb_channels, bar.colours)])])
    rgb = pixels(figure)[0][::3, ::3, :3].reshape(-1, 1, 3)
    return values[np.abs(rgb - ramp).sum(axis=2).argmin(axis=1)]


@pytest.mark.parametrize(("classes", "actual", "n_colours"), [(2, 0, 3), (2, 1, 3), (3, 2, 2)])
def test_a_probability_can_be_read_from_its_colour_its_contours_and_the_pointer(classes, actual, n_colours):
    result = trained("logistic", classes, "overlapping")
    figure = draw("probability", Scene(result, Viewpoint(surface="alone", alone=actual), pixels=SIZE))
    assert len(figure.colour_bar.colours) == n_colours  # two classes diverge
    truth = respond(result, pixels(figure)[1][::3, ::3]).belief[:, actual]
    assert np.abs(read_off(figure) - truth).max() < 0.03

    labels = layers(figure, Text)
    assert [label.text for label in labels] == ["0.25", "0.5", "0.75"]
    at_labels = respond(result, [(label.x, label.y) for label in labels]).belief[:, actual]
    assert at_labels == pytest.approx([0.25, 0.5, 0.75], abs=0.01)
    assert f"{'ABC'[actual]} ({at_labels[0]:.2f})" in figure.values_at(labels[0].x, labels[0].y)


def test_many_classes_are_shaded_smoothly_in_the_hue_of_the_likeliest():
    scene = Scene(trained("logistic"), pixels=SIZE)
    rgba, places = pixels(draw("adversary", scene))
    belief = respond(scene.result, places).belief
    colours = np.array([rgb_channels(scene.palette.class_colour(actual)) for actual in range(3)])
    strength = 0.55 * np.maximum(2 * belief.max(axis=1) - 1, 0)
    wanted = 255 + strength[:, None] * (colours[belief.argmax(axis=1)] - 255)
    assert np.quantile(np.abs(rgba[..., :3].reshape(-1, 3) - wanted), 0.999) < 8


def test_the_section_is_the_predictors_ramp_the_adversarys_plateau_and_the_truth():
    result = trained("adversarial", 2, "overlapping")
    figure = draw("section", Scene(result, Viewpoint(section=(3, 1.5, -3, -1.5)), pixels=(700, 150)))
    truth, plateau, ramp = layers(figure, Line)[-3:]
    assert figure.x.span == (-3, 3) and figure.x.label.startswith("x1")
    points = np.column_stack([ramp.x, ramp.x / 2])
    response = respond(result, points)
    assert ramp.y == pytest.approx(response.preference[:, 1])
    assert truth.y == pytest.approx(true_posteriors(result.data.origin, points)[:, 1])

    # Missing B costs 3, so the predictor is indifferent where the adversary plays B a quarter of the time.
    is_hedging = (ramp.y > 1e-6) & (ramp.y < 1 - 1e-6)
    assert is_hedging.sum() > 20 and np.interp(ramp.x[is_hedging], plateau.x, plateau.y) == pytest.approx(0.25)
    assert [text.text for text in layers(figure, Text)] == ["0.25"]
    (bands,) = layers(figure, Boxes)
    assert bands.regions[0][1] == pytest.approx(np.interp(0.5, ramp.y, ramp.x), abs=0.02)


def test_a_printed_map_marks_the_line_only_beside_its_section():
    scene = Scene(trained(), Viewpoint(shows_section=True))
    for views in (["predictor"], ["predictor", "section"]):
        keys = [key.label for key in draw_panels(scene, views, FigureOptions(dpi=30))[0].legend]
        assert ("cross-section" in keys) == ("section" in views)


def test_two_models_are_shaded_just_where_they_disagree_and_have_their_own_counts():
    first, second = trained(), trained("gmm")
    scene = complete_scene(Scene(first, Viewpoint(layers=()), pixels=SIZE), SIDE_BY_SIDE)
    X = first.data.X[first.test.rows]
    share = np.mean(first.model.predict(X) != second.model.predict(X))
    for side, own, other in (("left", first, second), ("right", second, first)):
        figure = draw(side, scene)
        rgba, places = pixels(figure)
        decisions = respond(own, places).decisions
        plain = np.array([rgb_channels(tint(scene.palette, action)) for action in range(3)])[decisions]
        is_shaded = (rgba[..., :3].reshape(-1, 3) < plain).all(axis=1)
        disagree = decisions != respond(other, places).decisions
        assert disagree.mean() > 0.05 and (is_shaded == disagree).mean() > 0.99
        assert f"disagree on {share:.0%} of 72 test rows" in figure.note

        table = draw(f"{side}-confusion", scene)
        counts = confusion_matrix(own.test.actual, respond(own, X).decisions)
        assert (table.x.label, table.y.label) == ("actual class", "predicted class")
        assert cell_texts(table) == {("ABC"[p], "ABC"[a]): str(counts[a, p]) for a, p in np.ndindex(3, 3)}


def test_two_models_under_gains_are_titled_with_their_profit():
    experiment = trained().experiment
    costs = CostSheet.of(-10 * np.eye(3), experiment.costs.classes)
    result = run(replace(experiment, costs=replace(costs, gains=True)))
    scene = complete_scene(Scene(result, pixels=SIZE), SIDE_BY_SIDE)
    for side, own in zip(("left", "right"), scene.pair.results, strict=True):
        n_right = np.count_nonzero(own.test.decisions == own.test.actual)
        _, profit = draw(side, scene).title.split("test profit ")
        assert float(profit.replace("−", "-")) == pytest.approx(10 * n_right / len(own.test), abs=0.01)


def test_a_page_never_takes_the_windows_draft_of_the_other_model():
    result = trained()
    drafts = model_pair(result, None, lambda experiment: replace(trained("gmm"), quality=Quality.DRAFT))
    scene = Scene(result, pair=drafts, pixels=SIZE)
    assert "draft" in draw("right", scene).title
    assert "draft" not in draw("right", complete_scene(scene, ["right"])).title


def test_a_model_that_cannot_take_the_costs_says_why_in_its_place():
    scene = Scene(trained(refer=0.45), Viewpoint(pair=("adversarial", "reweighted")), pixels=SIZE)
    scene = complete_scene(scene, SIDE_BY_SIDE)
    assert len(boundary(draw("left", scene))) > 10
    (message,) = layers(draw("right", scene), Text)
    assert "action" in message.text


def test_named_actions_have_their_own_surfaces():
    experiment = trained("adversarial", 2, "overlapping").experiment
    costs = CostSheet.of([[1, 0], [0, 3]], experiment.costs.classes, actions=("decline", "approve"))
    result = run(replace(experiment, costs=costs))
    figure = draw("probability", Scene(result, Viewpoint(surface="alone", alone=0), pixels=SIZE))
    truth = respond(result, pixels(figure)[1][::3, ::3]).preference[:, 0]
    assert "decline" in figure.title and np.quantile(np.abs(read_off(figure) - truth), 0.99) < 0.05
    keys = [key.label for key in draw("section", Scene(result)).legend]
    assert keys[:2] == ["predictor plays decline", "adversary plays B"]


def test_a_kept_boundary_is_never_under_the_one_from_before():
    now, kept = trained(), trained("gmm")
    for before, n_lines in ((kept, 2), (trained("logistic"), 3)):
        scene = Scene(now, before=before, pins=(kept,), pixels=SIZE)
        colours = [line.colour for line in layers(draw("predictor", scene), Line)]
        assert len(colours) == n_lines and colours[-2] == scene.palette.pin(0)
