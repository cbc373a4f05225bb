"""The palette gives each class one colour and one marker shape, which the window and all figures use."""

import colorsys
from collections.abc import Mapping
from dataclasses import dataclass, field

from csviz.common.cache import cached
from csviz.costs.sheet import CostSheet
from csviz.figures.figure import Shape

# Each pair is (on a light background, on a dark background). The first six are Okabe and Ito's, which colour-blind
# readers can tell apart; past them the shapes must help. Violet is reserved for the selection and the tables, and grey
# for the extra actions.
_CLASS_COLOURS = (
    ("#0072b2", "#3d9be0"),
    ("#e69f00", "#f0b030"),
    ("#009e73", "#1fbf92"),
    ("#cc79a7", "#e08fbd"),
    ("#d55e00", "#e8642c"),
    ("#56b4e9", "#a3dcfa"),
    ("#882255", "#c2456f"),
    ("#9a9a1e", "#d9dc6a"),
    ("#17565c", "#2a8c8c"),
    ("#8a5a2b", "#b58a5f"),
)
_EXTRA_COLOURS = (("#5f6672", "#aab1bd"), ("#9a9186", "#857d72"), ("#2f343c", "#e0e3e8"), ("#8796a3", "#6c7c8a"))
_PIN_COLOURS = (("#a8201a", "#ff8a80"), ("#0b5d3b", "#9be8b8"), ("#1b3a8c", "#b3c7ff"), ("#7a4b00", "#ffd591"))
_CLASS_SHAPES: tuple[Shape, ...] = ("circle", "square", "triangle", "diamond", "wedge", "star", "pentagon", "hexagon")
_EXTRA_SHAPES: tuple[Shape, ...] = ("cross", "plus")
_GOLDEN_RATIO = 0.6180339887  # its multiples, modulo 1, are spread evenly however many are taken


def rgb_channels(colour: str) -> tuple[int, int, int]:
    """Return the red, green and blue values of a colour, each from 0 to 255."""
    return int(colour[1:3], 16), int(colour[3:5], 16), int(colour[5:7], 16)


@cached(maxsize=4096, hashable=True)
def mix_colours(start: str, end: str, amount: float) -> str:
    """Return the colour that lies the fraction `amount` of the way from `start` to `end`."""
    pairs = zip(rgb_channels(start), rgb_channels(end), strict=True)
    return "#" + "".join(f"{round(a + (b - a) * amount):02x}" for a, b in pairs)


@dataclass(frozen=True)
class Style:
    """The choices that affect the look of every figure."""

    dark: bool = False
    greyscale: bool = False
    scale: float = 1.0  # enlarges lines and markers, for a projector


@dataclass(frozen=True)
class Palette:
    """The colours and shapes for one style and one set of actions.

    A class is given by its index in `costs.classes`, and an action by its index in `costs.actions`. An action looks
    like the class for which it is right.
    """

    style: Style
    costs: CostSheet
    colours: Mapping[str, str] = field(default_factory=dict)  # the user's own choices, by name

    @property
    def paper(self) -> str:
        """The colour of the background."""
        return self._for_style("#ffffff", "#1b1d23")

    @property
    def ink(self) -> str:
        """The colour of ordinary text and lines."""
        return self._for_style("#1d2026", "#e9ebf0")

    @property
    def muted(self) -> str:
        """The colour of secondary text and lines."""
        return self._for_style("#666c78", "#9ba1ad")

    @property
    def grid(self) -> str:
        """The colour of axes and grid lines."""
        return self._for_style("#dcdfe5", "#383c46")

    @property
    def accent(self) -> str:
        """The colour of the selection, and of the marker for the current value on a curve."""
        return self.ink if self.style.greyscale else self._for_style("#6236d9", "#b9a2ff")

    def shade(self, amount: float) -> str:
        """Return the fill of a table cell, for an amount from 0 to 1. Text in `ink` is legible on every shade."""
        amount = min(amount, 1.0) if amount > 0 else 0.0
        return mix_colours(self.paper, self._for_style("#a9a3d6", "#5a528f"), amount)

    def class_colour(self, actual: int) -> str:
        """Return the colour of a class."""
        if self.style.greyscale:
            return self._grey(actual)
        if user_colour := self.colours.get(self.costs.classes[actual]):
            return user_colour
        if actual < len(_CLASS_COLOURS):
            return self._for_style(*_CLASS_COLOURS[actual])
        return self._generated_colour(actual)

    def class_shape(self, actual: int) -> Shape:
        """Return the marker shape of a class."""
        return _CLASS_SHAPES[actual % len(_CLASS_SHAPES)]

    def colour(self, action: int) -> str:
        """Return the colour of an action."""
        actual = self.costs.class_of(action)
        if actual is not None:
            return self.class_colour(actual)
        if self.style.greyscale:
            return self._grey(len(self.costs.classes) + self._extra_rank(action))
        if user_colour := self.colours.get(self.costs.actions[action]):
            return user_colour
        cycle, index = divmod(self._extra_rank(action), len(_EXTRA_COLOURS))
        return mix_colours(self._for_style(*_EXTRA_COLOURS[index]), "#808080", cycle * _GOLDEN_RATIO % 1)

    def shape(self, action: int) -> Shape:
        """Return the marker shape of an action."""
        actual = self.costs.class_of(action)
        if actual is not None:
            return self.class_shape(actual)
        return _EXTRA_SHAPES[self._extra_rank(action) % len(_EXTRA_SHAPES)]

    def pin(self, index: int) -> str:
        """Return the colour of a pinned result's line."""
        return self._for_style(*_PIN_COLOURS[index % len(_PIN_COLOURS)])

    def _extra_rank(self, action: int) -> int:
        """Return an extra action's position among the extra actions."""
        return self.costs.extra_actions.index(self.costs.actions[action])

    def series(self, index: int) -> tuple[str, Shape]:
        """Return the colour and the marker of a curve, on a chart that shows no classes."""
        return self._for_style(*_CLASS_COLOURS[index % len(_CLASS_COLOURS)]), _CLASS_SHAPES[index % len(_CLASS_SHAPES)]

    def _generated_colour(self, actual: int) -> str:
        """Return a colour for a class that lies beyond the fixed list."""
        hue = (0.85 + 0.78 * (actual * _GOLDEN_RATIO % 1)) % 1  # any hue but violet
        lightness = (0.36, 0.5, 0.62)[actual % 3]
        if self.style.dark:
            lightness += 0.08
        return "#" + "".join(f"{round(255 * channel):02x}" for channel in colorsys.hls_to_rgb(hue, lightness, 0.6))

    def _grey(self, position: int) -> str:
        """Return the grey at a position among the classes and then the extra actions.

        The levels are evenly spaced, and interleaved so that neighbours differ clearly.
        """
        n_levels = len(self.costs.classes) + len(self.costs.extra_actions)
        rank = position // 2
        if position % 2:
            rank += (n_levels + 1) // 2
        level = rank / max(n_levels - 1, 1)
        return mix_colours(self.ink, self.paper, 0.78 * level)

    def _for_style(self, light: str, dark: str) -> str:
        """Return whichever colour suits the background, converted to grey if the style is greyscale."""
        colour = dark if self.style.dark else light
        if not self.style.greyscale:
            return colour
        grey = round(sum(rgb_channels(colour)) / 3)
        return f"#{grey:02x}{grey:02x}{grey:02x}"
