"""Making one frame: the figures for the plots on show, and what the panels need beside them."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Any

from csviz.analysis.notes import notes_on
from csviz.common.memo import remembered
from csviz.experiment.result import Result
from csviz.figures.maps.plane import Plane, plane_of
from csviz.figures.maps.probe import Probe, probe_at
from csviz.figures.scene import Scene
from csviz.figures.views.catalog import VIEWS, draw
from csviz.gui.work.background import with_quick_references


@dataclass(frozen=True, eq=False)
class Frame:
    """What is on screen. The tables follow it, so that they change in step with the plots."""

    scene: Scene
    plane: Plane
    probe: Probe
    notes: list[str]
    blind: Result | None

    def has_view(self, name: str) -> bool:
        return VIEWS[name].applies(self.scene.final or self.scene.result)


def needs_of(names: Iterable[str]) -> frozenset[str]:
    return frozenset(need for name in names for need in VIEWS[name].needs)


def render(scene: Scene, orders: dict[Any, tuple[str, Scene, object]], blind: Result | None) -> tuple[Frame, Any]:
    final, step = scene.result, scene.viewpoint.step
    result = final
    if step is not None and step < len(final.history):
        result = remembered("step", lambda: (final, step), lambda: final.at_step(step))
    needs = needs_of(name for name, _, _ in orders.values())
    scene = replace(with_quick_references(scene, needs), result=result, final=final)
    figures = {
        canvas: (draw(name, replace(scene, pixels=own.pixels, density=own.density)), basis)
        for canvas, (name, own, basis) in orders.items()
        if VIEWS[name].applies(result)
    }
    said = remembered("remarks", lambda: final, lambda: notes_on(final))
    return Frame(scene, plane_of(result, scene.viewpoint), probe_at(scene), said, blind), figures


def basis_of(name: str, scene: Scene) -> list[object]:
    """What a figure is drawn from. It is drawn again only when this changes."""
    needs = VIEWS[name].needs
    follows_probe = "probe" in needs or scene.viewpoint.probe_pinned
    scene = replace(
        scene,
        viewpoint=scene.viewpoint if follows_probe else replace(scene.viewpoint, probe=None),
        sweep=scene.sweep if "sweep" in needs else None,
        bayes=scene.bayes if "bayes" in needs or scene.viewpoint.bayes else None,
        mixtures=scene.mixtures if "mixtures" in needs else None,
    )
    return [name, *(getattr(scene, field.name) for field in fields(scene))]
