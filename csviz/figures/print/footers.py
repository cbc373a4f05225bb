"""A footer holds the legend, the colour bar and the notes under a printed plot. This module lays it out as layers.

Lengths are in points, and y runs down the page.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from csviz.common.text import format_number
from csviz.figures.figure import Boxes, ColourBar, Figure, Image, Key, Layer, Line, Points, Text
from csviz.figures.palette import Palette, rgb_channels

Entry = Key | ColourBar

_FONT_SCALE = 0.88  # the size of a footer's font, relative to the page's
_COLOUR_BAR_STEPS = 128
# These lengths are in ems of the footer's font.
_ENTRY_LINE_HEIGHT = 1.55
_NOTE_LINE_HEIGHT = 1.35
_ENTRY_GAP = 1.2
_SYMBOL_GAP = 0.4  # between a symbol and its text
_SYMBOL_HALF_HEIGHT = 0.45


@dataclass(frozen=True)
class Footer:
    """The legend entries and the notes that go under one plot, or under the whole page."""

    entries: Sequence[Entry] = ()
    notes: Sequence[str] = ()


def split_footers(figures: Sequence[Figure]) -> tuple[list[Footer], Footer]:
    """Return each figure's own footer, and a shared one with what would otherwise be repeated.

    A legend moves to the shared footer if most of its entries also occur in other figures. A note moves there if
    several of the figures whose legends moved have it.
    """
    key_counts = Counter(key for figure in figures for key in set(figure.legend))
    sharing = [figure for figure in figures if _is_mostly_repeated(figure.legend, key_counts)]
    shared_keys = list(dict.fromkeys(key for figure in sharing for key in figure.legend))
    note_counts = Counter(figure.note for figure in sharing if figure.note)
    shared_notes = [note for note, count in note_counts.items() if count > 1]

    footers = []
    for figure in figures:
        is_sharing = figure in sharing
        entries: list[Entry] = [figure.colour_bar] if figure.colour_bar else []
        if not is_sharing:
            entries += figure.legend
        notes = [] if is_sharing and figure.note in shared_notes else [figure.note]
        footers.append(Footer(entries, notes))
    return footers, Footer(shared_keys, shared_notes)


def _is_mostly_repeated(legend: Sequence[Key], key_counts: Counter[Key]) -> bool:
    """Tell whether more than half of a legend's entries occur in more than one figure."""
    n_repeated = sum(key_counts[key] > 1 for key in legend)
    return 2 * n_repeated > len(legend)


@dataclass(frozen=True)
class Typesetter:
    """Breaks footers into centred lines, and turns them into layers."""

    text_width: Callable[[str, float], float]  # measures a text at a font size
    font_size: float  # the page's
    palette: Palette

    @property
    def _em(self) -> float:
        """The size of the footer's font."""
        return self.font_size * _FONT_SCALE

    def height(self, footer: Footer, width: float) -> float:
        """Return the height that a footer needs at this width."""
        n_entry_lines = len(self._entry_lines(footer, width))
        n_note_lines = len(self._note_lines(footer, width))
        return self._em * (_ENTRY_LINE_HEIGHT * n_entry_lines + _NOTE_LINE_HEIGHT * n_note_lines)

    def layers(self, footer: Footer, left: float, top: float, width: float) -> list[Layer]:
        """Return the layers that draw a footer in the space with this top left corner and this width."""
        em = self._em
        layers: list[Layer] = []
        for entries in self._entry_lines(footer, width):
            x = left + (width - self._line_width(entries) + _ENTRY_GAP * em) / 2
            for entry in entries:
                layers += self._entry_layers(entry, x, top + 0.75 * em)
                x += self._entry_width(entry)
            top += _ENTRY_LINE_HEIGHT * em
        for text in self._note_lines(footer, width):
            layers.append(Text(left + width / 2, top + 0.7 * em, text, self.palette.muted, scale=_FONT_SCALE))
            top += _NOTE_LINE_HEIGHT * em
        return layers

    def wrap(self, text: str, width: float, font_size: float) -> list[str]:
        """Break a text between words into lines that fit the width."""
        lines: list[str] = []
        for word in text.split():
            if lines and self.text_width(f"{lines[-1]} {word}", font_size) <= width:
                lines[-1] += f" {word}"
            else:
                lines.append(word)
        return lines

    def _note_lines(self, footer: Footer, width: float) -> list[str]:
        """Break a footer's notes into lines. Each note starts a new one."""
        return [line for note in footer.notes for line in self.wrap(note, width, self._em)]

    def _entry_lines(self, footer: Footer, width: float) -> list[list[Entry]]:
        """Break a footer's entries into lines that fit the width."""
        lines: list[list[Entry]] = []
        for entry in footer.entries:
            if lines and self._line_width([*lines[-1], entry]) <= width + _ENTRY_GAP * self._em:
                lines[-1].append(entry)
            else:
                lines.append([entry])
        return lines

    def _line_width(self, entries: Sequence[Entry]) -> float:
        """Return the width of a line of entries, including the gap after the last."""
        return sum(self._entry_width(entry) for entry in entries)

    def _entry_width(self, entry: Entry) -> float:
        """Return the width of an entry, including the gap after it."""
        em = self._em
        before, after = _entry_texts(entry)
        return self.text_width(before, em) + _symbol_width(entry) * em + self.text_width(after, em) + _ENTRY_GAP * em

    def _entry_layers(self, entry: Entry, left: float, y: float) -> list[Layer]:
        """Return an entry's texts and its symbol, starting at `left` and centred vertically on `y`."""
        before, after = _entry_texts(entry)
        symbol_left = left + self.text_width(before, self._em)
        symbol_right = symbol_left + _symbol_width(entry) * self._em
        layers: list[Layer] = []
        for x, text in ((left, before), (symbol_right, after)):
            if text:
                layers.append(Text(x, y, text, self.palette.ink, anchor=(0, 0.5), scale=_FONT_SCALE))
        symbol_y = y - 0.08 * self._em  # level with the middle of the letters
        if isinstance(entry, ColourBar):
            return layers + self._colour_bar_symbol(entry, symbol_left, symbol_right, symbol_y)
        return layers + self._key_symbol(entry, symbol_left, symbol_right, symbol_y)

    def _colour_bar_symbol(self, colour_bar: ColourBar, left: float, right: float, y: float) -> list[Layer]:
        """Return a strip that runs through the bar's colours, with an outline."""
        gap = _SYMBOL_GAP * self._em
        half_height = _SYMBOL_HALF_HEIGHT * self._em
        region = (left + gap, right - gap, y + half_height, y - half_height)
        stops = np.array([(*rgb_channels(colour), 255) for colour in colour_bar.colours])
        positions = np.linspace(0, len(stops) - 1, _COLOUR_BAR_STEPS)
        channels = [np.interp(positions, range(len(stops)), channel) for channel in stops.T]
        rgba = np.column_stack(channels).astype(np.uint8)[None]
        return [Image(rgba, region), Boxes([region], [None], edge=self.palette.grid)]

    def _key_symbol(self, key: Key, left: float, right: float, y: float) -> list[Layer]:
        """Return a key's line, marker or patch. A patch in the colour of the background is left out."""
        em = self._em
        palette = self.palette
        bottom = y + _SYMBOL_HALF_HEIGHT * em
        top = y - _SYMBOL_HALF_HEIGHT * em
        if key.dash:
            return [Line(np.array([left, left + 1.9 * em]), np.full(2, y), key.colour, width=1.7, dash=key.dash)]
        if key.shape:
            x = left + em / 2
            edge = palette.ink if palette.style.greyscale else None
            return [Points(np.array([x]), np.array([y]), key.colour, key.shape, size=8, edge=edge, hollow=key.hollow)]
        if key.hatched:
            backing = palette.grid if key.colour == palette.paper else None
            # There are three rising strokes, with NaN between them.
            stroke_x = left + em * (np.arange(3)[:, None] * 0.3 + [0, 0.5, np.nan]).ravel() - 0.05 * em
            stroke_y = np.tile([bottom, top, np.nan], 3)
            return [
                Boxes([(left, left + 1.1 * em, bottom, top)], [backing]),
                Line(stroke_x, stroke_y, key.colour, width=1),
            ]
        if key.colour == palette.paper:
            return []
        fills = key.bands or [key.colour]
        edges = np.linspace(left, right - _SYMBOL_GAP * em, len(fills) + 1).tolist()
        return [Boxes([(start, end, bottom, top) for start, end in pairwise(edges)], fills)]


def _entry_texts(entry: Entry) -> tuple[str, str]:
    """Return the text before an entry's symbol, and the text after it."""
    if isinstance(entry, ColourBar):
        low, high = entry.span
        return f"{entry.label}:  {format_number(low)}", format_number(high)
    return "", entry.label


def _symbol_width(entry: Entry) -> float:
    """Return the width of an entry's symbol in ems, including the gaps between it and the texts."""
    if isinstance(entry, ColourBar):
        return 8
    if entry.dash:
        return 2.3
    if entry.bands:
        return 1.9
    return 1.5 if entry.hatched else 1.3
