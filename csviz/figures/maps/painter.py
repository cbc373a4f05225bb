"""A `MapPainter` turns a scene's surface into maps: an image, under the points, boundaries and labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np

from csviz.common.arrays import Bools, Floats
from csviz.common.cache import cached
from csviz.common.quality import Quality
from csviz.common.text import format_number, with_minus_signs
from csviz.figures.elements import join_sentences
from csviz.figures.figure import ColourBar, Figure, Key
from csviz.figures.maps import overlays, scales, shading
from csviz.figures.maps.contours import Annotator
from csviz.figures.maps.hatching import depends_on_ranges, far_from_data
from csviz.figures.maps.plane import Plane, plane_of, visible_region
from csviz.figures.maps.points import data_points, is_at_a_row, rings, shows_individual_rows
from csviz.figures.maps.readout import values_at
from csviz.figures.maps.shading import Patches, Pixels
from csviz.figures.maps.surface import Surface, image_pixels, surface_of
from csviz.figures.scene import Scene
from csviz.runtime.decisions import regrets

_MAX_PLATEAU_LABELS = 6
_MAJORITY_CONTOURS = ((0.75, "0.75"), (0.9, "0.9"))  # more, for each of many classes, would crowd the map
_MAJORITY_CLIFF = 0.15
_END_MARGIN = 0.02  # a contour this near an end of its scale would trace only the noise on a flat surface


@dataclass(frozen=True, eq=False)
class MapPainter:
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

    def draw_decisions(self, title: str, note: str = "", shaded: Bools | None = None) -> Figure:
        """Draw the region of each action in its colour, darker over the mask of pixels `shaded`."""
        palette = self.scene.palette
        show_confidence = "unsure" in self.scene.viewpoint.layers
        pixels = shading.paint_decisions(self.surface, palette, self.pixel_scale, show_confidence, shaded)
        keys = []
        if show_confidence:
            tints = tuple(shading.tint(palette, 0, confidence) for confidence in (1, 0.66, 0.33, 0))
            keys.append(Key("less sure", tints[-2], bands=tints))
        return self.with_decision_marks(self._assemble(title, pixels, keys, note=note))

    def with_decision_marks(self, figure: Figure) -> Figure:
        """Add what a map of decisions says of them: where a range leaves doubt, and why all rows get one action."""
        hatching, hatching_keys = depends_on_ranges(self.scene, self.plane, self.surface)
        names = overlays.region_names(self.scene, self.plane, self.surface) if self.scene.style.greyscale else []
        notice = overlays.single_action_notice(self.scene, self.surface.lattice.region)
        layers = [*figure.layers, *hatching, *names, *notice]
        return replace(figure, layers=layers, legend=[*figure.legend, *hatching_keys])

    def draw_stripes(self, title: str, patches: Patches) -> Figure:
        """Draw the adversary's constant regions as stripes, each as wide as its class's share."""
        palette = self.scene.palette
        pixels = shading.paint_stripes(self.surface, palette, self.pixel_scale, patches)
        bands = tuple(shading.stripe_colour(palette, palette.class_colour(actual)) for actual in range(2)) * 2
        return self._assemble(title, pixels, [Key("stripe width: share of each class", bands[0], bands=bands)])

    def draw_majority(self, title: str, label: str, shares: Floats) -> Figure:
        """Draw the shares of many classes, shape (n_nodes, n_classes), each in its colour where it exceeds a half."""
        palette = self.scene.palette
        lattice = self.surface.lattice
        annotator = self._new_annotator()
        annotator.add_contours(reduce(np.maximum, shares.T), _MAJORITY_CONTOURS, _MAJORITY_CLIFF)
        pixels = shading.paint_majority(shares, palette, lattice)
        return self._assemble(title, pixels, colour_bar=scales.majority_scale(label, palette), annotator=annotator)

    def draw_surface(self, title: str, values: Floats, scale: ColourBar) -> Figure:
        """Draw values of shape (n_nodes,) as a continuous surface, with a contour at each inner tick of the scale."""
        low, high = scale.span
        margin = _END_MARGIN * (high - low)
        levels = [(value, label) for value, label in scale.ticks if low + margin < value < high - margin]
        annotator = self._new_annotator()
        annotator.add_contours(values, levels, max_change=(high - low) / (len(levels) + 1))
        pixels = shading.paint_surface(values, scale, self.surface.lattice)
        return self._assemble(title, pixels, colour_bar=scale, annotator=annotator)

    def draw_plateaus(
        self, title: str, values: Floats, scale: ColourBar, patches: Patches, names: Sequence[str] = ()
    ) -> Figure:
        """Draw values of shape (n_nodes,) that are constant over each patch, and write them on the largest plateaus.

        With the `names` of two classes, the values are the first's shares, and a mixture is labelled with both.
        """
        rounded = np.round(values, 6)
        heights, sizes = np.unique(rounded, return_counts=True)
        largest = heights[np.argsort(-sizes, kind="stable")[:_MAX_PLATEAU_LABELS]].tolist()
        if self.scene.quality is Quality.PREVIEW:  # a drag shows only the values that it can change
            largest = [height for height in largest if height not in (0, 1)]
        annotator = self._new_annotator()
        annotator.add_plateaus({_plateau_label(height, names): rounded == height for height in largest})
        pixels = shading.paint_plateaus(values, scale, patches)
        return self._assemble(title, pixels, colour_bar=scale, annotator=annotator)

    def _new_annotator(self) -> Annotator:
        """Return an annotator with no contours or labels yet."""
        return Annotator(self.scene, self.plane.projection, self.surface.lattice)

    def _assemble(
        self,
        title: str,
        pixels: Pixels,
        keys: Sequence[Key] = (),
        *,
        colour_bar: ColourBar | None = None,
        annotator: Annotator | None = None,
        note: str = "",
    ) -> Figure:
        """Return the figure that has these pixels and any contours under the shared overlay, and any labels over it."""
        overlay = self._overlay
        image = shading.as_image(pixels, self.surface.lattice.region)
        contours = annotator.lines if annotator else []
        labels = annotator.labels if annotator else []
        return replace(
            overlay,
            title=title,
            layers=[image, *contours, *overlay.layers, *labels],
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
        section, section_keys = overlays.section_marker(scene)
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
            layers=[*hatching, *points, *boundaries, *ring_layers, *section, *overlays.probe_marker(scene)],
            legend=[*overlays.class_keys(scene.palette), *boundary_keys, *ring_keys, *hatching_keys, *section_keys],
            note=join_sentences(notes),
            equal_scales=projection.shares_unit,
            values_at=partial(values_at, self.plane, scene.result.model),
        )


def _plateau_label(height: float, names: Sequence[str]) -> str:
    """Return the value of a plateau as text, or for a mixture of two named classes the share of each."""
    if not names or not 0 < height < 1:
        return with_minus_signs(format_number(height))
    shown, other = names
    return f"{shown}: {format_number(height)}\n{other}: {format_number(1 - height)}"


def painter_of(scene: Scene) -> MapPainter:
    """Return the painter of a scene's maps.

    Scenes compare by identity, so the cache is keyed on their fields. Both maps of a frame then get the same painter,
    and what they share is computed, and painted by the window, only once.
    """
    return _cached_painter(vars(scene))


@cached(maxsize=2)  # two models may stand side by side
def _cached_painter(scene_fields: Mapping[str, Any]) -> MapPainter:
    """Return the painter for the scene with these fields."""
    scene = Scene(**scene_fields)
    plane = plane_of(scene.result, scene.viewpoint)
    region = visible_region(plane, scene.viewpoint, scene.pixels)
    pixels = image_pixels(scene, scene.quality)
    return MapPainter(scene, plane, surface_of(plane, scene.result.model, region, pixels, scene.quality))
