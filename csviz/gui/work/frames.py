"""Making one frame: the figures for the plots on show, and what the panels need beside them."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Any

from csviz.common.cache import cached
from csviz.common.quality import Quality
from csviz.common.threads import one_blas_thread
from csviz.evaluation.baselines import bayes_rule, is_same_learner
from csviz.evaluation.blend_suggestion import BlendLead
from csviz.evaluation.note import Note
from csviz.evaluation.notes import rule_and_notes
from csviz.evaluation.savings import Baseline, today_baseline
from csviz.experiment.result import Part, Result
from csviz.figures.maps.plane import Plane, plane_of
from csviz.figures.maps.probe import Probe, probe_at
from csviz.figures.scene import Scene
from csviz.figures.views.catalog import VIEWS, draw
from csviz.gui.work.background import TASKS, is_small, mixtures_of

# A result is drawn many times, as the view changes.
_at_step, _notes_on = cached(maxsize=1)(Result.at_step), cached(maxsize=1)(rule_and_notes)
_bayes_rule, _mixtures_of = cached()(bayes_rule), cached()(mixtures_of)


@dataclass(frozen=True, eq=False)
class Frame:
    """What is on screen. The tables follow it, so that they change in step with the plots."""

    scene: Scene
    plane: Plane
    probe: Probe
    notes: list[Note]
    today: Baseline | None
    quality: Quality

    @property
    def is_brief(self) -> bool:
        return self.quality is Quality.PARTIAL

    @property
    def picked_row(self) -> int | None:
        """The position in the data of the row that the probe is pinned on."""
        viewpoint, points = self.scene.viewpoint, self.plane.points
        if not viewpoint.probe_pinned or viewpoint.row is None or not 0 <= viewpoint.row < len(points):
            return None
        is_sliced_there = self.plane.through(viewpoint.row).items() <= viewpoint.held.items()
        return viewpoint.row if is_sliced_there and tuple(points[viewpoint.row]) == viewpoint.probe else None

    def has_view(self, name: str) -> bool:
        return VIEWS[name].applies(self.scene.final or self.scene.result)


@cached(maxsize=1)
def _today(result: Result, part: Part, randomised: bool) -> Baseline | None:
    outcome = result.outcome(part)
    return today_baseline(result, outcome.randomised() if randomised else outcome)


def needs_of(names: Iterable[str]) -> frozenset[str]:
    return frozenset(need for name in names for need in VIEWS[name].needs)


@one_blas_thread()  # or one large product leaves a second thread spinning on the core that painting needs
def render(
    scene: Scene,
    orders: dict[Any, tuple[str, Scene, object]],
    lead: BlendLead | None = None,
    words_of: Frame | None = None,
) -> tuple[Frame, Any]:
    """With `words_of` the frame is brief."""
    final, step = scene.result, scene.viewpoint.step
    result = _at_step(final, step) if step is not None and step < len(final.history) else final
    if is_small(final):
        needs = needs_of(name for name, _, _ in orders.values())
        bayes = _bayes_rule(final) if words_of is None or "bayes" in (*needs, *scene.viewpoint.layers) else None
        scene = replace(scene, bayes=bayes, mixtures=_mixtures_of(final) if "mixtures" in needs else None)
    if scene.blind and not is_same_learner(scene.blind, final):  # it stays from an earlier result until the next is in
        scene = replace(scene, blind=None)
    scene = replace(scene, result=result, final=final)
    figures = {
        plot: (draw(name, replace(scene, pixels=own.pixels, density=own.density)), basis)
        for plot, (name, own, basis) in orders.items()
        if VIEWS[name].applies(result)
    }
    plane = plane_of(result, scene.viewpoint)
    if words_of:
        return replace(words_of, scene=scene, plane=plane, quality=Quality.PARTIAL), figures
    today = _today(result, scene.viewpoint.rows, scene.outcome.is_randomised) if result.data.current else None
    notes = [*(lead.notes(final) if lead else ()), *_notes_on(final)]
    return Frame(scene, plane, probe_at(scene), notes, today, scene.quality), figures


def basis_of(name: str, scene: Scene) -> list[object]:
    """What a figure is drawn from. It is drawn again only when this changes."""
    needs = VIEWS[name].needs
    follows_probe = "probe" in needs or scene.viewpoint.probe_pinned
    unneeded: dict[str, Any] = {name: None for name, task in TASKS.items() if not (task.always or name in needs)}
    scene = replace(
        scene,
        viewpoint=scene.viewpoint if follows_probe else replace(scene.viewpoint, probe=None),
        bayes=scene.bayes if "bayes" in needs or "bayes" in scene.viewpoint.layers else None,
        blind=scene.blind if "blind" in scene.viewpoint.layers else None,
        **unneeded,
    )
    return [name, *(getattr(scene, field.name) for field in fields(scene))]
