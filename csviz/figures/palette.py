"""One colour and one marker shape for each class, everywhere."""

import colorsys
from collections.abc import Mapping
from dataclasses import dataclass, field

from csviz.common.cache import cached
from csviz.costs.sheet import CostSheet
from csviz.figures.figure import Shape

# (on light paper, on dark paper). The first six are Okabe and Ito's, which colour-blind readers tell apart; past them
# the shapes must help. Violet is kept for the selection and the tables, and grey for the extra actions.
_CLASSES = (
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
_EXTRAS = (("#5f6672", "#aab1bd"), ("#9a9186", "#857d72"), ("#2f343c", "#e0e3e8"), ("#8796a3", "#6c7c8a"))
_PINS = (("#a8201a", "#ff8a80"), ("#0b5d3b", "#9be8b8"), ("#1b3a8c", "#b3c7ff"), ("#7a4b00", "#ffd591"))
_CLASS_SHAPES: tuple[Shape, ...] = ("circle", "square", "triangle", "diamond", "wedge", "star", "pentagon", "hexagon")
_EXTRA_SHAPES: tuple[Shape, ...] = ("cross", "plus")
_GOLDEN = 0.6180339887


def rgb_channels(colour: str) -> tuple[int, int, int]:
    return int(colour[1:3], 16), int(colour[3:5], 16), int(colour[5:7], 16)


@cached(maxsize=4096, hashable=True)
def mix_colours(start: str, end: str, amount: float) -> str:
    """The colour that is `amount` of the way from `start` to `end`."""
    pairs = zip(rgb_channels(start), rgb_channels(end), strict=True)
    return "#" + "".join(f"{round(a + (b - a) * amount):02x}" for a, b in pairs)


@dataclass(frozen=True)
class Style:
    dark: bool = False
    greyscale: bool = False
    scale: float = 1.0  # of lines and markers, for a projector


@dataclass(frozen=True)
class Palette:
    style: Style
    costs: CostSheet
    colours: Mapping[str, str] = field(default_factory=dict)  # a person's own, by name

    @property
    def paper(self) -> str:
        return self._either("#ffffff", "#1b1d23")

    @property
    def ink(self) -> str:
        return self._either("#1d2026", "#e9ebf0")

    @property
    def muted(self) -> str:
        return self._either("#666c78", "#9ba1ad")

    @property
    def grid(self) -> str:
        return self._either("#dcdfe5", "#383c46")

    @property
    def accent(self) -> str:
        """For the selection, and for what marks the present on a curve."""
        return self.ink if self.style.greyscale else self._either("#6236d9", "#b9a2ff")

    def shade(self, amount: float) -> str:
        """A table cell's fill, from 0 to 1. `ink` can be read on all of them."""
        amount = min(amount, 1.0) if amount > 0 else 0.0
        return mix_colours(self.paper, self._either("#a9a3d6", "#5a528f"), amount)

    def colour(self, action: int) -> str:
        n_classes = len(self.costs.classes)
        if self.style.greyscale:
            return mix_colours(self.ink, self.paper, 0.78 * self._grey_rank(action))
        if own := self.colours.get(self.costs.actions[action]):
            return own
        if action >= n_classes:
            lap, place = divmod(action - n_classes, len(_EXTRAS))
            return mix_colours(self._either(*_EXTRAS[place]), "#808080", lap * _GOLDEN % 1)
        if action < len(_CLASSES):
            return self._either(*_CLASSES[action])
        hue = (0.85 + 0.78 * (action * _GOLDEN % 1)) % 1  # all but violet
        lightness = (0.36, 0.5, 0.62)[action % 3] + 0.08 * self.style.dark
        return "#" + "".join(f"{round(255 * part):02x}" for part in colorsys.hls_to_rgb(hue, lightness, 0.6))

    def shape(self, action: int) -> Shape:
        extra = action - len(self.costs.classes)
        return _CLASS_SHAPES[action % len(_CLASS_SHAPES)] if extra < 0 else _EXTRA_SHAPES[extra % len(_EXTRA_SHAPES)]

    def pin(self, number: int) -> str:
        """The colour of a pinned result's line."""
        return self._either(*_PINS[number % len(_PINS)])

    def _grey_rank(self, action: int) -> float:
        """From 0 to 1 in even steps, dealt so that neighbours in the table are far apart."""
        count = len(self.costs.actions)
        return (action // 2 + action % 2 * ((count + 1) // 2)) / max(count - 1, 1)

    def _either(self, light: str, dark: str) -> str:
        colour = dark if self.style.dark else light
        return "#" + f"{round(sum(rgb_channels(colour)) / 3):02x}" * 3 if self.style.greyscale else colour
