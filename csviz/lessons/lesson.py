"""A `Lesson` is a few `Step`s. Each holds a whole state of the window, and the words that go with it.

Words never outlast their truth. A person's own words are shown only while the step's state is. An example's words are
computed from the screen by a narrator, so they follow a drag, and go once the narrator has nothing true to say.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from csviz.common.errors import InputError
from csviz.common.quality import Quality
from csviz.experiment.experiment import Experiment
from csviz.figures.scene import Scene, Viewpoint

MAX_STEPS = 50
MAX_TEXT_LENGTH = 400  # characters; more would squeeze the plots
MAX_TITLE_LENGTH = 80

Narrator = Callable[[Scene], str]  # returns "" if its point does not apply to the scene


@dataclass(frozen=True)
class Step:
    """One state of the window, with what to see in it and what to try.

    Attributes
    ----------
    tab
        The title of the tab that the step opens.
    pins
        The experiments that are kept to compare with.
    text
        What to see, in a person's own words. It is unused if there is a `narrator`.
    exercise
        What to try. It claims nothing about the present state, so it stays while it is being tried.
    describes_picture
        Whether the words speak of the plots, and so go when other plots are shown.
    """

    experiment: Experiment
    viewpoint: Viewpoint = field(default_factory=Viewpoint)
    tab: str = "Surfaces"
    pins: tuple[Experiment, ...] = ()
    text: str = ""
    exercise: str = ""
    narrator: Narrator | None = None
    describes_picture: bool = True

    def __post_init__(self) -> None:
        """Raise `InputError` if the words are too long to show."""
        if max(len(self.text), len(self.exercise)) > MAX_TEXT_LENGTH:
            raise InputError(f"A step's text may have at most {MAX_TEXT_LENGTH} characters. Split it into two steps.")

    def words(self, scene: Scene, tab: str) -> str:
        """Return what to see in the scene as this tab shows it, or "" if the step has nothing true to say of it."""
        experiment = scene.result.experiment
        is_trained = scene.result.quality is not Quality.DRAFT and scene.viewpoint.step == self.viewpoint.step
        if not is_trained or scene.viewpoint.randomised != self.viewpoint.randomised:
            return ""
        if self.describes_picture and not self._shows_picture(scene.viewpoint, tab):
            return ""
        if self.narrator:
            can_narrate = self.is_about(experiment) and scene.outcome.class_rows.all()
            return self.narrator(scene) if can_narrate else ""
        has_same_rows = (scene.viewpoint.rows, scene.viewpoint.held) == (self.viewpoint.rows, self.viewpoint.held)
        return self.text if has_same_rows and self.is_set_up(experiment) else ""

    def is_set_up(self, experiment: Experiment) -> bool:
        """Return whether an experiment is this step's own. A cost that was typed back to its old value is no change."""
        if experiment.data is not self.experiment.data:  # which spares a pass over the rows
            return False
        return replace(experiment, tuning_costs=None) == replace(self.experiment, tuning_costs=None)

    def is_about(self, experiment: Experiment) -> bool:
        """Return whether an experiment differs from this step's only in its numbers, its settings and its rows."""
        return _subject(experiment) == _subject(self.experiment)

    def _shows_picture(self, viewpoint: Viewpoint, tab: str) -> bool:
        """Return whether the step's plots and layers are on show, wherever they have been panned to."""
        has_layers = set(self.viewpoint.layers) <= set(viewpoint.layers)
        return tab == self.tab and has_layers and _choice_of_plots(viewpoint) == _choice_of_plots(self.viewpoint)


@dataclass(frozen=True)
class Lesson:
    """A title and one or more steps."""

    title: str
    steps: tuple[Step, ...]

    def __post_init__(self) -> None:
        """Raise `InputError` unless the title and the number of steps are within their limits."""
        if not 1 <= len(self.steps) <= MAX_STEPS:
            raise InputError(f"A lesson has from 1 to {MAX_STEPS} steps.")
        if len(self.title) > MAX_TITLE_LENGTH:
            raise InputError(f"A lesson's title may have at most {MAX_TITLE_LENGTH} characters.")

    @property
    def is_own(self) -> bool:
        """Whether a person wrote it. Only such a lesson is saved, since an example's narrators are code."""
        return not any(step.narrator for step in self.steps)

    @property
    def experiments(self) -> list[Experiment]:
        """The experiments of all the steps, with those that they keep."""
        return [experiment for step in self.steps for experiment in (step.experiment, *step.pins)]

    def with_step_inserted(self, index: int, step: Step) -> "Lesson":
        """Return the lesson with a new step at `index`."""
        return replace(self, steps=(*self.steps[:index], step, *self.steps[index:]))

    def with_step_replaced(self, index: int, step: Step) -> "Lesson":
        """Return the lesson with another step in place of the one at `index`."""
        return replace(self, steps=(*self.steps[:index], step, *self.steps[index + 1 :]))

    def without_step(self, index: int) -> "Lesson | None":
        """Return the lesson without the step at `index`, or None if that was its only one."""
        steps = (*self.steps[:index], *self.steps[index + 1 :])
        return replace(self, steps=steps) if steps else None


def _subject(experiment: Experiment) -> tuple[object, ...]:
    """Return all that a narrator may take for granted: the names, the model, and the kind of each cost and limit."""
    costs = experiment.costs
    names = (costs.classes, costs.actions, experiment.data.features, experiment.model)
    kinds_of_cost = (costs.gains, costs.columns, costs.ranged_places, costs.assumption_names)
    return names, kinds_of_cost, set(experiment.limits_by_place), experiment.class_shares


def _choice_of_plots(viewpoint: Viewpoint) -> tuple[object, ...]:
    """Return the fields of a viewpoint that say which plots are shown."""
    alone = viewpoint.alone if viewpoint.surface == "alone" else None
    return viewpoint.surface, alone, viewpoint.decisions_only, viewpoint.shows_section, viewpoint.shows_pair
