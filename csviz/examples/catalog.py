"""The examples that the window opens ready. `tests/examples` checks what each step says, over several samples."""

from dataclasses import replace
from typing import Any

import numpy as np

from csviz.constraints.limit import Limit
from csviz.data.dataset import Recipe
from csviz.data.generators import LARGE_SAMPLE
from csviz.examples import narrators
from csviz.examples.example import Example, StepPlan
from csviz.examples.narrators import D_CALLED_A, FALSE_ALARM, MISS
from csviz.figures.scene import Viewpoint
from csviz.lessons.lesson import Narrator


def _recipe_with_fresh_rows(generator: str, rows_per_class: int, classes: int, **shape: Any) -> Recipe:
    """Return a recipe whose rows all train, and whose model is tested on a large fresh sample."""
    return Recipe(generator, rows_per_class, classes, fresh_rows=LARGE_SAMPLE, **shape)


def _one_map(cell: tuple[int, int], *layers: str, **fields: Any) -> Viewpoint:
    """Return a view of the decision map alone, with this cost selected and these layers."""
    return Viewpoint(cell=cell, layers=layers, decisions_only=True, **fields)


def _game_step(narrator: Narrator, exercise: str, probe: tuple[float, float], **changes: Any) -> StepPlan:
    """Return a step that shows the game at one point of the map."""
    return StepPlan(narrator, exercise, Viewpoint(cell=FALSE_ALARM, layers=(), probe=probe), "Game", **changes)


_LINEAR = {"features": "linear"}
_PATIENTS = ("healthy", "ill")
_GRADES_TOO_HIGH = np.subtract.outer(range(5), range(5))
_DRAG_COST = "Drag the slider under the costs"
_MOVE_POINTER = "Move the pointer over the map"

LESSONS = {
    "opening": Example(
        "Four overlapping classes",
        Recipe(),
        "zero-one",
        (
            StepPlan(
                narrators.one_mistake,
                f"{_DRAG_COST}, and watch the boundary between A and D.",
                Viewpoint(cell=D_CALLED_A),
                describes_picture=False,
            ),
            StepPlan(
                narrators.trade_of_mistakes,
                "Or say what you need: drag a count of the confusion matrix down, to set a limit.",
                Viewpoint(cell=D_CALLED_A, layers=("blind",)),
                typed={D_CALLED_A: "5"},
            ),
            StepPlan(
                narrators.adversary_map,
                f"{_MOVE_POINTER}. Then try the Examples menu, or press Open… for your own data.",
                Viewpoint(cell=D_CALLED_A, layers=("unsure",), probe=(-1.6, 1.2)),
                typed={D_CALLED_A: "5"},
            ),
        ),
    ),
    "disease": Example(
        "A rare disease",
        _recipe_with_fresh_rows("moons", 300, 2, overlap=0.8, imbalance=19),
        [[0, 20], [1, 0]],
        (
            StepPlan(
                narrators.accuracy_and_misses,
                "Is this a good test? Press Next to count a miss as 20 false alarms.",
                _one_map(MISS),
                describes_picture=False,
                costs="zero-one",
            ),
            StepPlan(
                narrators.against_cost_blind,
                f"{_DRAG_COST}, and watch the accuracy and the misses rise and fall together.",
                _one_map(MISS, "blind"),
            ),
        ),
        settings=_LINEAR,
        classes=_PATIENTS,
    ),
    "grading": Example(
        "Ordinal grading",
        _recipe_with_fresh_rows("ordinal", 100, 5, overlap=0.8),
        np.maximum(_GRADES_TOO_HIGH, -3 * _GRADES_TOO_HIGH).tolist(),
        (
            StepPlan(
                narrators.grades,
                "Press Next to make each grade too low three times as dear as one too high.",
                _one_map((1, 2)),
                describes_picture=False,
                costs="ordinal",
            ),
            StepPlan(
                narrators.grades,
                f"{_DRAG_COST}, to move the boundary between II and III.",
                _one_map((1, 2), "blind"),
                describes_picture=False,
            ),
        ),
        settings=_LINEAR,
        classes=("I", "II", "III", "IV", "V"),
    ),
    "refer": Example(
        "Refer to a person",
        _recipe_with_fresh_rows("overlapping", 128, 2),
        [[0, 1], [1, 0], [0.2, 0.2]],
        (
            StepPlan(
                narrators.referrals,
                "Look at where the referred rows lie. Then press Next for a cheaper referral.",
                _one_map((2, 0)),
                describes_picture=False,
            ),
            StepPlan(
                narrators.referrals,
                f"{_DRAG_COST}, and watch the width of the referred strip.",
                _one_map((2, 0), "before"),
                describes_picture=False,
                typed={(2, 0): "0.08", (2, 1): "0.08"},
            ),
        ),
        actions=("A", "B", "refer"),
    ),
    "limits": Example(
        "Miss at most 5% of the ill",
        _recipe_with_fresh_rows("overlapping", 1000, 2, imbalance=2),
        "zero-one",
        (
            StepPlan(
                narrators.misses_and_alarms,
                "Nobody can say what a miss costs, but at most 5% may be missed. Press Next to set that limit.",
                _one_map(MISS),
                describes_picture=False,
                limits=(),
            ),
            StepPlan(
                narrators.price_of_limit,
                "Drag the marked count of the confusion matrix up or down, to change the limit.",
                _one_map(MISS, "blind"),
                describes_picture=False,
            ),
            StepPlan(
                narrators.cost_of_limit,
                "Click the top chart, to choose another limit.",
                Viewpoint(cell=MISS, layers=()),
                "Trade-offs",
            ),
        ),
        model="logistic",
        settings=_LINEAR,
        classes=_PATIENTS,
        limits=(Limit(0.05, predicted="healthy", actual="ill"),),
    ),
    "ranges": Example(
        "A miss costs between 5 and 50",
        _recipe_with_fresh_rows("overlapping", 200, 2, overlap=0.7, imbalance=4),
        "zero-one",
        (
            StepPlan(narrators.open_decisions, "Press Next to know the cost more closely.", _one_map(MISS)),
            StepPlan(
                narrators.open_decisions,
                "Type another range in the selected cost, such as 2..100.",
                _one_map(MISS),
                typed={MISS: "10..20"},
            ),
        ),
        model="logistic",
        settings=_LINEAR,
        classes=_PATIENTS,
        typed={MISS: "5..50"},
    ),
    "formulas": Example(
        "Costs by the loan",
        Recipe("overlapping", 1000, 2, imbalance=3),
        [[0, 1], [150, 0]],
        (
            StepPlan(
                narrators.one_loan,
                "Press Next for a loan ten times as large.",
                _one_map(MISS, held={"amount": 400.0}),
            ),
            StepPlan(
                narrators.one_loan,
                "Press Slice, and drag the amount.",
                _one_map(MISS, held={"amount": 4000.0}),
            ),
            StepPlan(narrators.every_loan, f"{_DRAG_COST}, to change what a default loses.", _one_map(MISS, "amounts")),
        ),
        model="logistic",
        settings=_LINEAR,
        classes=("repaid", "defaulted"),
        actions=("approve", "decline"),
        typed={MISS: "0.6 * amount"},
        amounts="amount",
    ),
    "spirals": Example(
        "Spirals, with a kernel",
        _recipe_with_fresh_rows("spirals", 128, 3),
        "zero-one",
        (
            StepPlan(
                narrators.features_and_boundary,
                "Press Next to give the model a kernel.",
                _one_map(MISS),
                describes_picture=False,
                settings={"features": "quadratic"},
            ),
            StepPlan(
                narrators.features_and_boundary,
                f"{_DRAG_COST}, and watch one arm thicken.",
                _one_map(MISS),
                describes_picture=False,
            ),
        ),
        settings={"features": "rbf"},
    ),
}

# Figs. 4 to 6 show the adversary first, and both players' probability of playing the second class.
_BOTH_PLAYERS = Viewpoint(cell=FALSE_ALARM, layers=(), points="all", surface="alone", alone=1, adversary_first=True)
_CROSS_SECTION = StepPlan(
    narrators.ramp_and_plateau,
    f"{_DRAG_COST}, and watch the height of the plateau.",
    replace(_BOTH_PLAYERS, shows_section=True),
)


def _paper_game(title: str, generator: str, costs: str, steps: tuple[StepPlan, ...]) -> Example:
    """Return one of Figs. 4 to 6. `csviz reproduce` draws its figures from these too."""
    return Example(
        title,
        _recipe_with_fresh_rows(generator, 40, 2),
        costs,
        steps,
        settings={**_LINEAR, "alpha": 1e-4, "tol": 1e-6},
        classes=("class 1", "class 2"),
        frames_training_rows=True,
    )


_MIXTURES_VIEW = Viewpoint(cell=D_CALLED_A, layers=())

FROM_THE_PAPERS = {
    "asif-eq1": Example(
        "Asif et al., Eq. 1: an uneven matrix",
        _recipe_with_fresh_rows("mixtures", 128, 4),
        "asif-eq1",
        (
            StepPlan(
                narrators.dominated_action,
                "Compare rows A and D of the costs. Then press Next to lower the selected cost.",
                _one_map((3, 2)),
                describes_picture=False,
            ),
            StepPlan(
                narrators.dominated_action,
                f"{_DRAG_COST}, to find the cost at which D loses its region.",
                _one_map((3, 2)),
                describes_picture=False,
                typed={(3, 2): "0"},
            ),
            _game_step(narrators.game_at_probe, f"{_MOVE_POINTER}, and watch the potentials change.", (-1.3, -2.5)),
        ),
    ),
    "asif-fig2": Example(
        "Asif et al., Fig. 2: three classes",
        _recipe_with_fresh_rows("mixtures", 64, 3),
        "asif-fig2",
        (
            _game_step(narrators.triangle, "Press Next to move the cross to a boundary.", (-1.6, 2.2)),
            _game_step(narrators.triangle, "Press Next to move it to where all three regions meet.", (1.3, 1.3)),
            _game_step(narrators.triangle, f"{_MOVE_POINTER}: the dot hops, and never glides.", (0.0, -0.9)),
        ),
        settings=_LINEAR,
    ),
    "asif-fig3": Example(
        "Asif et al., Fig. 3: two classes",
        _recipe_with_fresh_rows("moons", 64, 2, overlap=0.8),
        "zero-one",
        (
            _game_step(narrators.two_lines, "Press Next to move the cross away from the boundary.", (0.1, -0.1)),
            _game_step(narrators.two_lines, "Press Next to make one mistake dearer.", (1.7, -2.2)),
            _game_step(
                narrators.two_lines, f"{_MOVE_POINTER}, and watch the lines slide.", (0.4, -0.7), costs="asif-fig6"
            ),
        ),
        settings=_LINEAR,
    ),
    "asif-fig4": _paper_game(
        "Asif et al., Fig. 4: separable",
        "separable",
        "zero-one",
        (
            StepPlan(narrators.margin, "Press Next to raise the smoothness.", _BOTH_PLAYERS),
            StepPlan(
                narrators.margin,
                f"{_DRAG_COST}, and watch the band's value.",
                _BOTH_PLAYERS,
                settings={"alpha": 0.3},
            ),
        ),
    ),
    "asif-fig5": _paper_game(
        "Asif et al., Fig. 5: not separable",
        "overlapping",
        "zero-one",
        (StepPlan(narrators.band, "Press Next to cut across the band.", _BOTH_PLAYERS), _CROSS_SECTION),
    ),
    "asif-fig6": _paper_game(
        "Asif et al., Fig. 6: uneven costs",
        "overlapping",
        "asif-fig6",
        (StepPlan(narrators.band, f"{_DRAG_COST}, and watch the band's value.", _BOTH_PLAYERS), _CROSS_SECTION),
    ),
    "mansjur": Example(
        "Mansjur et al.: cost-trained mixtures",
        _recipe_with_fresh_rows("mixtures", 128, 4),
        "mansjur-4",
        (
            StepPlan(
                narrators.mixture_training,
                "Press Next for a loss that tends to the real cost, as the paper intends.",
                _MIXTURES_VIEW,
                "Truth",
                settings={"training": "paper"},
            ),
            StepPlan(narrators.mixture_training, "Press Next to add a teacher.", _MIXTURES_VIEW, "Truth"),
            StepPlan(
                narrators.mixture_training,
                f"{_DRAG_COST}, and compare the three costs.",
                _MIXTURES_VIEW,
                "Truth",
                settings={"teacher": True},
            ),
        ),
        model="gmm",
        settings={"teacher": False},
    ),
}

EXAMPLES = LESSONS | FROM_THE_PAPERS
