"""A footer holds the legend, the colour bar and the notes under a printed plot. This module lays it out as layers.

Lengths are in points, and y runs down the page.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from csviz.figures.figure import Boxes, ColourBar, Figure, Image, Key, Layer, Line, Points, Text
from csviz.figures.palette import Palette, rgb_channels

Entry = Key | ColourBar

_FONT_SCALE = 0.88  # the size of a footer's font, relative to the page's
_TICK_FONT_SCALE = 0.78
_COLOUR_BAR_STEPS = 128
# These lengths are in ems of the footer's font.
_ENTRY_LINE_HEIGHT = 1.55
_NOTE_LINE_HEIGHT = 1.35
_ENTRY_GAP = 1.2
_SYMBOL_GAP = 0.4  # between a symbol and its text
_SYMBOL_HALF_HEIGHT = 0.45
_COLOUR_BAR_WIDTH = 12.0
_COLOUR_BAR_MARGIN = 1.0  # at each end, for half of a tick's label
_TICK_LENGTH = 0.3
_TICK_LINE_HEIGHT = 1.2  # what the ticks and their labels add to a line of entries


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
        entries_height = sum(_line_height(entries) for entries in self._entry_lines(footer, width))
        n_note_lines = len(self._note_lines(footer, width))
        return self._em * (entries_height + _NOTE_LINE_HEIGHT * n_note_lines)

    def layers(self, footer: Footer, left: float, top: float, width: float) -> list[Layer]:
        """Return the layers that draw a footer in the space with this top left corner and this width."""
        em = self._em
        layers: list[Layer] = []
        for entries in self._entry_lines(footer, width):
            x = left + (width - self._line_width(entries) + _ENTRY_GAP * em) / 2
            for entry in entries:
                layers += self._entry_layers(entry, x, top + 0.75 * em)
                x += self._entry_width(entry)
            top += _line_height(entries) * em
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
            if self._entry_width(entry) > width + _ENTRY_GAP * self._em:
                lines += [[part] for part in self._parts_of(entry, width)]
            elif lines and self._line_width([*lines[-1], entry]) <= width + _ENTRY_GAP * self._em:
                lines[-1].append(entry)
            else:
                lines.append([entry])
        return lines

    def _parts_of(self, entry: Entry, width: float) -> list[Entry]:
        """Split an entry that is too wide into one for each line. A key in the paper's colour is text alone."""
        if isinstance(entry, ColourBar):
            name = [Key(line, self.palette.paper) for line in self.wrap(entry.label, width - 2 * self._em, self._em)]
            return [*name, replace(entry, label="")]
        first, *rest = self.wrap(entry.label, width - _symbol_width(entry) * self._em, self._em) or [""]
        return [replace(entry, label=first), *(Key(line, self.palette.paper) for line in rest)]

    def _line_width(self, entries: Sequence[Entry]) -> float:
        """Return the width of a line of entries, including the gap after the last."""
        return sum(self._entry_width(entry) for entry in entries)

    def _entry_width(self, entry: Entry) -> float:
        """Return the width of an entry, including the gap after it."""
        em = self._em
        return self.text_width(entry.label, em) + (_symbol_width(entry) + _ENTRY_GAP) * em

    def _entry_layers(self, entry: Entry, left: float, y: float) -> list[Layer]:
        """Return an entry's label and its symbol, starting at `left` and centred vertically on `y`.

        A key's label follows its symbol, and a colour bar's label comes first.
        """
        em = self._em
        symbol_y = y - 0.08 * em  # level with the middle of the letters
        if isinstance(entry, ColourBar):
            label_left = left
            bar_left = left + self.text_width(entry.label, em) + _COLOUR_BAR_MARGIN * em
            symbol = self._colour_bar_symbol(entry, bar_left, symbol_y)
        else:
            label_left = left + _symbol_width(entry) * em
            symbol = self._key_symbol(entry, left, label_left, symbol_y)
        return [Text(label_left, y, entry.label, self.palette.ink, anchor=(0, 0.5), scale=_FONT_SCALE), *symbol]

    def _colour_bar_symbol(self, colour_bar: ColourBar, left: float, y: float) -> list[Layer]:
        """Return a strip that runs through the bar's colours, with an outline, and its labelled ticks below."""
        em = self._em
        muted = self.palette.muted
        right = left + _COLOUR_BAR_WIDTH * em
        bottom = y + _SYMBOL_HALF_HEIGHT * em
        region = (left, right, bottom, y - _SYMBOL_HALF_HEIGHT * em)
        stops = np.array([(*rgb_channels(colour), 255) for colour in colour_bar.colours])
        positions = np.linspace(0, len(stops) - 1, _COLOUR_BAR_STEPS)
        channels = [np.interp(positions, range(len(stops)), channel) for channel in stops.T]
        rgba = np.column_stack(channels).astype(np.uint8)[None]
        layers: list[Layer] = [Image(rgba, region), Boxes([region], [None], edge=self.palette.grid)]

        tick_end = bottom + _TICK_LENGTH * em
        labels_end = -np.inf
        for value, label in colour_bar.ticks:
            x = float(np.interp(value, colour_bar.span, (left, right)))
            layers.append(Line(np.full(2, x), np.array([bottom, tick_end]), muted, width=0.8))
            half_width = self.text_width(label, _TICK_FONT_SCALE * self.font_size) / 2
            if x - half_width > labels_end:  # long numbers label only every other tick
                layers.append(Text(x, tick_end + 0.65 * em, label, muted, scale=_TICK_FONT_SCALE))
                labels_end = x + half_width + _SYMBOL_GAP * em
        return layers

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


def _line_height(entries: Sequence[Entry]) -> float:
    """Return the height of a line of entries, in ems."""
    has_ticks = any(isinstance(entry, ColourBar) for entry in entries)
    return _ENTRY_LINE_HEIGHT + (_TICK_LINE_HEIGHT if has_ticks else 0)


def _symbol_width(entry: Entry) -> float:
    """Return the width of an entry's symbol in ems, including the gaps between it and the texts."""
    if isinstance(entry, ColourBar):
        return _COLOUR_BAR_WIDTH + 2 * _COLOUR_BAR_MARGIN
    if entry.dash:
        return 2.3
    if entry.bands:
        return 1.9
    return 1.5 if entry.hatched else 1.3
