"""What the drawings of rules share. They are laid out in pixels from the top left, with text scaled until it fits."""

import textwrap
from collections.abc import Sequence

import numpy as np

from csviz.figures.elements import placeholder
from csviz.figures.figure import Axis, Figure, Layer
from csviz.figures.palette import mix_colours
from csviz.figures.scene import Scene

# The next two are in pixels, at the normal font size.
LETTER_WIDTH = 7.2
LINE_HEIGHT = 17.0
TEXT_SCALES = tuple(np.arange(1.1, 0.44, -0.05).tolist())  # from the largest that is tried to the smallest


def wrapped(text: str, width: float, scale: float) -> list[str]:
    """Break text into lines that are at most `width` pixels wide at this scale. No word is ever broken."""
    n_letters = max(1, int(width / (LETTER_WIDTH * scale)))
    return textwrap.wrap(text, n_letters, break_long_words=False, break_on_hyphens=False) or [""]


def text_width(lines: Sequence[str], scale: float) -> float:
    """Return roughly how many pixels wide the longest of some lines is."""
    return max(len(line) for line in lines) * LETTER_WIDTH * scale


def action_colours(scene: Scene, action: int) -> tuple[str, str]:
    """Return the colour of an action, which is given by the estimator's index, and a pale fill to match."""
    palette = scene.palette
    colour = palette.colour(scene.result.model.action_order.tolist().index(action))
    return colour, mix_colours(palette.paper, colour, 0.22)


def as_figure(scene: Scene, title: str, layers: Sequence[Layer], note: str) -> Figure:
    """Return layers that are placed in pixels as a figure without axes."""
    width, height = scene.plot_size
    return Figure(title, Axis("", (0, width), visible=False), Axis("", (height, 0), visible=False), layers, note=note)


def no_room(scene: Scene, title: str) -> Figure:
    """Return the figure for a rule that does not fit even in the smallest text."""
    return placeholder(
        title, "There is no room to draw this rule.\nEnlarge the plot, or read it as text.", scene.palette
    )


def least_cost_note(scene: Scene) -> str:
    """Say how probabilities decide. The costs themselves are beside the drawing, and exactly in the printed rule."""
    model = scene.result.model
    wording = model.costs.wording
    whose = "its own" if model.costs.columns else "the"
    additions = ", plus what the limits add" if model.surcharges is not None else ""
    return f"A row gets the action of {wording.best} expected {wording.noun} under {whose} {wording.plural}{additions}."
