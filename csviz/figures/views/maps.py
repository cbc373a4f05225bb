"""The two main pictures: what the model decides across the plane, and what it believes there."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.cache import cached
from csviz.common.text import shortened
from csviz.figures.elements import belief_name, risk_name, with_unit
from csviz.figures.figure import ColourBar, Figure, Key
from csviz.figures.maps import overlays, shading
from csviz.figures.maps.hatching import depends_on_ranges, far_from_data
from csviz.figures.maps.plane import Plane, plane_of, region_of
from csviz.figures.maps.points import data_points, is_at_a_row, rings, shows_individual_rows
from csviz.figures.maps.shading import Steps
from csviz.figures.maps.surface import Surface, image_pixels, surface_of
from csviz.figures.palette import mix_colours
from csviz.figures.scene import Scene
from csviz.runtime.decisions import regrets


@dataclass(frozen=True, eq=False)
class _Map:
    """One scene's plane and surface, from which either picture is made."""

    scene: Scene
    plane: Plane
    surface: Surface

    @property
    def scale(self) -> float:
        """The image's pixels to one of the screen's, enlarged as the style asks."""
        return self.scene.style.scale * self.scene.density * self.surface.lattice.width / max(self.scene.pixels[0], 1)

    @cached_property
    def steps(self) -> Steps | None:
        """Where the belief changes in steps, as the adversary's does at fixed costs."""
        model = self.scene.result.model
        if self.surface.response.potentials is None or not set(model.costs.columns) <= set(self.plane.held):
            return None
        return shading.adversary_steps(self.surface, regrets(model.implied_costs_at(self.plane.held)))

    def decisions(self, title: str, note: str = "") -> Figure:
        palette, pales = self.scene.palette, "unsure" in self.scene.viewpoint.layers
        painted = shading.paint_decisions(self.surface, palette, self.scale, pales)
        shades = tuple(shading.tint(palette, 0, sureness) for sureness in (1, 0.66, 0.33, 0))
        unsure = Key("less sure", shades[-2], bands=shades)
        figure = self.framed(title, painted, [unsure] if pales else [], note=note)
        hatched, hatch_keys = depends_on_ranges(self.scene, self.plane, self.surface)
        names = overlays.region_names(self.scene, self.plane, self.surface) if palette.style.greyscale else []
        said = overlays.single_answer(self.scene, self.surface.lattice.region)
        return replace(figure, layers=[*figure.layers, *hatched, *names, *said], legend=[*figure.legend, *hatch_keys])

    def values(self, title: str, values: Floats, bar: ColourBar, steps: Steps | None = None) -> Figure:
        low, high = bar.span
        painted = shading.paint_values((values - low) / (high - low), bar.colours, self.surface.lattice, steps)
        return self.framed(title, painted, bar=bar)

    def alone(self, title: str, label: str, values: Floats, steps: Steps | None = None) -> Figure:
        palette = self.scene.palette
        full = palette.ink if palette.style.greyscale else palette.colour(self.scene.viewpoint.alone)
        colours = palette.paper, mix_colours(palette.paper, full, 0.5 if palette.style.greyscale else 0.7)
        return self.values(title, values, ColourBar(label, colours, (0.0, 1.0)), steps)

    def framed(
        self,
        title: str,
        painted: shading.Pixels,
        keys: Sequence[Key] = (),
        bar: ColourBar | None = None,
        note: str = "",
    ) -> Figure:
        """The painted surface with all that goes over it."""
        over, lattice = self._overlay, self.surface.lattice
        layers, notes = [shading.as_image(painted, lattice), *over.layers], f"{note} {over.note}".strip()
        return replace(over, title=title, layers=layers, legend=[*over.legend, *keys], colour_bar=bar, note=notes)

    @cached_property
    def _overlay(self) -> Figure:
        scene, plane, region = self.scene, self.plane, self.surface.lattice.region
        palette, projection = scene.palette, plane.projection
        lines, line_keys = overlays.boundaries(scene, plane, region)
        points, thinned = data_points(scene, projection, region)
        ringed, ring_keys = rings(scene, projection, region)
        far, far_keys = far_from_data(scene, projection, region)
        notes = [plane.caption, thinned]
        if scene.on_paper and shows_individual_rows(scene):
            notes.append("The points are individual rows of the data.")
        elif scene.on_paper and is_at_a_row(scene):
            notes.append("The probe is on an individual row of the data.")
        return Figure(
            "",
            *plane.plot_axes(region),
            [*far, *points, *lines, *ringed, *overlays.probe_marker(scene)],
            [*overlays.class_keys(palette), *line_keys, *ring_keys, *far_keys],
            note=" ".join(filter(None, notes)),
            equal_scales=projection.shares_unit,
        )


@cached(maxsize=1)
def _map(scene_fields: Mapping[str, Any]) -> _Map:
    """Both pictures of a frame get the same one, so what they share is worked out, and painted, once."""
    scene = Scene(**scene_fields)
    plane = plane_of(scene.result, scene.viewpoint)
    region, pixels = region_of(plane, scene.viewpoint, scene.pixels), image_pixels(scene, scene.quality)
    return _Map(scene, plane, surface_of(plane, scene.result.model, region, pixels, scene.quality))


def predictor(scene: Scene) -> Figure:
    chart, viewpoint, model = _map(vars(scene)), scene.viewpoint, scene.result.model
    response, is_game = chart.surface.response, model.plays_game
    if viewpoint.surface == "alone" and 0 <= viewpoint.alone < len(model.costs.actions):
        name = shortened(model.costs.actions[viewpoint.alone], 20)
        title = f"Predictor: how often it plays {name}" if is_game else f"Leaning towards {name}"
        return chart.alone(
            title, "share of its strategy" if is_game else "score", response.preference[:, viewpoint.alone]
        )
    if viewpoint.surface == "cost" and response.risk is not None:
        return _expected_cost(chart)
    title = "Predictor: what it would choose" if is_game else "Decisions"
    if not is_game and response.risk is not None and model.estimator.answers_to_costs:
        title = f"Decisions: the least {risk_name(scene.result)}"
    return chart.decisions(title, "This model has no expected cost to show." if viewpoint.surface == "cost" else "")


def adversary(scene: Scene) -> Figure:
    chart, viewpoint, model = _map(vars(scene)), scene.viewpoint, scene.result.model
    belief, is_game, palette = chart.surface.response.belief, model.plays_game, scene.palette
    if belief is None:
        return chart.decisions("Decisions again: no posteriors", "This model gives no probabilities for the classes.")
    kind = belief_name(scene.result)
    if viewpoint.surface == "alone" and 0 <= viewpoint.alone < len(model.costs.classes):
        name = shortened(model.costs.classes[viewpoint.alone], 20)
        title = f"Adversary: how often it plays {name}" if is_game else f"{kind.capitalize()} of {name}"
        label = "share of its strategy" if is_game else kind
        figure = chart.alone(title, label, belief[:, viewpoint.alone], chart.steps)
    else:
        title = "Posteriors: how likely each class is" if model.is_calibrated else "Class scores: not calibrated"
        painted = shading.paint_stripes(chart.surface, palette, chart.scale, chart.steps)
        bands = tuple(shading.stripe_colour(palette, actual) for actual in range(min(2, belief.shape[1]))) * 2
        stripes = Key("stripe width: share of each class", bands[0], bands=bands)
        title = "Adversary: worst-case labels" if is_game else title
        figure = chart.framed(title, painted, [stripes])
    if not (ellipses := overlays.ellipses(scene, chart.plane)):
        return figure
    layers = [figure.layers[0], *ellipses, *figure.layers[1:]]
    key = Key("Gaussians, at 2σ", palette.muted, "circle", hollow=True)
    return replace(figure, layers=layers, legend=[*figure.legend, key])


def _expected_cost(chart: _Map) -> Figure:
    """Draw each decision's expected cost; or for a model without probabilities its risk score, which has no unit."""
    result = chart.scene.result
    response = chart.surface.response
    palette = chart.scene.palette
    if response.expected is not None:
        risk = response.expected
        title = "The decision's expected cost"
        label = with_unit("expected cost", result)
        steps = None
    else:
        assert response.risk is not None
        risk = response.risk
        title = "Risk score against the adversary" if result.model.plays_game else "The decision's risk score"
        label = "risk score"
        steps = chart.steps
    paid = risk[np.arange(len(risk)), response.decisions]
    low = min(float(paid.min()), 0.0)
    high = float(paid.max())
    title += ", with surcharges" * (result.model.surcharges is not None)
    colours = palette.paper, palette.shade(0.6), mix_colours(palette.shade(1), palette.accent, 0.35)
    bar = ColourBar(label, colours, (low, high if high > low else low + (abs(low) or 1.0)))
    return chart.values(title, paid, bar, steps)
