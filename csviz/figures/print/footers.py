"""Legends, colour bars and notes under a printed plot, laid out as layers. Lengths are in points, and y runs down."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from csviz.common.text import format_number
from csviz.figures.figure import Boxes, ColourBar, Figure, Image, Key, Layer, Line, Points, Text
from csviz.figures.palette import Palette, rgb_channels

_SCALE = 0.88  # of the font


@dataclass(frozen=True)
class Footer:
    entries: Sequence[Key | ColourBar] = ()
    notes: Sequence[str] = ()


def share_footers(figures: Sequence[Figure]) -> tuple[list[Footer], Footer]:
    """Each panel's own footer, and one for the page with whatever would otherwise be said twice."""
    keys = Counter(key for figure in figures for key in set(figure.legend))
    alike = [2 * sum(keys[key] > 1 for key in figure.legend) > len(figure.legend) for figure in figures]
    notes = Counter(figure.note for figure, shares in zip(figures, alike, strict=True) if shares and figure.note)
    own, pooled = [], dict[Key, None]()
    for figure, shares in zip(figures, alike, strict=True):
        pooled |= dict.fromkeys(figure.legend if shares else ())
        entries: list[Key | ColourBar] = [figure.colour_bar] if figure.colour_bar else []
        entries += () if shares else figure.legend
        own.append(Footer(entries, [] if shares and notes[figure.note] > 1 else [figure.note]))
    return own, Footer(list(pooled), [note for note, count in notes.items() if count > 1])


@dataclass(frozen=True)
class Typesetter:
    measure: Callable[[str, float], float]  # the width of a text at a font size
    font_size: float
    palette: Palette

    @property
    def _em(self) -> float:
        return self.font_size * _SCALE

    def height(self, footer: Footer, width: float) -> float:
        return self._em * (1.55 * len(self._entry_lines(footer, width)) + 1.35 * len(self._note_lines(footer, width)))

    def layers(self, footer: Footer, left: float, top: float, width: float) -> list[Layer]:
        layers: list[Layer] = []
        for line in self._entry_lines(footer, width):
            x = left + (width - sum(map(self._width, line)) + 1.2 * self._em) / 2
            for entry in line:
                layers += self._entry(entry, x, top + 0.75 * self._em)
                x += self._width(entry)
            top += 1.55 * self._em
        for text in self._note_lines(footer, width):
            layers.append(Text(left + width / 2, top + 0.7 * self._em, text, self.palette.muted, scale=_SCALE))
            top += 1.35 * self._em
        return layers

    def wrapped(self, text: str, width: float, size: float) -> list[str]:
        lines: list[str] = []
        for word in text.split():
            if lines and self.measure(f"{lines[-1]} {word}", size) <= width:
                lines[-1] += f" {word}"
            else:
                lines.append(word)
        return lines

    def _note_lines(self, footer: Footer, width: float) -> list[str]:
        return [line for note in footer.notes for line in self.wrapped(note, width, self._em)]

    def _entry_lines(self, footer: Footer, width: float) -> list[list[Key | ColourBar]]:
        lines: list[list[Key | ColourBar]] = []
        for entry in footer.entries:
            if lines and sum(map(self._width, [*lines[-1], entry])) <= width + 1.2 * self._em:
                lines[-1].append(entry)
            else:
                lines.append([entry])
        return lines

    def _parts(self, entry: Key | ColourBar) -> tuple[str, float, str]:
        """The text before the picture, the picture's width, and the text after it."""
        if isinstance(entry, ColourBar):
            return f"{entry.label}:  {format_number(entry.span[0])}", 8 * self._em, format_number(entry.span[1])
        return (
            "",
            (2.3 if entry.dash else 1.9 if entry.bands else 1.5 if entry.hatched else 1.3) * self._em,
            entry.label,
        )

    def _width(self, entry: Key | ColourBar) -> float:
        before, picture, after = self._parts(entry)
        return self.measure(before, self._em) + picture + self.measure(after, self._em) + 1.2 * self._em

    def _entry(self, entry: Key | ColourBar, x: float, y: float) -> list[Layer]:
        before, picture, after = self._parts(entry)
        em, start, palette = self._em, x + self.measure(before, self._em), self.palette
        places = ((x, before), (start + picture, after))
        layers: list[Layer] = [Text(at, y, text, palette.ink, (0, 0.5), scale=_SCALE) for at, text in places if text]
        y -= 0.08 * em
        if isinstance(entry, ColourBar):
            box = (start + 0.4 * em, start + picture - 0.4 * em, y + 0.45 * em, y - 0.45 * em)
            stops = np.array([(*rgb_channels(colour), 255) for colour in entry.colours])
            ramp = [np.interp(np.linspace(0, len(stops) - 1, 128), range(len(stops)), part) for part in stops.T]
            layers += [Image(np.column_stack(ramp).astype(np.uint8)[None], box), Boxes([box], [None], palette.grid)]
        elif entry.dash:
            layers.append(Line(np.array([x, x + 1.9 * em]), np.full(2, y), entry.colour, 1.7, entry.dash))
        elif entry.shape:
            edge = palette.ink if palette.style.greyscale else None
            layers.append(
                Points(np.array([x + em / 2]), np.array([y]), entry.colour, entry.shape, 8, edge, entry.hollow)
            )
        elif entry.hatched:
            across = x + em * (np.arange(3)[:, None] * 0.3 + [0, 0.5, np.nan]).ravel()
            fill = [palette.grid if entry.colour == palette.paper else None]
            layers.append(Boxes([(x, x + 1.1 * em, y + 0.45 * em, y - 0.45 * em)], fill))
            layers.append(Line(across - 0.05 * em, y + em * np.tile([0.45, -0.45, np.nan], 3), entry.colour, 1))
        elif entry.colour != palette.paper:
            fills = entry.bands or [entry.colour]
            edges = np.linspace(x, x + picture - 0.4 * em, len(fills) + 1).tolist()
            layers.append(Boxes([(*band, y + 0.45 * em, y - 0.45 * em) for band in pairwise(edges)], fills))
        return layers
