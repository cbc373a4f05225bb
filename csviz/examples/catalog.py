"""The examples that the window opens ready. `tests/examples` checks what each says, over many samples."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from csviz.constraints.limit import Limit
from csviz.costs.presets import PRESETS
from csviz.costs.sheet import CostSheet, Place
from csviz.data.dataset import Column, Recipe
from csviz.data.generators import LARGE_SAMPLE, generate
from csviz.data.splits import Split
from csviz.experiment.experiment import Experiment
from csviz.figures.scene import Viewpoint
from csviz.readers.costs.cells import parse_cell


@dataclass(frozen=True)
class Example:
    """A ready-made experiment with the text that introduces it, and the tab and view that it opens on."""

    title: str
    point: str  # what to see
    exercise: str  # what to try
    recipe: Recipe
    costs: str | list[list[float]]  # a preset's name, or [action, actual]
    viewpoint: Viewpoint = field(default_factory=Viewpoint)
    tab: str = "Surfaces"
    model: str = "adversarial"
    settings: dict[str, Any] = field(default_factory=dict)
    classes: tuple[str, ...] = ()
    extra_actions: tuple[str, ...] = ()
    limits: tuple[Limit, ...] = ()
    typed: dict[Place, str] = field(default_factory=dict)  # cells that are not plain numbers
    amounts: str | None = None  # the name of a further column, of sums of money that say nothing of the class

    def experiment(self) -> Experiment:
        """Generate the example's rows, and return them with its costs and model."""
        data = generate(self.recipe)
        data = replace(data, name=self.title, classes=self.classes or data.classes)
        values = PRESETS[self.costs].values(data.class_counts, 0) if isinstance(self.costs, str) else self.costs
        costs = CostSheet.of(np.asarray(values), data.classes, self.extra_actions)
        if self.amounts:
            sums = np.round(np.random.default_rng(0).lognormal(7, 0.7, len(data)), -1)
            data = replace(data, columns=(*data.columns, Column(self.amounts, sums)), origin=None)
        for place, text in self.typed.items():
            costs = costs.with_cell(*place, parse_cell(text, [column.name for column in data.columns]))
        settings = {self.model: self.settings} if self.settings else {}
        split = Split(test_fraction=0 if data.fresh_rows else 0.5)
        return Experiment(data, costs, split, self.model, settings, limits=self.limits)


def _recipe_with_fresh_rows(generator: str, rows_per_class: int, classes: int, **shape: Any) -> Recipe:
    """Return a recipe whose rows all train, and whose model is tested on a large fresh sample."""
    return Recipe(generator, rows_per_class, classes, fresh_rows=LARGE_SAMPLE, **shape)


def _boundary_only(action: int, actual: int) -> Viewpoint:
    """Return a view of the boundary and the previous one, with this cost selected."""
    return Viewpoint(cell=(action, actual), layers=("before",))


def _one_map(action: int, actual: int, *layers: str) -> Viewpoint:
    """Return a view of the decision map alone, with this cost selected and these further layers."""
    return Viewpoint(cell=(action, actual), layers=("before", *layers), decisions_only=True)


_LINEAR = {"features": "linear"}
_PAIR = _recipe_with_fresh_rows("moons", 64, 2, overlap=0.8)
_PATIENTS = ("healthy", "ill")
_GRADES_TOO_HIGH = np.subtract.outer(range(5), range(5))

LESSONS = {
    "opening": Example(
        "Four overlapping classes",
        "Every mistake costs 1 so far, so each region goes to its likeliest class.",
        "Drag the selected cost to the right: A gives ground to D, and fewer Ds are called A.",
        Recipe(),
        "zero-one",
        Viewpoint(cell=(0, 3)),
    ),
    "disease": Example(
        "A rare disease",
        "The cost-blind model (dashed) is more accurate, yet costs far more: it misses many of the ill.",
        "Drag the cost of a miss from 20 down to 1: accuracy rises, and so do the misses.",
        _recipe_with_fresh_rows("moons", 300, 2, overlap=0.8, imbalance=19),
        [[0, 20], [1, 0]],
        _one_map(0, 1, "blind"),
        settings=_LINEAR,
        classes=_PATIENTS,
    ),
    "grading": Example(
        "Ordinal grading",
        "Each grade too low costs 3, and each grade too high costs 1, so doubtful rows get the higher grade.",
        "Choose Presets → Zero-one: the boundaries slide back, and more rows are graded too low.",
        _recipe_with_fresh_rows("ordinal", 100, 5, overlap=0.8),
        np.maximum(_GRADES_TOO_HIGH, -3 * _GRADES_TOO_HIGH).tolist(),
        _one_map(1, 2),
        settings=_LINEAR,
        classes=("I", "II", "III", "IV", "V"),
    ),
    "refer": Example(
        "Refer to a person",
        "A referral costs 0.2 whatever the truth, so it takes the doubtful strip in the middle.",
        "Drag the selected cost far to the right: the strip narrows, and fewer rows are referred.",
        _recipe_with_fresh_rows("overlapping", 128, 2),
        [[0, 1], [1, 0], [0.2, 0.2]],
        _one_map(2, 0),
        extra_actions=("refer",),
    ),
    "limits": Example(
        "Miss at most 5% of the ill",
        "Every mistake costs 1, but only 5% of the ill may be missed. That acts like a dearer miss.",
        "Drag the marked count down: the last few misses are the dearest to avoid.",
        _recipe_with_fresh_rows("overlapping", 1000, 2, imbalance=2),
        "zero-one",
        _boundary_only(0, 1),
        "Trade-offs",
        settings=_LINEAR,
        model="logistic",
        classes=_PATIENTS,
        limits=(Limit(0.05, predicted="healthy", actual="ill"),),
    ),
    "ranges": Example(
        "A miss costs between 5 and 50",
        "Only in the hatched strip does the decision depend on what a miss really costs.",
        "Type 10..20 in the selected cost: the strip narrows, and a wrong guess can lose less.",
        _recipe_with_fresh_rows("overlapping", 200, 2, overlap=0.7, imbalance=4),
        "zero-one",
        _one_map(0, 1),
        settings=_LINEAR,
        model="logistic",
        classes=_PATIENTS,
        typed={(0, 1): "5..50"},
    ),
    "formulas": Example(
        "Costs by the loan",
        "A default costs more on a larger loan, so each amount has its own boundary.",
        "Press Slice and drag the amount up: more of the doubtful cases are refused.",
        Recipe("overlapping", 1000, 2, imbalance=3),
        "zero-one",
        _one_map(0, 1, "amounts"),
        settings=_LINEAR,
        model="logistic",
        classes=("repaid", "defaulted"),
        typed={(0, 1): "max(0, 0.6 * amount - 200)", (1, 0): "min(0.15 * amount, 150)"},
        amounts="amount",
    ),
    "spirals": Example(
        "Spirals, with a kernel",
        "RBF features measure how near a row is to others, so the boundary can follow all three arms.",
        "Set Features to Quadratic: no such curve can, and the cost more than doubles.",
        _recipe_with_fresh_rows("spirals", 128, 3),
        "zero-one",
        _one_map(0, 1),
        settings={"features": "rbf"},
    ),
}

FROM_THE_PAPERS = {
    "asif-eq1": Example(
        "Asif et al., Eq. 1: an uneven matrix",
        "No cost in row D is below the one in row A, so D is never predicted and has no region.",
        "Type 0 in the selected cost: D gets ground of its own.",
        _recipe_with_fresh_rows("mixtures", 128, 4),
        "asif-eq1",
        _boundary_only(3, 2),
        "Game",
    ),
    "asif-fig2": Example(
        "Asif et al., Fig. 2: three classes",
        "The Game tab's triangle holds every mix of labels that the adversary has. The dot is best.",
        "Move the pointer over the map: the dot hops among the regions' corners.",
        _recipe_with_fresh_rows("mixtures", 64, 3),
        "asif-fig2",
        _boundary_only(0, 2),
        "Game",
        settings=_LINEAR,
    ),
    "asif-fig3": Example(
        "Asif et al., Fig. 3: two classes",
        "Each line is one answer's payoff. Near the boundary the adversary plays their crossing.",
        "Move the pointer away from the boundary: its best mix jumps to one end.",
        _PAIR,
        "zero-one",
        _boundary_only(0, 1),
        "Game",
        settings=_LINEAR,
    ),
    "asif-fig4": Example(
        "Asif et al., Fig. 4: separable",
        "The pale band is the widest gap between the classes, as a support vector machine finds it.",
        "Paint a point inside the band: the margin narrows.",
        _recipe_with_fresh_rows("separable", 48, 2),
        "zero-one",
        Viewpoint(cell=(0, 1), points="all"),
        settings={**_LINEAR, "alpha": 1e-4},
    ),
    "asif-fig5": Example(
        "Asif et al., Fig. 5: not separable",
        "Where the classes overlap, the adversary plays half and half over a band of points.",
        "Drag Smoothness far to the right: the band widens.",
        _PAIR,
        "zero-one",
        Viewpoint(cell=(1, 0), points="all"),
        settings=_LINEAR,
    ),
    "asif-fig6": Example(
        "Asif et al., Fig. 6: uneven costs",
        "One mistake costs 3, so in the band the adversary plays a quarter and three quarters.",
        "Drag the selected cost back to 1: the band moves, and its value becomes a half.",
        _PAIR,
        "asif-fig6",
        Viewpoint(cell=(1, 0), points="all"),
        settings=_LINEAR,
    ),
    "mansjur": Example(
        "Mansjur et al.: cost-trained mixtures",
        "One Gaussian a class is too few. Training on the cost beats the baseline, which only fits the data.",
        "Set Components to 3: both mixtures come closer to the true rule.",
        _recipe_with_fresh_rows("mixtures", 128, 4),
        "mansjur-4",
        Viewpoint(cell=(0, 3), layers=()),
        "Truth",
        model="gmm",
        settings={"n_components": 1},
    ),
}

EXAMPLES = LESSONS | FROM_THE_PAPERS
