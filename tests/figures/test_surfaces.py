from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from scipy.spatial import KDTree

from csviz.experiment.experiment import Experiment
from csviz.experiment.run import run
from csviz.figures.figure import Line, Points, Text
from csviz.figures.maps import points as map_points
from csviz.figures.maps.outlines import boundary_lines
from csviz.figures.maps.shading import stripe_colour, tint
from csviz.figures.palette import Style, rgb_channels
from csviz.figures.scene import Scene, Viewpoint
from csviz.figures.views.catalog import draw
from tests.figures.examples import boundary, layers, pixels, table_of, trained

SIZE = (310, 230)
RESULTS = [
    ("adversarial", 4, "mixtures", None),
    ("gmm", 4, "mixtures", None),
    ("gmm-baseline", 3, "separable", None),  # its posteriors jump within a pixel
    ("gmm-baseline", 3, "mixtures", 0.45),  # the extra action's band is thinner than a cell
]


def decisions_at(result, places):
    return result.model.respond(places.reshape(-1, 2)).decisions.reshape(places.shape[:-1])


def in_pixels(figure, points):
    corner, extent = (
        np.array([figure.x.span[0], figure.y.span[0]]),
        np.array([np.ptp(figure.x.span), np.ptp(figure.y.span)]),
    )
    return (points - corner) / extent * SIZE


@pytest.mark.parametrize("recipe", RESULTS)
def test_the_boundary_is_where_the_decision_changes_and_nowhere_else(recipe):
    result = trained(*recipe)
    figure = draw("predictor", Scene(result, pixels=SIZE))
    vertices, (_, places) = boundary(figure), pixels(figure)
    on_line = vertices[np.isfinite(vertices[:, 0])]
    pixel = places[1, 1] - places[0, 0]
    turn = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    around = decisions_at(result, on_line[:, None] + 0.5 * pixel * np.column_stack([np.cos(turn), np.sin(turn)]))
    assert (np.ptp(around, axis=1) > 0).mean() > 0.995

    truth = decisions_at(result, places)
    changes = places[:-1, :-1][(truth[:-1, :-1] != truth[1:, :-1]) | (truth[:-1, :-1] != truth[:-1, 1:])]
    assert np.quantile(KDTree(in_pixels(figure, on_line)).query(in_pixels(figure, changes))[0], 0.99) < 3


def test_no_line_is_drawn_twice_and_none_ends_in_the_open():
    figure = draw("predictor", Scene(trained("gmm", 4), pixels=SIZE))
    vertices = in_pixels(figure, boundary(figure))
    segments = [frozenset(map(tuple, pair)) for pair in pairwise(vertices) if np.isfinite(pair).all()]
    assert len(segments) == len(set(segments)) > 100
    ends, uses = np.unique([end for segment in segments for end in segment], axis=0, return_counts=True)
    loose = ends[uses == 1]
    assert ((loose < 1e-6) | (loose > np.subtract(SIZE, 1e-6))).any(axis=1).all()


@pytest.mark.parametrize("recipe", RESULTS[:3])
def test_each_pixel_has_the_hue_of_its_decision_and_pales_with_its_lead(recipe):
    scene = Scene(trained(*recipe), pixels=SIZE)
    rgba, places = pixels(draw("predictor", scene))
    assert rgba.shape == (SIZE[1], SIZE[0], 4)
    inks = 255 - np.array([rgb_channels(scene.palette.colour(action)) for action in range(recipe[1])])
    inks = inks / np.linalg.norm(inks, axis=1, keepdims=True)
    painted = ((255 - rgba[..., :3]) @ inks.T).argmax(axis=-1)
    assert (painted == decisions_at(scene.result, places)).mean() > 0.996

    ranked = np.sort(scene.result.model.respond(places.reshape(-1, 2)).preference)
    ends = np.array(
        [[rgb_channels(tint(scene.palette, action, sure)) for sure in (0, 1)] for action in range(recipe[1])]
    )
    palest, fullest = ends.sum(axis=2)[painted.ravel()].T
    sureness = (rgba[..., :3].sum(axis=-1).ravel() - palest) / (fullest - palest)
    assert np.abs(sureness - (ranked[:, -1] - ranked[:, -2])).mean() < 0.02


@pytest.mark.parametrize("density", [1, 2])
def test_the_adversarys_stripes_are_as_wide_as_its_shares(density):
    result = trained()
    points = result.data.X
    beliefs = result.model.respond(points).belief
    for row in np.argsort(beliefs.max(axis=1))[[0, 20, 45, -1]]:
        x, y = points[row] + 1e-3  # training rows may sit on ties
        viewpoint = Viewpoint(region=(x - 1e-7, x + 1e-7, y - 1e-7, y + 1e-7))
        scene = Scene(result, viewpoint, pixels=(140, 56), density=density)
        rgb = pixels(draw("adversary", scene))[0][..., :3]
        palette = scene.palette
        colours = np.array([rgb_channels(stripe_colour(palette, palette.class_colour(actual))) for actual in range(3)])
        shares = np.linalg.solve(colours.T, rgb.mean(axis=(0, 1)))
        assert shares == pytest.approx(result.model.respond(np.array([[x, y]])).belief[0], abs=0.04)
        blended = np.abs(rgb[:, :, None] - colours).max(axis=-1).min(axis=-1) > 1
        assert blended.mean() <= 2.01 / (14 * density)


def test_the_adversarys_patches_are_sharp_between_the_nodes():
    scene = Scene(trained(), Viewpoint(surface="alone", alone=2), pixels=SIZE)
    figure = draw("adversary", scene)
    rgba, places = pixels(figure)
    low, high = (sum(rgb_channels(colour)) for colour in figure.colour_bar.colours)
    shown = (rgba[..., :3].sum(axis=-1).ravel() - low) / (high - low)
    assert (np.abs(shown - scene.result.model.respond(places.reshape(-1, 2)).belief[:, 2]) < 0.02).mean() > 0.998


def test_the_cost_surface_spans_the_games_expected_costs():
    result = trained()
    figure = draw("predictor", Scene(result, Viewpoint(surface="cost"), pixels=SIZE))
    rgba, places = pixels(figure)
    expected = result.model.equilibrium(places.reshape(-1, 2)).expected_cost
    assert figure.colour_bar.span == pytest.approx((0, expected.max()))
    assert np.corrcoef(expected, rgba[..., :3].sum(axis=-1).ravel())[0, 1] < -0.97


def test_only_regions_far_from_the_training_rows_are_hatched():
    result = trained()
    figure = draw("predictor", Scene(result, Viewpoint(region=(-15, 15, -15, 15), layers=("far",)), pixels=SIZE))
    hatching = layers(figure, Line)[0]
    starts, ends = np.column_stack([hatching.x, hatching.y]).reshape(-1, 3, 2)[:, :2].transpose(1, 0, 2)
    hatched = KDTree(np.linspace(starts, ends, 200).reshape(-1, 2))
    rgba, places = pixels(figure)
    rows = result.data.X[result.train.rows]
    assert hatched.query(rows)[0].min() > 0.4
    assert hatched.query(places[KDTree(rows).query(places)[0] > 3])[0].max() < 1.3  # the lines are 1.2 apart
    assert (rgba[..., 3] == 255).all()  # paleness is left to mean "less sure"
    assert [key.label for key in figure.legend if key.hatched] == ["far from data"]


def test_no_line_cuts_across_a_strip_thinner_than_the_lattice():
    rows, columns = np.indices((40, 40))
    height, half = rows - 0.37 * columns - 10.2, 0.3  # action 1 holds the strip where |height| < half
    decisions = np.digitize(height, [-half, half])
    crossings = np.full((2, 2, 40, 40), np.nan)
    for way, rise in enumerate((-0.37, 1)):
        leaves, arrives = np.sort([(side - height) / rise for side in (-half, half)], axis=0)
        crossings[:, way] = np.where(leaves > 0, leaves, arrives), np.where(arrives < 1, arrives, leaves)
    x, y = boundary_lines(decisions, crossings.reshape(2, 2, -1))
    sides = y - 0.37 * x - 10.2
    assert np.nanmax(np.abs(np.abs(sides) - half)) < 1e-9
    assert np.nanmax(np.abs(np.diff(sides))) < 1e-9
    assert np.nansum(np.abs(np.diff(x))) == pytest.approx(2 * 39)


@pytest.mark.parametrize(("names", "equal"), [(("a (cm)", "b (cm)"), True), (("a_cm", "b_kg"), False), ("ab", False)])
def test_axes_that_share_a_unit_keep_their_aspect(names, equal):
    rng = np.random.default_rng(0)
    data = table_of(np.arange(60) % 2, **{name: rng.uniform(0, 1, 60) for name in names})
    for result, wanted in ((run(Experiment.start(data)), equal), (trained(), True)):
        figure = draw("predictor", Scene(result, pixels=(400, 200)))
        assert (np.ptp(figure.x.span) / np.ptp(figure.y.span) == pytest.approx(2)) == wanted == figure.equal_scales


@pytest.mark.parametrize(("refer", "why"), [(0, "whatever the class"), (1e-4, "never sure enough"), (0.45, "")])
def test_a_map_says_when_every_row_gets_one_answer(refer, why):
    said = " ".join(text.text for text in layers(draw("predictor", Scene(trained(refer=refer))), Text))
    assert said.startswith("Every row gets “refer”") == bool(why) and why in said.replace("\n", " ")


def test_the_ghost_is_the_earlier_boundary_and_memory_changes_nothing():
    now, before = trained("gmm"), trained()
    earlier = boundary(draw("predictor", Scene(before, pixels=SIZE)))
    fresh = draw("predictor", Scene(replace(now, model=replace(now.model)), before=before, pixels=SIZE))  # a copy
    draw("predictor", Scene(before, pixels=SIZE))
    draw("predictor", Scene(now, Viewpoint(region=(0, 1, 0, 1)), before=before, pixels=SIZE))
    again = draw("predictor", Scene(now, before=before, pixels=SIZE))
    (ghost,) = [line for line in layers(again, Line) if line.halo]
    np.testing.assert_array_equal(np.column_stack([ghost.x, ghost.y]), earlier)
    np.testing.assert_array_equal(pixels(again)[0], pixels(fresh)[0])


def test_a_pin_that_needs_other_columns_is_left_out():
    other = run(Experiment.start(table_of([0, 1, 2] * 5, u=range(15), v=np.arange(15) % 4)))
    figure = draw("predictor", Scene(trained(), pins=(other, trained("gmm")), pixels=SIZE))
    assert [key.label for key in figure.legend if key.dash == "dashed"] == ["kept: Gaussian mixture (GMM)"]


def test_rings_are_round_the_selected_cells_rows():
    result = trained()
    figure = draw("adversary", Scene(result, Viewpoint(cell=(2, 0), layers=("rings",))))
    (rings,) = [points for points in layers(figure, Points) if points.hollow]
    X, y = result.data.X[result.test.rows], result.data.y[result.test.rows]
    wanted = X[(result.model.predict(X) == "C") & (y == 0)]
    assert len(wanted) > 0
    np.testing.assert_array_equal(np.column_stack([rings.x, rings.y]), wanted)


def test_many_points_are_thinned_evenly_until_zoomed_in(monkeypatch):
    monkeypatch.setattr(map_points, "MAX_POINTS", 130)
    figure = draw("predictor", Scene(trained(), Viewpoint(points="all")))
    assert "one point in 2" in figure.note
    assert [len(points.x) for points in layers(figure, Points)] == pytest.approx([40] * 3, abs=12)
    assert draw("predictor", Scene(trained(), Viewpoint(points="all", region=(0, 1, 0, 1)))).note == ""


def test_an_ellipse_is_two_deviations_from_its_own_class():
    rng, y = np.random.default_rng(0), np.arange(900) % 2
    data = replace(table_of(y, u=rng.normal(10 * y, 2), v=rng.normal(0, 0.5, 900)), classes=("z", "a"))
    experiment = Experiment.start(data, model="gmm-baseline").with_setting("n_components", 1)
    scene = Scene(result := run(experiment), Viewpoint(layers=("gaussians",)))
    outlines = [line for line in layers(draw("adversary", scene), Line) if scene.palette.ink not in line.colour]
    for actual, line in enumerate(sorted(outlines, key=lambda line: rgb_channels(line.colour)[0])):  # blue, then orange
        own = data.X[result.train.rows][y[result.train.rows] == actual]
        scores = (np.column_stack([line.x, line.y])[:-1] - own.mean(axis=0)) / own.std(axis=0)
        assert np.hypot(*scores.T) == pytest.approx(2, rel=0.03)
    assert len(outlines) == 2


def test_greyscale_names_each_region_inside_it():
    result = trained("gmm", 4)
    names = layers(draw("predictor", Scene(result, style=Style(greyscale=True))), Text)
    assert (
        [text.text for text in names] == list(result.model.predict([[text.x, text.y] for text in names])) == [*"ABCD"]
    )
