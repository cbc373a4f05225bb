"""What the charts say, and whether numbers that stand side by side can be compared."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from csviz.costs.sheet import CostSheet
from csviz.examples.catalog import EXAMPLES
from csviz.experiment.run import run
from csviz.figures.figure import Boxes, Line, Text
from csviz.figures.maps.probe import probe_at
from csviz.figures.palette import rgb_channels
from csviz.figures.print.panels import complete_scene
from csviz.figures.scene import Scene, Viewpoint
from csviz.figures.views.catalog import draw
from csviz.readers.costs.cells import parse_cell
from tests.figures.examples import layers, trained


@cache
def example(name, *views):
    return complete_scene(Scene(run(EXAMPLES[name].experiment()), Viewpoint(cell=(0, 1))), views)


@cache
def loans_with_a_long_formula():
    experiment = EXAMPLES["formulas"].experiment()
    formula = parse_cell("max(0, 0.6 * amount - 200)", ["amount"])
    costs = CostSheet.zero_one(experiment.data.classes).with_cell(0, 1, formula)
    return complete_scene(Scene(run(experiment.with_costs(costs)), Viewpoint(cell=(0, 1))), ["sweep"])


def texts(figure):
    return [text.text for text in layers(figure, Text)]


def decimals(words):
    return [len(found) for found in re.findall(r"\d\.(\d+)", words)]


def test_confusions_side_by_side_share_their_shades_and_decimals():
    scene = example("spirals", "true")
    figures = draw("true-confusion", scene), draw("confusion", scene)
    burdens = np.append(scene.bayes.test.burden, scene.outcome.burden)
    light = np.array([sum(rgb_channels(fill)) for figure in figures for fill in layers(figure, Boxes)[0].fills])
    assert (np.diff(light[burdens.argsort()]) <= 0).all() and len(set(light)) > 5
    assert [figure.title for figure in figures] == ["True (Bayes)", "This model's confusion"]
    assert all(scene.result.rows_phrase() in figure.note for figure in figures)
    scene = example("grading", "true")
    said = draw("true", scene).title, draw("true-confusion", scene).note, draw("confusion", scene).note
    assert decimals(" ".join(said)) == [3, 3, 3]


def test_the_frontier_is_titled_as_a_total():
    assert draw("frontier", example("limits", "frontier")).title.startswith("Total cost, ")


def test_a_long_formula_is_not_spelt_and_the_roc_says_why_now_is_off_it():
    scene = loans_with_a_long_formula()
    assert draw("sweep", scene).x.label == "defaulted predicted as repaid: multiple of formula"
    assert "Costs differ by row" in draw("roc", scene).note
    assert "differ" not in draw("roc", example("ranges")).note


def test_a_sweep_lets_a_free_mistake_run_off_the_top_and_has_no_negative_totals():
    scene = example("asif-fig4", "sweep")
    counts, totals = draw("sweep", scene), draw("sweep-cost", scene)
    first, *rest = layers(counts, Line)[-1].y
    assert max(rest) < counts.y.span[1] < first / 4
    assert texts(counts) == [f" ↑ {first:,.0f} at cost 0"]
    assert -0.05 * totals.y.span[1] < totals.y.span[0] < 0


def test_the_bars_numbers_stand_over_their_tracks_with_the_same_decimals():
    figure = draw("strategies", Scene(trained("gmm-baseline")))
    numbers = [text for text in layers(figure, Text) if text.text[-1] in "%0123456789"]
    assert [text.y for text in numbers] == [1] * 6
    assert len(places := decimals(" ".join(text.text for text in numbers))) == 3 and len(set(places)) == 1


def test_a_long_name_is_whole_beside_a_short_one():
    figure = draw("strategies", replace(loans_with_a_long_formula(), pixels=(290, 100)))
    assert [name for _, name in figure.x.ticks] == ["repaid", "defaulted"] * 2


@pytest.mark.parametrize(("name", "proviso"), [("ranges", "takes the range as"), ("limits", "what the limits add")])
def test_the_products_multiply_out_and_the_sentence_is_plain(name, proviso):
    scene = example(name)
    outcome = scene.result.train
    row = outcome.rows[outcome.decisions != outcome.belief.argmax(axis=1)][0]  # so the sentence compares two costs
    scene = replace(scene, viewpoint=replace(scene.viewpoint, probe=tuple(scene.result.data.X[row])))
    probe, products = probe_at(scene), [text[:-1].split(" × ") for text in texts(draw("payoff", scene)) if "×" in text]
    printed = [float(cost) * float(share) / 100 for cost, share in products]
    assert printed == pytest.approx((probe.costs * probe.belief).ravel(), abs=probe.risk.max() / 100)
    least, other = decimals(probe.sentence)[:2]
    assert least == other and proviso in probe.sentence


def test_the_games_table_suits_its_room():
    def drawn(pixels):
        return {text.text: text for text in layers(draw("payoff", Scene(trained(), pixels=pixels)), Text)}

    narrow, roomy = drawn((120, 300)), drawn((600, 800))
    assert narrow["predictor"].y < narrow["C"].y and roomy["predictor"].y == roomy["C"].y
    assert min(text.scale for words, text in roomy.items() if " + " in words or " − " in words) >= 1


def test_the_charts_define_their_terms():
    assert draw("training", Scene(trained("gmm"))).note.startswith("The teacher is")
    assert draw("drummond-holte", example("ranges")).note.startswith("The stake is")
    gap = draw("gap", Scene(trained()))
    assert "share of the objective" in gap.title
    assert float(gap.note.split()[-1][:-1]) == pytest.approx(trained().model.estimator.gap_, rel=0.05)


def test_the_explanations_have_minus_signs():
    scene = example("formulas", "groups")
    names = " ".join(name for _, name in draw("groups", scene).y.ticks)
    assert "−" in names and not re.search(r"-\d", names + draw("groups", scene).note)
