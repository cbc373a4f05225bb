"""Making one frame: the figures for the visible plots, and what the panels show beside them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

from csviz.common.cache import cached
from csviz.common.quality import Quality
from csviz.common.threads import one_blas_thread
from csviz.costs.sheet import Subject
from csviz.evaluation.baselines import bayes_rule, is_same_learner
from csviz.evaluation.blend_suggestion import BlendSuggestion
from csviz.evaluation.changes import DecisionChanges, all_changes
from csviz.evaluation.diagnostics import rule_and_notes
from csviz.evaluation.model_pair import ModelPair, Names, model_pair, pair_names
from csviz.evaluation.note import Note
from csviz.evaluation.savings import Baseline, current_baseline
from csviz.evaluation.shortfall import game_shortfall, mixture_shortfall
from csviz.experiment.experiment import Experiment
from csviz.experiment.interpolation import dragged_subject
from csviz.experiment.result import Part, Result
from csviz.experiment.run import wants_draft
from csviz.figures.figure import Figure
from csviz.figures.maps.plane import Plane, plane_of
from csviz.figures.maps.probe import Probe, probe_at
from csviz.figures.scene import Scene, Viewpoint
from csviz.figures.views.catalog import VIEWS, draw
from csviz.gui.work.background import TASKS, is_small, mixtures_of
from csviz.gui.work.trainer import results_in_turn
from csviz.lessons.lesson import Step
from csviz.models.abilities import HasComponents

_MAX_SECONDS_IN_FRAME = 0.3  # outside a drag, a frame does not wait for a second model that trains more slowly

# These are cached because one result is drawn many times, as the viewpoint changes.
_result_at_step = cached(maxsize=1)(Result.at_step)
_rule_and_notes = cached(maxsize=1)(rule_and_notes)
_game_shortfall = cached(maxsize=1)(game_shortfall)
_mixture_shortfall = cached(maxsize=1)(mixture_shortfall)
_bayes_rule = cached(maxsize=2)(bayes_rule)
_mixtures_of = cached(maxsize=2)(mixtures_of)


@dataclass(frozen=True, eq=False)
class Frame:
    """Everything on screen that comes from one result. The tables follow it, so they change in step with the plots."""

    scene: Scene
    plane: Plane
    probe: Probe
    notes: list[Note]
    today: Baseline | None  # the decisions that the data records as being made now
    changes: DecisionChanges | None  # from the last kept result, or else from today

    @cached_property
    def changes_by_edit(self) -> DecisionChanges | None:
        """The decisions that the last edit changed, unless the result before it was for other rows or actions."""
        scene = self.scene
        before = scene.before.priced_like(scene.result, scene.viewpoint.rows) if scene.before else None
        if before is None or scene.outcome.is_randomised:
            return None
        return DecisionChanges.between(scene.result.experiment, "before the edit", scene.outcome, before)

    shortfall: str = ""  # why a paper's model is no cheaper than its baseline, if it is not
    lesson_step: Step | None = None
    lesson_words: str = ""  # what that step says of this frame

    @property
    def picked_row(self) -> int | None:
        """The index in the data of the row that the probe is pinned on, if it is pinned on one."""
        viewpoint = self.scene.viewpoint
        points = self.plane.points
        row = viewpoint.row
        if not viewpoint.probe_pinned or row is None or not 0 <= row < len(points):
            return None
        is_in_slice = self.plane.through(row).items() <= viewpoint.held.items()
        return row if is_in_slice and tuple(points[row]) == viewpoint.probe else None

    def has_view(self, name: str) -> bool:
        """Return whether the named view applies to the frame's result."""
        return VIEWS[name].applies(self.scene.final or self.scene.result)


@dataclass(frozen=True, eq=False)
class FigureRequest:
    """A view to draw for one plot."""

    view: str
    scene: Scene  # with the plot's own size and pixel density
    key: object = None  # its `figure_key`


def needs_of(views: Iterable[str]) -> frozenset[str]:
    """Return the names of the optional parts of a scene that any of the named views needs."""
    return frozenset(need for view in views for need in VIEWS[view].needs)


def needs_of_layers(viewpoint: Viewpoint) -> frozenset[str]:
    """Return the names of the optional parts of a scene that the maps' layers need."""
    return frozenset(viewpoint.layers) & {"draws"}


def figure_key(view: str, scene: Scene) -> list[object]:
    """Return the parts of `scene` that the view's figure depends on. It is redrawn only when they change."""
    viewpoint = scene.viewpoint
    needs = needs_of([view]) | needs_of_layers(viewpoint)
    follows_probe = "probe" in needs or viewpoint.probe_pinned
    if not follows_probe:
        viewpoint = replace(viewpoint, probe=None)
    if "section" not in needs:
        viewpoint = replace(viewpoint, section=None)
    unneeded: dict[str, Any] = {name: None for name, task in TASKS.items() if not (task.always or name in needs)}
    relevant = replace(
        scene,
        viewpoint=viewpoint,
        bayes=scene.bayes if "bayes" in needs or "bayes" in viewpoint.layers else None,
        blind=scene.blind if "blind" in viewpoint.layers else None,
        **unneeded,
    )
    return [view, *(getattr(relevant, field.name) for field in fields(relevant))]


@one_blas_thread()  # or one large product leaves a second thread spinning on the core that painting needs
def render(
    scene: Scene,
    requests: Mapping[Any, FigureRequest],
    blend_lead: BlendSuggestion | None = None,
    lesson_step: Step | None = None,
    tab: str = "",
) -> tuple[Frame, dict[Any, Figure]]:
    """Return the frame for `scene`, and the figure for each request whose view applies to its result."""
    needs = needs_of(request.view for request in requests.values())
    if lesson_step or scene.quality is not Quality.PREVIEW:
        needs |= _baseline_needs(scene.result)
    final = scene.result
    scene = _with_baselines(scene, needs)
    step = scene.viewpoint.step
    result = _result_at_step(final, step) if step is not None and step < len(final.history) else final
    scene = replace(scene, result=result, final=final)

    figures = {}
    for plot, request in requests.items():
        if VIEWS[request.view].applies(result):
            plot_scene = replace(scene, pixels=request.scene.pixels, density=request.scene.density)
            figures[plot] = draw(request.view, plot_scene)

    plane = plane_of(result, scene.viewpoint)
    today = _today_baseline(result, scene.viewpoint.rows, scene.outcome.is_randomised) if result.data.current else None
    blend_notes = blend_lead.notes(final) if blend_lead else ()
    notes = [*blend_notes, *_rule_and_notes(final)]
    # Randomised decisions have no one action to change from.
    comparisons = [] if scene.outcome.is_randomised else all_changes(result, scene.pins, scene.viewpoint.rows)
    changes = comparisons[-1] if comparisons else None
    words = lesson_step.words(scene, tab) if lesson_step else ""
    frame = Frame(scene, plane, probe_at(scene), notes, today, changes, _shortfall(scene), lesson_step, words)
    return frame, figures


def _baseline_needs(result: Result) -> set[str]:
    """Return the optional parts of a scene that hold a result's baseline, which is EM's for a cost-trained mixture."""
    estimator = result.model.estimator
    return {"mixtures"} if estimator.trains_on_costs and isinstance(estimator, HasComponents) else set()


def _shortfall(scene: Scene) -> str:
    """Return why the scene's model is no cheaper than its baseline, or "". A drag would make it flicker."""
    result = scene.result
    is_final = scene.quality is Quality.FINAL and result.quality is Quality.FINAL and result is scene.final
    if not is_final or scene.outcome.is_randomised:
        return ""
    if scene.mixtures and _baseline_needs(result):
        return _mixture_shortfall(result, scene.mixtures[0], scene.viewpoint.rows)
    if scene.blind and result.model.plays_game:
        return _game_shortfall(result, scene.blind, scene.viewpoint.rows)
    return ""


def _with_baselines(scene: Scene, needs: frozenset[str]) -> Scene:
    """Add the baselines that are quick enough to make with every frame, and drop one that is out of date."""
    result = scene.result
    if is_small(result):
        mixtures = _mixtures_of(result) if "mixtures" in needs else None
        scene = replace(scene, bayes=_bayes_rule(result), mixtures=mixtures)
    if scene.blind and not is_same_learner(scene.blind, result):  # an earlier result's stays until the next is ready
        scene = replace(scene, blind=None)
    return replace(scene, pair=_current_pair(scene) if "pair" in needs else None)


def _current_pair(scene: Scene) -> ModelPair | None:
    """Return the two models for the scene's own result, or None if they must wait for the background work.

    The scene brings the last pair that the background work finished, which shows how long the next will take.
    """
    result = scene.result
    last = scene.pair
    names = pair_names(result.experiment, scene.viewpoint.pair)
    if last is None or last.is_for(result, names):
        return last
    is_dragging = scene.quality is Quality.PREVIEW
    others = [other for other in last.results if other and other is not last.source]
    is_quick = all(other.seconds < _MAX_SECONDS_IN_FRAME or wants_draft(other.experiment) for other in others)
    is_alike = last.names == names and last.source.data.features == result.data.features
    if not (is_dragging or (is_quick and is_alike)):
        return None
    dragged = dragged_subject(last.source.experiment.costs, result.experiment.costs, scene.cell)
    return _quick_pair(result, names, is_dragging, dragged if is_dragging else None)


@cached(maxsize=1)
def _quick_pair(result: Result, names: Names, is_dragging: bool, dragged: Subject | None) -> ModelPair:
    """Return the two models, each with the first result that the window would show if it were the one picked."""

    def first_result(experiment: Experiment) -> Result:
        """Return a preview or a draft if there is one, and otherwise the final result."""
        return next(results_in_turn(experiment, result.stages, is_dragging=is_dragging, dragged=dragged))

    return model_pair(result, names, first_result)


@cached(maxsize=1)
def _today_baseline(result: Result, part: Part, is_randomised: bool) -> Baseline | None:
    """Return the baseline of the decisions that are made now, on the rows that are shown."""
    outcome = result.outcome(part)
    return current_baseline(result, outcome.randomised() if is_randomised else outcome)
