"""Colouring the pixels of a surface. Colours of classes are never blended, because a blend looks like a third class.

`Pixels` are (height, width) of uint32, each the four bytes of one RGBA pixel.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from csviz.common.arrays import Floats, Ints
from csviz.common.cache import cached
from csviz.common.progress import checkpoint
from csviz.figures.figure import Image
from csviz.figures.maps.lattice import Labels, Lattice
from csviz.figures.maps.surface import Surface
from csviz.figures.palette import Palette, mix_colours, rgb_channels

Pixels = NDArray[np.uint32]
T = TypeVar("T", bound=np.generic)

_LEVELS = 64
_STRIPE_PERIOD = 14  # screen pixels along an axis
_TEXTURE_PERIOD = 8
_PIXELS_AT_ONCE = 32_000  # small enough to stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Steps:
    """A surface that is constant over patches."""

    patches: Labels  # (height, width)
    nodes: Ints  # one in each patch


def tint(palette: Palette, action: int, sureness: float = 1.0) -> str:
    """An action's colour as a surface, pale enough for points and lines to stand out on it."""
    palest, fullest = 0.1, 0.44
    return mix_colours(palette.paper, palette.colour(action), palest + (fullest - palest) * sureness)


def stripe_colour(palette: Palette, action: int) -> str:
    """Stronger than a tint where neighbouring stripes would be hard to tell apart."""
    strength = 0.55 if palette.style.greyscale else 0.62 if palette.style.dark else 0.44
    return mix_colours(palette.paper, palette.colour(action), strength)


def paint_decisions(surface: Surface, palette: Palette, scale: float, pales: bool) -> Pixels:
    """Each pixel's action, which `pales` as its lead shrinks. `scale` is pixels to one of the screen's."""
    chosen, actions = surface.decided(), range(len(palette.costs.actions))
    level = surface.lattice.smoothed(_leads(surface.response.preference), _LEVELS - 1) if pales else _LEVELS - 1
    shades = np.concatenate([_ramp((tint(palette, action, 0), tint(palette, action))) for action in actions])
    painted = _looked_up(shades, chosen * _LEVELS + level)
    # Grey alone would not tell an extra action from a pale class, nor one class from another in print.
    for action in actions[0 if palette.style.greyscale else len(palette.costs.classes) :]:
        kind = action if palette.style.greyscale else action - len(palette.costs.classes) + 1
        mark = _packed(np.array(rgb_channels(mix_colours(tint(palette, action), palette.ink, 0.3))))
        painted[(chosen == action) & _texture(kind, painted.shape, max(1, round(scale)))] = mark
    return painted


def paint_stripes(surface: Surface, palette: Palette, scale: float, steps: Steps | None) -> Pixels:
    """Diagonal stripes as wide as each class's share of the belief."""
    lattice, belief = surface.lattice, surface.response.belief
    assert belief is not None
    period = int(np.clip(round(_STRIPE_PERIOD * scale), 6, 120))
    present = np.flatnonzero([column.max() > 0.002 for column in belief.T]).tolist() or [0]
    colours = np.array([rgb_channels(stripe_colour(palette, actual)) for actual in present])
    if steps is not None:  # one period for each patch, with the pixel on a stripe's edge shared exactly
        edges = np.cumsum(belief[steps.nodes][:, present[:-1]], axis=1) * period
        covered = np.clip(edges[:, None] - np.arange(period)[:, None], 0, 1)
        periods = _packed(colours[-1] - covered @ np.diff(colours, axis=0))
        return _looked_up(
            periods, np.add(steps.patches * period, _diagonals(np.arange(period, dtype=np.int32), lattice))
        )

    # Two samples a pixel soften the stripes' edges, and halve the step in their widths.
    samples = [_diagonals(((np.arange(period) + at) * 255 / period).astype(np.uint8), lattice) for at in (0.25, 0.75)]
    stripes = np.zeros((2, lattice.height, lattice.width), dtype=np.uint8)
    so_far = np.zeros(len(belief))
    for actual in present[:-1]:
        checkpoint()
        so_far += belief[:, actual]
        edge = lattice.smoothed(so_far, 255)
        for stripe, sample in zip(stripes, samples, strict=True):
            stripe += (sample >= edge).view(np.uint8)
    return _looked_up(_packed((colours[:, None] + colours) / 2), stripes[0] * np.uint16(len(colours)) + stripes[1])


def paint_values(shares: Floats, colours: Sequence[str], lattice: Lattice, steps: Steps | None) -> Pixels:
    """The nodes' values, from 0 to 1, on a scale of evenly spaced colours."""
    ramp = _ramp(tuple(colours))
    if steps is None:
        return _looked_up(ramp, lattice.smoothed(shares, _LEVELS - 1))
    levels = np.round(np.clip(shares[steps.nodes], 0, 1) * (_LEVELS - 1)).astype(np.intp)
    return _looked_up(ramp[levels], steps.patches)


def adversary_steps(surface: Surface, regret: Floats) -> Steps:
    """The patches over which the adversary's strategy is constant.

    Its strategy is the one worth most to it. That worth is linear in the potentials, which are smooth, so the edges
    between patches need no more games to be solved.
    """
    belief, potentials = surface.response.belief, surface.response.potentials
    assert belief is not None and potentials is not None
    signature = np.round(belief @ np.log(np.arange(belief.shape[1]) + np.pi), 6)
    _, nodes, patches = np.unique(signature, return_index=True, return_inverse=True)
    assured, unit = (belief[nodes] @ regret.T).min(axis=1), float(regret.max()) or 1.0

    def claim(corners: Ints) -> Floats:
        worth = assured[patches[corners], None] + belief[corners] @ potentials[corners].transpose(0, 2, 1)
        return np.clip(worth / unit, -1e30, 1e30)

    return Steps(surface.lattice.stepped(patches.astype(np.int32), claim), nodes)


def as_image(painted: Pixels, lattice: Lattice) -> Image:
    return Image(np.ascontiguousarray(painted).view(np.uint8).reshape(*painted.shape, 4), lattice.region)


def _leads(preference: Floats) -> Floats:
    best, second = np.zeros((2, len(preference)))
    for column in preference.T:
        second = np.maximum(second, np.minimum(best, column))
        best = np.maximum(best, column)
    return best - second


def _packed(rgb: Floats) -> Pixels:
    rgba = np.full((*rgb.shape[:-1], 4), 255, dtype=np.uint8)
    rgba[..., :3] = np.round(rgb)
    return rgba.view(np.uint32).ravel()


@cached(maxsize=256, hashable=True)
def _ramp(colours: tuple[str, ...]) -> Pixels:
    stops, wanted = np.linspace(0, 1, len(colours)), np.linspace(0, 1, _LEVELS)
    parts = np.array([rgb_channels(colour) for colour in colours]).T
    return _packed(np.column_stack([np.interp(wanted, stops, part) for part in parts]))


def _looked_up(table: NDArray[T], places: NDArray[np.integer]) -> NDArray[T]:
    found, rows = np.empty(places.shape, table.dtype), max(1, _PIXELS_AT_ONCE // places.shape[1])
    for row in range(0, len(places), rows):
        table.take(places[row : row + rows], out=found[row : row + rows], mode="wrap")
    return found


def _diagonals(period: NDArray[T], lattice: Lattice) -> NDArray[T]:
    """`period` repeated along each row of pixels, starting one further on in each."""
    return np.lib.stride_tricks.sliding_window_view(
        np.resize(period, lattice.height + lattice.width - 1), lattice.width
    )


def _texture(kind: int, shape: tuple[int, ...], thickness: int) -> NDArray[np.bool_]:
    size = _TEXTURE_PERIOD * thickness
    y, x = np.indices((size, size))
    rising, falling = (x - y) % size < thickness, (x + y) % size < thickness
    level, upright = y < thickness, x < thickness
    dots = np.hypot(x - size // 2 + 0.5, y - size // 2 + 0.5) <= thickness
    tiles = (x < 0, dots, rising, level, falling, upright, level | upright, rising | falling)
    return np.tile(tiles[kind % len(tiles)], (shape[0] // size + 1, shape[1] // size + 1))[: shape[0], : shape[1]]
