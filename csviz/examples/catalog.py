"""The examples that the window opens ready."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from csviz.costs.limit import Limit
from csviz.costs.presets import PRESETS
from csviz.costs.sheet import CostSheet, Place
from csviz.data.dataset import Column, Recipe
from csviz.data.generators import generate
from csviz.data.splits import Split
from csviz.experiment.experiment import Experiment
from csviz.figures.scene import Viewpoint
from csviz.readers.costs.cells import parse_cell


@dataclass(frozen=True)
class Example:
    title: str
    advice: str  # what to try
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
        data = generate(self.recipe)
        data = replace(data, classes=self.classes or data.classes)
        values = PRESETS[self.costs].values(data.class_counts, 0) if isinstance(self.costs, str) else self.costs
        costs = CostSheet.of(np.asarray(values), data.classes, self.extra_actions)
        if self.amounts:
            sums = np.round(np.random.default_rng(0).lognormal(7, 0.7, len(data)), -1)
            data = replace(data, columns=(*data.columns, Column(self.amounts, sums)), origin=None)
        for place, text in self.typed.items():
            costs = costs.with_cell(*place, parse_cell(text, [column.name for column in data.columns]))
        settings = {self.model: self.settings} if self.settings else {}
        return Experiment(data, costs, Split(test_fraction=0.5), self.model, settings, limits=self.limits)


_LINEAR = {"features": "linear"}
_PAIR = Recipe("overlapping", 128, 2)

EXAMPLES = {
    "opening": Example(
        "Four overlapping classes",
        "Drag the selected cost to the right, and watch A give ground to D. "
        "Move the pointer over a plot to see why each decision is made, and click to pin it.",
        Recipe(),
        "mansjur-4",
        Viewpoint(cell=(0, 3)),
    ),
    "disease": Example(
        "A rare disease",
        "One patient in twenty is ill, and a missed case costs twenty false alarms. Lower that cost to 1, and most "
        "cases are missed. The ROC curve shows the same move as a threshold.",
        Recipe("overlapping", 1000, 2, imbalance=19),
        [[0, 20], [1, 0]],
        Viewpoint(cell=(0, 1)),
        "Trade-offs",
        settings=_LINEAR,
        classes=("healthy", "ill"),
    ),
    "grading": Example(
        "Ordinal grading",
        "A mistake costs the number of grades that it is out by. Pin this result, then choose Presets → Zero-one: "
        "compare the mistakes far from the diagonal. The Truth tab shows the best that any rule can do.",
        Recipe("ordinal", 200, 5, overlap=0.7),
        "ordinal",
        Viewpoint(cell=(0, 1)),
    ),
    "refer": Example(
        "Refer to a person",
        "A third choice costs a little, whatever the truth, and takes the doubtful strip between the classes. "
        "Drag its costs, and watch its share of the work under the confusion matrix.",
        Recipe("overlapping", 256, 2),
        [[0, 1], [1, 0], [0.2, 0.2]],
        Viewpoint(cell=(2, 0)),
        extra_actions=("refer",),
    ),
    "limits": Example(
        "Miss at most 5% of the ill",
        "Nobody said what a miss costs, only how many may be missed, and the cost table shows what that implies. "
        "Drag the marked count down, or click on the curve: each miss avoided costs more than the last.",
        Recipe("overlapping", 2000, 2, imbalance=2),
        "zero-one",
        Viewpoint(cell=(0, 1)),
        "Trade-offs",
        settings={"features": "linear"},
        model="logistic",
        classes=("healthy", "ill"),
        limits=(Limit(0.05, predicted="healthy", actual="ill"),),
    ),
    "ranges": Example(
        "A miss costs between 5 and 50",
        "Nobody knows the cost exactly, so csviz acts on the one value whose worst regret is least. Only in the "
        "hatched strip does the decision depend on the truth. Type 10..20 in the selected cost, and the strip narrows.",
        Recipe("overlapping", 600, 2, imbalance=4),
        "zero-one",
        Viewpoint(cell=(0, 1)),
        "Trade-offs",
        settings=_LINEAR,
        model="logistic",
        classes=("healthy", "ill"),
        typed={(0, 1): "5..50"},
    ),
    "formulas": Example(
        "A loss that depends on the loan",
        "A default loses 60% of the amount, less a deposit of 200, and a good customer turned away loses a profit of "
        "up to 150. Press Slice and drag the amount: the larger the loan, the more doubtful cases are refused.",
        Recipe("overlapping", 1000, 2, imbalance=3),
        "zero-one",
        Viewpoint(cell=(0, 1)),
        settings=_LINEAR,
        model="logistic",
        classes=("repaid", "defaulted"),
        typed={(0, 1): "max(0, 0.6 * amount - 200)", (1, 0): "min(0.15 * amount, 150)"},
        amounts="amount",
    ),
    "spirals": Example(
        "Spirals, with a kernel",
        "No quadratic can follow these arms, but RBF features can. Switch the features to see the difference, "
        "then raise a cost to thicken one arm.",
        Recipe("spirals", 200, 3),
        "zero-one",
        settings={"features": "rbf"},
    ),
    "asif-eq1": Example(
        "Asif et al., Eq. 1: an uneven matrix",
        "Predicting D is never cheaper than predicting A here, so D has no region. Lower the cost of predicting D "
        "when it is really C to bring it back. The table shows the game with its potentials added, as in Eq. 9.",
        Recipe(),
        "asif-eq1",
        Viewpoint(cell=(3, 2)),
        "Game",
    ),
    "asif-fig2": Example(
        "Asif et al., Fig. 2: three classes",
        "The triangle holds every mix of labels that the adversary could play, shaded by its worth to the adversary. "
        "Move the probe, and see the peak hop among seven places. Choose Presets → Zero-one for the symmetric case.",
        Recipe("overlapping", 128, 3),
        "asif-fig2",
        tab="Game",
        settings=_LINEAR,
    ),
    "asif-fig3": Example(
        "Asif et al., Fig. 3: two classes",
        "Each line is one answer's payoff, and the adversary climbs to the top of the lower of them. Near the boundary "
        "that is where they cross. Move the probe away, and the potentials tilt the top to an end.",
        _PAIR,
        "zero-one",
        tab="Game",
        settings=_LINEAR,
    ),
    "asif-fig4": Example(
        "Asif et al., Fig. 4: separable",
        "With separable classes the fit is the hard-margin SVM. Across the margin the adversary plays half and half, "
        "while the predictor slides from one class to the other. Paint a point into the margin to narrow it.",
        Recipe("separable", 64, 2),
        "zero-one",
        Viewpoint(rows="train"),
        settings={**_LINEAR, "alpha": 1e-4},
    ),
    "asif-fig5": Example(
        "Asif et al., Fig. 5: not separable",
        "The band of doubt now follows the data's moments rather than a few support points. "
        "Raise the smoothness or the overlap, and it widens.",
        _PAIR,
        "zero-one",
        Viewpoint(rows="train"),
        settings=_LINEAR,
    ),
    "asif-fig6": Example(
        "Asif et al., Fig. 6: uneven costs",
        "These are the rows of Fig. 5, with one mistake three times as dear. The band has moved, and within it the "
        "adversary plays a quarter and three quarters. Drag the cost back to 1 to watch both undo.",
        _PAIR,
        "asif-fig6",
        Viewpoint(rows="train", cell=(1, 0)),
        settings=_LINEAR,
    ),
    "mansjur": Example(
        "Mansjur et al.: cost-trained mixtures",
        "The true rule, the likelihood baseline and the cost-trained mixture decide the same test rows. Raise the "
        "selected cost to 4 and 8, then Resample: the gain from cost training is small beside the luck of the draw.",
        Recipe(),
        "mansjur-2",
        Viewpoint(cell=(0, 3)),
        "Truth",
        model="gmm",
    ),
}
