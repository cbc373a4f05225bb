"""Colouring the pixels of a surface. Colours of classes are never blended, because a blend looks like a third class.

A canvas here is (height, width) of uint32, each the four bytes of one RGBA pixel.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from csviz.common.arrays import Floats, Ints
from csviz.common.memo import remembered
from csviz.common.progress import checkpoint
from csviz.figures.figure import Image
from csviz.figures.grid import Lattice, Singles
from csviz.figures.palette import Palette, channels, mixed
from csviz.figures.projection import Projection
from csviz.figures.survey import Survey

Canvas = NDArray[np.uint32]

_LEVELS = 64
_STRIPE_PERIOD = 14  # screen pixels along an axis
_TEXTURE_PERIOD = 8
_FAR_OPACITY = 0.36
_REACH = 0.075  # how far a row's presence is felt, as a share of the data's extent


def tint(palette: Palette, action: int, sureness: float = 1.0) -> str:
    """An action's colour as a surface, pale enough for points and lines to stand out on it."""
    palest, fullest = (0.1, 0.4) if palette.style.dark else (0.1, 0.44)
    if palette.style.greyscale:
        palest, fullest = 0.12, 0.4
    return mixed(palette.paper, palette.colour(action), palest + (fullest - palest) * sureness)


def stripe_colour(palette: Palette, action: int) -> str:
    return mixed(palette.paper, palette.colour(action), 0.62) if palette.style.greyscale else tint(palette, action)


def paint_decisions(survey: Survey, palette: Palette, scale: float) -> Canvas:
    """Each pixel's action, paler as its lead over the next shrinks. `scale` is pixels to one of the screen's."""
    response, actions = survey.response, range(len(palette.costs.actions))
    best, second = np.zeros((2, len(response.decisions)))
    for column in response.preference.T:
        second = np.maximum(second, np.minimum(best, column))
        best = np.maximum(best, column)
    level = survey.lattice.smoothed(np.clip(best - second, 0, 1) * (_LEVELS - 1) + 0.5).astype(np.uint16)
    chosen = response.decisions.astype(np.uint16).take(survey.deciders())
    shades = np.concatenate([_ramp((tint(palette, action, 0), tint(palette, action))) for action in actions])
    canvas = shades.take(chosen * _LEVELS + level)
    # Grey alone would not tell an extra action from a faded class, nor one class from another in print.
    for action in actions[0 if palette.style.greyscale else len(palette.costs.classes) :]:
        kind = action if palette.style.greyscale else action - len(palette.costs.classes) + 1
        mark = _packed(np.array(channels(mixed(tint(palette, action), palette.ink, 0.22))))
        canvas[(chosen == action) & _texture(kind, canvas.shape, max(1, round(scale)))] = mark
    return canvas


def paint_stripes(survey: Survey, palette: Palette, scale: float, owners: Ints | None) -> Canvas:
    """Diagonal stripes as wide as each class's share of the belief. With `owners` it changes in steps."""
    lattice, belief = survey.lattice, survey.response.belief
    assert belief is not None
    period = int(np.clip(round(_STRIPE_PERIOD * scale), 6, 120))
    rising, falling = _phases(lattice.height, lattice.width, period)
    present = np.flatnonzero([column.max() > 0.002 for column in belief.T])
    # Two samples a pixel soften the stripes' edges, and halve the step in their widths.
    early, late = np.zeros((2, lattice.height, lattice.width), dtype=np.uint8)
    so_far = np.full(len(belief), 0.5)
    for actual in present[:-1]:
        checkpoint()
        so_far = np.minimum(so_far + 255 * belief[:, actual], 255.5)
        edge = lattice.smoothed(so_far).astype(np.uint8) if owners is None else so_far.astype(np.uint8).take(owners)
        early += (rising >= edge).view(np.uint8)
        late += (falling >= edge).view(np.uint8)
    colours = np.array([channels(stripe_colour(palette, actual)) for actual in present.tolist() or [0]])
    return _packed((colours[:, None] + colours) / 2).take(early * np.uint16(len(colours)) + late)


def paint_values(shares: Singles, colours: Sequence[str]) -> Canvas:
    """Pixels with values from 0 to 1, on a scale of evenly spaced colours."""
    return _ramp(tuple(colours)).take((np.clip(shares, 0, 1) * (_LEVELS - 1) + 0.5).astype(np.uint8))


def adversary_owners(survey: Survey, regret: Floats) -> Ints:
    """For each pixel, a node with its adversary's strategy.

    That strategy is constant over regions, and is the one worth most to the adversary. Its worth is linear in the
    potentials, which are smooth, so the edges between regions need no more games to be solved.
    """
    belief, potentials = survey.response.belief, survey.response.potentials
    assert belief is not None and potentials is not None
    unit = float(regret.max()) or 1.0

    def claim(corners: Ints) -> Floats:
        strategies = belief[corners]
        worth = (strategies @ regret.T).min(axis=2)[..., None] + strategies @ potentials[corners].transpose(0, 2, 1)
        return np.clip(worth / unit, -1e30, 1e30)

    return survey.lattice.owners(np.round(belief @ np.sqrt(np.arange(2, belief.shape[1] + 2)), 5), claim)


def as_image(canvas: Canvas, lattice: Lattice, fading_from: Projection | None) -> Image:
    rgba = np.ascontiguousarray(canvas).view(np.uint8).reshape(*canvas.shape, 4)
    if fading_from is not None:
        rgba[..., 3] = remembered("opacity", lambda: (fading_from, lattice), lambda: _opacity(fading_from, lattice))
    return Image(rgba, lattice.region)


def _opacity(projection: Projection, lattice: Lattice) -> NDArray[np.uint8]:
    """Full near any training row, and faint where there are none."""
    corner, extent = np.array(projection.home[::2]), np.diff(projection.home)[::2]
    cell = extent * _REACH / 3
    if len(projection.columns) == 1:
        cell[1] = np.inf  # height means nothing where there is one feature

    def occupied() -> tuple[Floats, Floats, Floats]:
        places = np.round((projection.points[projection.training] - corner) / cell)
        places = places[(np.abs(places) < 400).all(axis=1)]
        (x, column), (y, row) = (np.unique(values, return_inverse=True) for values in places.T)
        taken = np.zeros((len(y), len(x)))
        taken[row, column] = 1
        return x, y, taken

    x, y, taken = remembered("occupied", lambda: projection, occupied)
    across, up = (
        np.exp(-0.5 * np.clip((((nodes - start) / size)[:, None] - places) / 3, -12, 12) ** 2)
        for nodes, start, size, places in zip((lattice.x, lattice.y), corner, cell, (x, y), strict=True)
    )
    nearness = 1 - np.exp(-2.5 * (up @ taken @ across.T))
    return lattice.smoothed(255.4 * (_FAR_OPACITY + (1 - _FAR_OPACITY) * nearness)).astype(np.uint8)


def _packed(rgb: NDArray[np.generic]) -> Canvas:
    rgba = np.full((*rgb.shape[:-1], 4), 255, dtype=np.uint8)
    rgba[..., :3] = np.round(rgb)
    return rgba.view(np.uint32).ravel()


@lru_cache(maxsize=256)
def _ramp(colours: tuple[str, ...]) -> Canvas:
    stops, wanted = np.linspace(0, 1, len(colours)), np.linspace(0, 1, _LEVELS)
    parts = np.array([channels(colour) for colour in colours]).T
    return _packed(np.column_stack([np.interp(wanted, stops, part) for part in parts]))


@lru_cache(maxsize=2)
def _phases(height: int, width: int, period: int) -> tuple[NDArray[np.uint8], ...]:
    """Where two samples within each pixel fall across the stripes, from 0 to 254."""
    diagonal = np.arange(height + width - 1) % period
    lines = (((diagonal + offset) * 255 / period).astype(np.uint8) for offset in (0.25, 0.75))
    return tuple(np.lib.stride_tricks.sliding_window_view(line, width).copy() for line in lines)


def _texture(kind: int, shape: tuple[int, ...], thickness: int) -> NDArray[np.bool_]:
    size = _TEXTURE_PERIOD * thickness
    y, x = np.indices((size, size))
    rising, falling = (x - y) % size < thickness, (x + y) % size < thickness
    level, upright = y < thickness, x < thickness
    dots = np.hypot(x - size // 2 + 0.5, y - size // 2 + 0.5) <= thickness
    tiles = (x < 0, dots, rising, level, falling, upright, level | upright, rising | falling)
    return np.tile(tiles[kind % len(tiles)], (shape[0] // size + 1, shape[1] // size + 1))[: shape[0], : shape[1]]
