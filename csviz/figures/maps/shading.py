"""These functions colour the pixels of a surface.

The colours of classes are never blended, because a blend looks like a third class. An array of `Pixels` has shape
(height, width), and each of its uint32 values holds the four bytes of one RGBA pixel.
"""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from csviz.common.arrays import Bools, Floats, Ints
from csviz.common.cache import cached
from csviz.common.progress import checkpoint
from csviz.figures.figure import ColourBar, Image, Region
from csviz.figures.maps.lattice import Labels, Lattice
from csviz.figures.maps.scales import full_colour
from csviz.figures.maps.surface import Surface
from csviz.figures.palette import Palette, mix_colours, rgb_channels

Pixels = NDArray[np.uint32]
T = TypeVar("T", bound=np.generic)

_N_LEVELS = 129  # the number of colours in a ramp, which is odd so that a diverging one has a middle
_MIN_TINT = 0.1
_MAX_TINT = 0.44
_SHADING = 0.2  # how much ink is mixed into a shaded region
_GREY_SHADING = 0.62
_MIN_STRIPE_SHARE = 0.002  # a class whose share never exceeds this gets no stripe
# The next two are in screen pixels along an axis.
_STRIPE_PERIOD = 14
_TEXTURE_PERIOD = 8
_LOOKUP_BATCH_PIXELS = 32_000  # small enough to stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Patches:
    """A division of the image into patches, over each of which a surface is constant."""

    labels: Labels  # the index of each pixel's patch, shape (height, width)
    nodes: Ints  # one lattice node in each patch, shape (n_patches,)


def tint(palette: Palette, action: int, confidence: float = 1.0) -> str:
    """Return the colour of an action's region, which is pale enough for points and lines to stand out on it."""
    return mix_colours(palette.paper, palette.colour(action), _MIN_TINT + (_MAX_TINT - _MIN_TINT) * confidence)


def stripe_colour(palette: Palette, colour: str) -> str:
    """Return the colour of a class's stripes, from its own. It is stronger in the styles that need more contrast."""
    if palette.style.greyscale:
        strength = 0.55
    elif palette.style.dark:
        strength = 0.62
    else:
        strength = _MAX_TINT
    return mix_colours(palette.paper, colour, strength)


def shaded_colour(palette: Palette, action: int) -> str:
    """Return the colour of an action's region where it is shaded. In greyscale it is darker than any action's own."""
    if palette.style.greyscale:
        return mix_colours(palette.paper, palette.ink, _GREY_SHADING)
    return mix_colours(tint(palette, action), palette.ink, _SHADING)


def paint_decisions(
    surface: Surface, palette: Palette, scale: float, show_confidence: bool, shaded: Bools | None = None
) -> Pixels:
    """Colour each pixel by its action.

    With `show_confidence`, the colour is paler where the action's lead over the next is small. `scale` is the number
    of image pixels per screen pixel. The mask `shaded`, of shape (height, width), marks pixels to darken.
    """
    pixel_actions = surface.pixel_actions
    n_actions = len(palette.costs.actions)
    max_level = _N_LEVELS - 1
    levels: NDArray[np.uint8] | int = max_level
    if show_confidence:
        levels = surface.lattice.interpolate(_margins(surface.response.preference), max_level)
    ramps = [_colour_ramp((tint(palette, action, 0), tint(palette, action))) for action in range(n_actions)]
    pixels = _look_up(np.concatenate(ramps), pixel_actions * _N_LEVELS + levels)
    if shaded is not None:
        shades = [rgb_channels(shaded_colour(palette, action)) for action in range(n_actions)]
        pixels[shaded] = _pack_rgb(np.array(shades))[pixel_actions[shaded]]

    # Grey alone would not tell an extra action from a pale class, nor one class from another in greyscale.
    if palette.style.greyscale:
        patterns = {action: action for action in range(n_actions)}
    else:
        extra_actions = [action for action in range(n_actions) if palette.costs.is_extra(action)]
        patterns = {action: pattern for pattern, action in enumerate(extra_actions, start=1)}
    for action, pattern in patterns.items():
        colour = mix_colours(tint(palette, action), palette.ink, 0.3)
        texture = _texture(pattern, pixels.shape, thickness=max(1, round(scale)))
        pixels[(pixel_actions == action) & texture] = _pack_rgb(np.array(rgb_channels(colour)))
    return pixels


def paint_stripes(surface: Surface, palette: Palette, scale: float, patches: Patches) -> Pixels:
    """Paint diagonal stripes, each as wide as its class's share of the adversary's strategy in that patch."""
    belief = surface.response.belief
    assert belief is not None
    period = int(np.clip(round(_STRIPE_PERIOD * scale), 6, 120))
    classes = np.flatnonzero(belief[patches.nodes].max(axis=0) > _MIN_STRIPE_SHARE).tolist() or [0]
    colours = np.array([rgb_channels(stripe_colour(palette, palette.class_colour(actual))) for actual in classes])

    # Paint one period for each patch. A pixel on the edge between two stripes is shared exactly between them.
    edges = np.cumsum(belief[patches.nodes][:, classes[:-1]], axis=1) * period
    coverage = np.clip(edges[:, None] - np.arange(period)[:, None], 0, 1)  # shape (n_patches, period, n_edges)
    periods = _pack_rgb(colours[-1] - coverage @ np.diff(colours, axis=0))
    phases = _tile_diagonally(np.arange(period, dtype=np.int32), surface.lattice)
    return _look_up(periods, np.add(patches.labels * period, phases))


def paint_majority(shares: Floats, palette: Palette, lattice: Lattice) -> Pixels:
    """Paint each class where its share exceeds a half, more strongly as that nears 1.

    `shares` has shape (n_nodes, n_classes). At most one class has a majority at any point, and its colour fades out
    before another's begins, so the picture is continuous and yet no colours are blended.
    """
    max_level = _N_LEVELS - 1
    ramps = [_colour_ramp((palette.paper, palette.paper))]
    indices = np.zeros((lattice.height, lattice.width), dtype=np.int16)
    for actual, class_shares in enumerate(shares.T):
        if class_shares.max() <= 0.5:
            continue
        checkpoint()
        levels = lattice.interpolate(class_shares, max_level).astype(np.int16)
        has_majority = levels > max_level // 2
        indices += has_majority * (levels + len(ramps) * _N_LEVELS)
        ramps.append(_colour_ramp((palette.paper, palette.paper, full_colour(palette, palette.class_colour(actual)))))
    return _look_up(np.concatenate(ramps), indices)


def paint_surface(values: Floats, scale: ColourBar, lattice: Lattice) -> Pixels:
    """Paint values of shape (n_nodes,) on a scale, interpolated between the nodes."""
    low, high = scale.span
    levels = lattice.interpolate((values - low) / (high - low), _N_LEVELS - 1)
    return _look_up(_colour_ramp(tuple(scale.colours)), levels)


def paint_plateaus(values: Floats, scale: ColourBar, patches: Patches) -> Pixels:
    """Paint values of shape (n_nodes,) that are constant over each patch, on a scale."""
    return _look_up(colours_on_scale(values[patches.nodes], scale), patches.labels)


def adversary_patches(surface: Surface, regret: Floats) -> Patches:
    """Return the patches over which the adversary's strategy is constant, for a regret matrix [action, class].

    The adversary plays the strategy with the highest value. That value is linear in the potentials, which are smooth,
    so the edges between the patches are found without solving any more games.
    """
    belief = surface.response.belief
    potentials = surface.response.potentials
    assert belief is not None and potentials is not None
    # Irrational weights hash each strategy to one number.
    hashes = np.round(belief @ np.log(np.arange(belief.shape[1]) + np.pi), 6)
    _, nodes, node_patches = np.unique(hashes, return_index=True, return_inverse=True)
    guaranteed_regret = (belief[nodes] @ regret.T).min(axis=1)
    max_regret = float(regret.max()) or 1.0

    def score_corners(corners: Ints) -> Floats:
        """Return the value of each corner's strategy at each corner, scaled and clipped to fit in float32."""
        expected_potentials = belief[corners] @ potentials[corners].transpose(0, 2, 1)
        values = guaranteed_regret[node_patches[corners], None] + expected_potentials
        return np.clip(values / max_regret, -1e30, 1e30)

    return Patches(surface.lattice.label_pixels(node_patches.astype(np.int32), score_corners), nodes)


def colours_on_scale(values: Floats, scale: ColourBar) -> Pixels:
    """Return the colour of each value on a scale, as pixels of the same shape."""
    low, high = scale.span
    levels = np.round(np.clip((values - low) / (high - low), 0, 1) * (_N_LEVELS - 1))
    return _colour_ramp(tuple(scale.colours))[levels.astype(np.intp)]


def as_image(pixels: Pixels, region: Region) -> Image:
    """Return the pixels as an image over a region."""
    rgba = np.ascontiguousarray(pixels).view(np.uint8).reshape(*pixels.shape, 4)
    return Image(rgba, region)


def _margins(preference: Floats) -> Floats:
    """Return the largest value minus the second largest, for each row of shape (n_nodes, n_actions)."""
    best = np.zeros(len(preference))
    second = np.zeros(len(preference))
    for column in preference.T:
        second = np.maximum(second, np.minimum(best, column))
        best = np.maximum(best, column)
    return best - second


def _pack_rgb(rgb: Floats) -> Pixels:
    """Pack colours of shape (..., 3) into a flat array of opaque pixels."""
    rgba = np.full((*rgb.shape[:-1], 4), 255, dtype=np.uint8)
    rgba[..., :3] = np.round(rgb)
    return rgba.view(np.uint32).ravel()


@cached(maxsize=256, hashable=True)
def _colour_ramp(colours: tuple[str, ...]) -> Pixels:
    """Return `_N_LEVELS` pixels that run through the evenly spaced colours."""
    stops = np.linspace(0, 1, len(colours))
    levels = np.linspace(0, 1, _N_LEVELS)
    channels = np.array([rgb_channels(colour) for colour in colours]).T
    return _pack_rgb(np.column_stack([np.interp(levels, stops, channel) for channel in channels]))


def _look_up(table: NDArray[T], indices: NDArray[np.integer]) -> NDArray[T]:
    """Return `table[indices]` for indices of shape (height, width). Taking a few rows at a time is faster."""
    values = np.empty(indices.shape, table.dtype)
    batch_size = max(1, _LOOKUP_BATCH_PIXELS // indices.shape[1])
    for start in range(0, len(indices), batch_size):
        rows = slice(start, start + batch_size)
        table.take(indices[rows], out=values[rows], mode="wrap")
    return values


def _tile_diagonally(pattern: NDArray[T], lattice: Lattice) -> NDArray[T]:
    """Repeat a pattern along each row of pixels, shifted by one more in each row, to shape (height, width)."""
    repeated = np.resize(pattern, lattice.height + lattice.width - 1)
    return np.lib.stride_tricks.sliding_window_view(repeated, lattice.width)


def _texture(pattern: int, shape: tuple[int, ...], thickness: int) -> Bools:
    """Return a mask of the given shape with a pattern of dots or lines. Pattern 0 is blank."""
    size = _TEXTURE_PERIOD * thickness
    y, x = np.indices((size, size))
    blank = np.zeros((size, size), dtype=bool)
    dots = np.hypot(x - size // 2 + 0.5, y - size // 2 + 0.5) <= thickness
    rising = (x - y) % size < thickness
    falling = (x + y) % size < thickness
    horizontal = y < thickness
    vertical = x < thickness
    tiles = (blank, dots, rising, horizontal, falling, vertical, horizontal | vertical, rising | falling)
    height, width = shape
    return np.tile(tiles[pattern % len(tiles)], (height // size + 1, width // size + 1))[:height, :width]
