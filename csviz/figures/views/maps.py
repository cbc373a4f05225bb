"""The two maps are the main views. One shows the model's decisions, and the other its belief about the class."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.cache import cached
from csviz.common.text import shortened
from csviz.figures.elements import belief_name, join_sentences, risk_name, with_unit
from csviz.figures.figure import ColourBar, Figure, Key
from csviz.figures.maps import overlays, scales, shading
from csviz.figures.maps.hatching import depends_on_ranges, far_from_data
from csviz.figures.maps.plane import Plane, plane_of, visible_region
from csviz.figures.maps.points import data_points, is_at_a_row, rings, shows_individual_rows
from csviz.figures.maps.shading import Patches, Pixels
from csviz.figures.maps.surface import Surface, image_pixels, surface_of
from csviz.figures.scene import Scene
from csviz.runtime.decisions import regrets


@dataclass(frozen=True, eq=False)
class _MapPainter:
    """Paints the maps of one scene, which share its plane, its surface and all that is drawn over the surface."""

    scene: Scene
    plane: Plane
    surface: Surface

    @property
    def pixel_scale(self) -> float:
        """The number of image pixels per screen pixel, enlarged as the style asks."""
        return self.scene.style.scale * self.scene.density * self.surface.lattice.width / max(self.scene.pixels[0], 1)

    @cached_property
    def patches(self) -> Patches | None:
        """The patches over which the belief is constant, as the adversary's is at fixed costs, and otherwise None."""
        model = self.scene.result.model
        has_fixed_costs = set(model.costs.columns) <= set(self.plane.held)
        if self.surface.response.potentials is None or not has_fixed_costs:
            return None
        return shading.adversary_patches(self.surface, regrets(model.implied_costs_at(self.plane.held)))

    def draw_decisions(self, title: str, note: str = "") -> Figure:
        """Draw the region of each action in its colour."""
        palette = self.scene.palette
        show_confidence = "unsure" in self.scene.viewpoint.layers
        pixels = shading.paint_decisions(self.surface, palette, self.pixel_scale, show_confidence)
        keys = []
        if show_confidence:
            tints = tuple(shading.tint(palette, 0, confidence) for confidence in (1, 0.66, 0.33, 0))
            keys.append(Key("less sure", tints[-2], bands=tints))
        figure = self._assemble(title, pixels, keys, note=note)

        hatching, hatching_keys = depends_on_ranges(self.scene, self.plane, self.surface)
        names = overlays.region_names(self.scene, self.plane, self.surface) if palette.style.greyscale else []
        notice = overlays.single_action_notice(self.scene, self.surface.lattice.region)
        layers = [*figure.layers, *hatching, *names, *notice]
        return replace(figure, layers=layers, legend=[*figure.legend, *hatching_keys])

    def draw_stripes(self, title: str) -> Figure:
        """Draw the belief as stripes, each as wide as its class's share."""
        belief = self.surface.response.belief
        assert belief is not None
        palette = self.scene.palette
        pixels = shading.paint_stripes(self.surface, palette, self.pixel_scale, self.patches)
        bands = tuple(shading.stripe_colour(palette, actual) for actual in range(min(2, belief.shape[1]))) * 2
        return self._assemble(title, pixels, [Key("stripe width: share of each class", bands[0], bands=bands)])

    def draw_values(self, title: str, values: Floats, colour_bar: ColourBar, patches: Patches | None = None) -> Figure:
        """Draw values of shape (n_nodes,) on the scale of a colour bar."""
        low, high = colour_bar.span
        scaled = (values - low) / (high - low)
        pixels = shading.paint_values(scaled, colour_bar.colours, self.surface.lattice, patches)
        return self._assemble(title, pixels, colour_bar=colour_bar)

    def draw_single_action(self, title: str, label: str, shares: Floats, patches: Patches | None = None) -> Figure:
        """Draw the shares of the action `Viewpoint.alone`, shape (n_nodes,), in shades of its colour."""
        scale = scales.sequential_scale(label, self.scene.palette, self.scene.viewpoint.alone)
        return self.draw_values(title, shares, scale, patches)

    def _assemble(
        self,
        title: str,
        pixels: Pixels,
        keys: Sequence[Key] = (),
        *,
        colour_bar: ColourBar | None = None,
        note: str = "",
    ) -> Figure:
        """Return the figure that has these pixels under the shared overlay."""
        overlay = self._overlay
        return replace(
            overlay,
            title=title,
            layers=[shading.as_image(pixels, self.surface.lattice.region), *overlay.layers],
            legend=[*overlay.legend, *keys],
            colour_bar=colour_bar,
            note=join_sentences([note, overlay.note]),
        )

    @cached_property
    def _overlay(self) -> Figure:
        """An untitled figure with the axes, points, boundaries and notes that every map of the scene has."""
        scene = self.scene
        projection = self.plane.projection
        region = self.surface.lattice.region
        boundaries, boundary_keys = overlays.boundaries(scene, self.plane, region)
        points, thinning_note = data_points(scene, projection, region)
        ring_layers, ring_keys = rings(scene, projection, region)
        hatching, hatching_keys = far_from_data(scene, projection, region)
        notes = [self.plane.caption, thinning_note]
        if scene.on_paper and shows_individual_rows(scene):
            notes.append("The points are individual rows of the data.")
        elif scene.on_paper and is_at_a_row(scene):
            notes.append("The probe is on an individual row of the data.")
        x_axis, y_axis = self.plane.plot_axes(region)
        return Figure(
            "",
            x_axis,
            y_axis,
            layers=[*hatching, *points, *boundaries, *ring_layers, *overlays.probe_marker(scene)],
            legend=[*overlays.class_keys(scene.palette), *boundary_keys, *ring_keys, *hatching_keys],
            note=join_sentences(notes),
            equal_scales=projection.shares_unit,
        )


@cached(maxsize=1)
def _painter(scene_fields: Mapping[str, Any]) -> _MapPainter:
    """Return the painter for the scene with these fields.

    Scenes compare by identity, so the cache is keyed on their fields. Both maps of a frame then get the same painter,
    and what they share is computed, and painted by the window, only once.
    """
    scene = Scene(**scene_fields)
    plane = plane_of(scene.result, scene.viewpoint)
    region = visible_region(plane, scene.viewpoint, scene.pixels)
    pixels = image_pixels(scene, scene.quality)
    return _MapPainter(scene, plane, surface_of(plane, scene.result.model, region, pixels, scene.quality))


def predictor(scene: Scene) -> Figure:
    """Draw the decisions, or if the viewpoint asks for it the preference for one action, or the expected cost."""
    painter = _painter(vars(scene))
    viewpoint = scene.viewpoint
    model = scene.result.model
    response = painter.surface.response
    if viewpoint.surface == "alone" and 0 <= viewpoint.alone < len(model.costs.actions):
        name = shortened(model.costs.actions[viewpoint.alone], 20)
        title = f"Predictor: how often it plays {name}" if model.plays_game else f"Leaning towards {name}"
        label = "share of its strategy" if model.plays_game else "score"
        return painter.draw_single_action(title, label, response.preference[:, viewpoint.alone])
    if viewpoint.surface == "cost" and response.risk is not None:
        return _expected_cost(painter)

    if model.plays_game:
        title = "Predictor: what it would choose"
    elif response.risk is not None and model.estimator.is_cost_sensitive:
        title = f"Decisions: the least {risk_name(scene.result)}"
    else:
        title = "Decisions"
    note = "This model has no expected cost to show." if viewpoint.surface == "cost" else ""
    return painter.draw_decisions(title, note)


def adversary(scene: Scene) -> Figure:
    """Draw the model's belief about the class: the adversary's strategy, the posteriors or the class scores."""
    painter = _painter(vars(scene))
    viewpoint = scene.viewpoint
    model = scene.result.model
    belief = painter.surface.response.belief
    if belief is None:
        note = "This model gives no probabilities for the classes."
        return painter.draw_decisions("Decisions again: no posteriors", note)

    if viewpoint.surface == "alone" and 0 <= viewpoint.alone < len(model.costs.classes):
        name = shortened(model.costs.classes[viewpoint.alone], 20)
        label = "share of its strategy" if model.plays_game else belief_name(scene.result)
        title = f"Adversary: how often it plays {name}" if model.plays_game else f"{label.capitalize()} of {name}"
        figure = painter.draw_single_action(title, label, belief[:, viewpoint.alone], painter.patches)
    elif model.plays_game:
        figure = painter.draw_stripes("Adversary: worst-case labels")
    elif model.is_calibrated:
        figure = painter.draw_stripes("Posteriors: how likely each class is")
    else:
        figure = painter.draw_stripes("Class scores: not calibrated")

    ellipses = overlays.ellipses(scene, painter.plane)
    if not ellipses:
        return figure
    image, *overlay = figure.layers
    key = Key("Gaussians, at 2σ", scene.palette.muted, "circle", hollow=True)
    return replace(figure, layers=[image, *ellipses, *overlay], legend=[*figure.legend, key])


def _expected_cost(painter: _MapPainter) -> Figure:
    """Draw each decision's expected cost; or for a model without probabilities its risk score, which has no unit."""
    result = painter.scene.result
    response = painter.surface.response
    palette = painter.scene.palette
    if response.expected is not None:
        risk = response.expected
        title = "The decision's expected cost"
        label = with_unit("expected cost", result)
        patches = None
    else:
        assert response.risk is not None
        risk = response.risk
        title = "Risk score against the adversary" if result.model.plays_game else "The decision's risk score"
        label = "risk score"
        patches = painter.patches
    if result.model.surcharges is not None:
        title += ", with surcharges"

    decision_risk = risk[np.arange(len(risk)), response.decisions]
    scale = scales.cost_scale(label, palette, float(decision_risk.min()), float(decision_risk.max()))
    return painter.draw_values(title, decision_risk, scale, patches)
