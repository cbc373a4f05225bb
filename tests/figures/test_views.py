from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linprog
from sklearn.metrics import confusion_matrix, roc_auc_score, roc_curve

from csviz.common.errors import InputError
from csviz.costs.sheet import Cell, CostSheet
from csviz.experiment.experiment import Experiment
from csviz.experiment.run import run
from csviz.figures.figure import Boxes, Line, Points, Text
from csviz.figures.maps.probe import probe_at
from csviz.figures.palette import Palette, Style, rgb_channels
from csviz.figures.print.files import FigureOptions, render
from csviz.figures.print.panels import complete_scene
from csviz.figures.scene import Scene, Viewpoint
from csviz.figures.views.catalog import VIEWS, draw
from csviz.figures.views.objective import objective_lines, objective_triangle
from tests.figures.examples import cell_texts, layers, table_of, trained


def held_out(result):
    return result.data.X[result.test.rows], np.array(result.data.classes)[result.data.y[result.test.rows]]


def marked(figure):
    (point,) = [points for points in layers(figure, Points) if points.size >= 10]
    return point.x[0], point.y[0]


def number(text):
    return float(text.replace("−", "-").replace("≈", "").strip("<>%"))


def test_tables_have_predictions_down_and_actual_classes_across():
    result = trained()
    costs, confusion = draw("costs", Scene(result)), draw("confusion", Scene(result))
    for figure in (costs, confusion):
        assert (figure.x.label, figure.y.label) == ("actual class", "predicted class")
        assert figure.y.span[0] > figure.y.span[1]
    assert (cell_texts(costs)["A", "C"], cell_texts(costs)["C", "A"]) == ("3", "1")
    X, y = held_out(result)
    counts = confusion_matrix(y, result.model.predict(X))
    assert (counts != counts.T).any()
    wanted = {(p, a): str(counts[i, j]) for i, a in enumerate("ABC") for j, p in enumerate("ABC")}
    assert cell_texts(confusion) == wanted
    assert confusion.title == "This model's confusion" and "72 test rows" in confusion.note


@pytest.mark.parametrize("model", ["adversarial", "gmm-baseline"])
def test_the_roc_curve_is_scikit_learns_and_the_operating_point_is_on_it(model):
    result = trained(model, 2, "overlapping")
    X, y = held_out(result)
    said = result.model.respond(X)
    scores = said.belief[:, 1] if said.potentials is None else said.potentials[:, 1] - said.potentials[:, 0]
    false, true, _ = roc_curve(y == "B", scores, drop_intermediate=False)
    figure = draw("roc", Scene(result))
    _, equal, curve = layers(figure, Line)
    assert (curve.x, curve.y) == (pytest.approx(false), pytest.approx(true))
    assert f"{roc_auc_score(y, scores):.3f}" in figure.title
    assert np.hypot(false - marked(figure)[0], true - marked(figure)[1]).min() < 1e-12
    along = (equal.x * (y == "A").sum() + 3 * (1 - equal.y) * (y == "B").sum()) / len(y)
    assert along == pytest.approx(result.test.mean_cost)
    assert ("choose B once its chance tops 25%" in figure.note) == result.model.is_calibrated


def test_a_sweeps_points_are_fresh_runs_at_their_own_x():
    result = trained("gmm-baseline")
    scene = complete_scene(Scene(result), ["sweep"])
    counts, totals = (layers(draw(name, scene), Line)[-1] for name in ("sweep", "sweep-cost"))
    assert marked(draw("sweep", scene)) == (3, result.test.confusion[0, 2])
    for at in (0, 4, -1):
        again = run(result.experiment.with_costs(result.experiment.costs.with_cell(0, 2, Cell(counts.x[at])))).test
        assert (counts.y[at], totals.y[at]) == (again.confusion[0, 2], pytest.approx(again.total_cost))
    assert layers(draw("sweep", replace(scene, viewpoint=Viewpoint(cell=(1, 0)))), Line) == []


def test_an_extra_actions_sweep_shows_its_workload():
    result = trained("gmm-baseline", refer=0.45)
    figure = draw("sweep", complete_scene(Scene(result, Viewpoint(cell=(3, 1))), ["sweep"]))
    assert marked(figure) == pytest.approx((0.45, 100 * np.mean(result.model.predict(held_out(result)[0]) == "refer")))


def test_the_payoff_table_is_cost_plus_potential_and_its_marks_are_an_equilibrium():
    base = trained().experiment
    costs = base.costs.factors * 10 + [7, -20, 0]  # a column's constant belongs to the costs shown
    figure = draw("payoff", Scene(run(base.with_costs(CostSheet.of(costs, base.costs.classes)))))
    texts = {cell: 0 if text == "–" else number(text) for cell, text in cell_texts(figure).items()}
    payoff = np.array([[texts[action, actual] for actual in "ABC"] for action in "ABC"])
    assert payoff == pytest.approx(costs + [texts["potential", actual] for actual in "ABC"], abs=0.11)
    p, q = np.array([[texts[name, "predictor"], texts["adversary", name]] for name in "ABC"]).T / 100
    assert np.count_nonzero(p) > 1
    assert (p @ payoff).max() - (payoff @ q).min() < 0.5
    outlined = {(region[2], region[0]) for region in layers(figure, Boxes)[1].regions}
    assert outlined == set(map(tuple, np.argwhere(np.outer(p, q))))


def test_a_mixtures_table_adds_up_to_its_risks():
    result = trained("gmm-baseline")
    texts = cell_texts(draw("payoff", Scene(result, Viewpoint(probe=(0.2, 0.1)))))
    risks = result.model.risk([[0.2, 0.1]])[0]
    assert [number(texts[action, "risk"]) for action in "ABC"] == pytest.approx(risks, abs=0.006)
    assert [sum(number(texts[a, j]) for j in "ABC") for a in "ABC"] == pytest.approx(risks, abs=0.016)


def test_the_bars_are_the_two_strategies():
    scene = Scene(trained())
    game = scene.result.model.equilibrium([probe_at(scene).point])
    _, predictor, _, adversary = layers(draw("strategies", scene), Boxes)
    assert [bar[3] for bar in predictor.regions] == pytest.approx(game.predictor[0])
    assert [bar[3] for bar in adversary.regions] == pytest.approx(game.adversary[0])


def untaught():
    return trained("gmm").experiment.with_setting("teacher", False)


@pytest.mark.parametrize("model", ["adversarial", "gmm", "untaught", "gmm-baseline"])
def test_only_true_posteriors_are_called_likely(model):
    result = run(untaught()) if model == "untaught" else trained(model)
    for point in result.data.X[:30]:
        probe = probe_at(Scene(result, Viewpoint(probe=tuple(point))))
        assert probe.decision == "ABC".index(result.model.predict([point])[0])
        assert ("likel" in probe.sentence) == (model in ("gmm", "gmm-baseline"))
        assert ("score" in probe.sentence) == (model == "untaught")
        assert "probab" not in probe.sentence


def test_the_objectives_mark_the_adversarys_optimum():
    sheet = CostSheet.of([[0, 1], [3, 0]], ["a", "b"])
    assert marked(objective_lines(sheet.factors, np.zeros(2), Palette(Style(), sheet))) == pytest.approx((0.75, 0.75))
    for seed in range(5):
        rng = np.random.default_rng(seed)
        costs, potentials = rng.uniform(0.5, 2, (3, 3)) * (1 - np.eye(3)), rng.normal(0, 0.3, 3)
        limits = np.column_stack([-costs - potentials, np.ones(3)])
        best = linprog([0, 0, 0, -1], limits, np.zeros(3), [[1, 1, 1, 0]], [1], [(0, 1)] * 3 + [(None, None)]).x
        figure = objective_triangle(costs, potentials, Palette(Style(), CostSheet.of(costs, "abc")))
        assert marked(figure) == pytest.approx((best[1] + best[2] / 2, best[2] * 0.75**0.5), abs=1e-6)
        labels = [text for text in layers(figure, Text) if text.text.startswith("choose")]
        assert labels
        for text in labels:
            top = text.y / 0.75**0.5
            assert text.text[-1] == "abc"[(costs @ [1 - text.x - top / 2, text.x - top / 2, top]).argmin()]


def test_a_mixtures_real_cost_is_in_the_users_units_and_the_step_is_marked():
    base = untaught()
    result = run(base.with_costs(CostSheet.of(base.costs.factors * 40 + [5, -3, 0], base.costs.classes)))
    scene = complete_scene(Scene(result, Viewpoint(step=1)), ["training"])
    now, real, _ = layers(draw("training", scene), Line)
    assert now.x[0] == 1
    assert real.y[1] == pytest.approx(scene.result.train.mean_cost)
    assert real.y.min() == pytest.approx(result.train.mean_cost)


def test_a_taught_mixtures_curve_is_not_called_its_real_cost():
    figure = draw("training", Scene(trained("gmm")))
    assert [key.label for key in figure.legend] == ["disagreement with the teacher", "expected by the teacher"]


def test_the_gaps_ticks_read_as_its_share_of_the_objective():
    estimator, figure = trained().model.estimator, draw("gap", Scene(trained()))
    assert 10 ** layers(figure, Line)[-1].y[-1] == pytest.approx(estimator.gap_ / estimator.objective_)
    assert [float(text) for _, text in figure.y.ticks] == pytest.approx([10**at for at, _ in figure.y.ticks])


def test_the_three_baselines_each_show_their_own_cost():
    scene = complete_scene(Scene(trained("gmm", 4)), ["true", "baseline", "trained"])
    for name, result in (("true", scene.bayes), ("baseline", trained("gmm-baseline", 4)), ("trained", scene.result)):
        assert float(draw(name, scene).title.split()[-1]) == pytest.approx(result.test.mean_cost, abs=6e-4)
        assert cell_texts(draw(f"{name}-confusion", scene))["D", "A"] == str(result.test.confusion[3, 0])


@pytest.mark.parametrize(("name", "words"), [("roc", "no meaning"), ("nothing", "no view 'nothing'")])
def test_a_view_that_cannot_be_drawn_is_refused_with_those_that_can(name, words):
    with pytest.raises(InputError, match=f"{words}.*'predictor'"):
        complete_scene(Scene(trained()), [name])


@pytest.mark.parametrize("dark", [False, True])
def test_colours_differ_and_ink_can_be_read_on_the_tables(dark):
    sheet = CostSheet.of(np.ones((120, 100)), [f"c{n}" for n in range(100)], [f"e{n}" for n in range(20)])
    palette = Palette(Style(dark), sheet, {"c7": "#123456"})
    assert len({palette.colour(action) for action in range(120)}) == 120
    assert palette.colour(7) == "#123456"
    assert not {palette.shape(action) for action in range(100)} & {palette.shape(action) for action in range(100, 120)}
    light = [
        (np.array(rgb_channels(c)) / 255) ** 2.2 @ [0.2126, 0.7152, 0.0722] + 0.05
        for c in (palette.ink, palette.shade(1))
    ]
    assert max(light) / min(light) > 4.5


def hard_cases():
    rng, y = np.random.default_rng(0), np.arange(24) % 2
    u, v = rng.normal(y), rng.normal(size=24)
    plain = table_of(y, u=u, v=v)
    many = np.arange(90) % 30
    return {
        "rows of one class": (table_of(y * 0, u=u, v=v), CostSheet.zero_one(plain.classes)),
        "one row a class": (table_of([0, 1, 2], u=[0, 1, 2], v=[1, 0, 1]), None),
        "identical rows": (table_of(y, u=y * 0, v=y * 0 + 5), None),
        "huge and tiny": (table_of(y, u=u + 1e12, v=v * 1e-12), None),
        "one category": (table_of(y, kind=(y, ("a", "b"))), None),
        "an empty column": (table_of(y, u=u, v=v * np.nan), None),
        "many classes": (table_of(many, u=many % 6 + rng.random(90), v=many // 6), None),
        "equal costs": (plain, CostSheet.of(np.full((2, 2), 4), plain.classes)),
        "equal costs of three": (
            table_of(np.arange(24) % 3, u=u, v=v),
            CostSheet.of(np.zeros((3, 3)), ["c00", "c01", "c02"]),
        ),
        "wide costs": (plain, CostSheet.of([[0, 1e9], [1e-9, 0]], plain.classes)),
        "benefits": (plain, CostSheet.of([[-5, 1], [2, -1], [0, 0]], plain.classes, ["wait"])),
        "costs by row": (
            table_of(y, u=u, v=v, w=1 + rng.random(24)),
            CostSheet.zero_one(plain.classes).with_cell(0, 1, Cell(2, "w")),
        ),
    }


@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("model", ["adversarial", "gmm"])
@pytest.mark.parametrize("case", hard_cases())
def test_hard_numbers_give_finite_pictures(case, model):
    result = run(Experiment.start(*hard_cases()[case], model=model))
    names = [name for name, kind in VIEWS.items() if kind.applies(result)]
    scene = Scene(result, Viewpoint(cell=(0, 0), points="all"), before=result, pixels=(60, 40))
    scene = scene if case == "many classes" else complete_scene(scene, names)
    figures = [draw(name, scene) for name in names]
    for viewpoint in (
        Viewpoint(surface="cost"),
        Viewpoint(surface="alone"),
        Viewpoint(region=(-1e99, 1e99, 0, 1e-99), probe=(1e99, 0)),
    ):
        figures += [
            draw(name, replace(scene, viewpoint=viewpoint))
            for name in ("predictor", "adversary", "strategies", "payoff")
        ]
    for figure in figures:
        assert all(np.isfinite(axis.span).all() and axis.span[0] != axis.span[1] for axis in (figure.x, figure.y))
        assert all(np.isfinite([points.x, points.y]).all() for points in layers(figure, Points))
        assert all(np.isfinite(boxes.regions).all() for boxes in layers(figure, Boxes))
        assert not any(np.isinf([line.x, line.y]).any() for line in layers(figure, Line))
        words = " ".join([figure.title, figure.note, *(text.text for text in layers(figure, Text))])
        assert "nan" not in words.lower()
    if model == "adversarial":
        assert render(figures[:2], FigureOptions(dpi=30)).startswith(b"\x89PNG")
