"""The scorecard, drawn as a card: a block of bands and points for each column, and then the cut-offs."""

from dataclasses import dataclass

import numpy as np

from csviz.common.text import abridged, counted, whole_name, with_minus_signs
from csviz.figures.elements import join_sentences, line
from csviz.figures.figure import Boxes, Figure, Layer, Text
from csviz.figures.palette import mix_colours
from csviz.figures.scene import Scene
from csviz.figures.views.readable.canvas import (
    LETTER_WIDTH,
    LINE_HEIGHT,
    TEXT_SCALES,
    action_colours,
    as_figure,
    least_cost_note,
    no_room,
    text_width,
    wrapped,
)
from csviz.models.readable import wording
from csviz.runtime.rules.scorecard import Scorecard

_MAX_PANES = 4  # the blocks flow down one pane and on into the next, as in a newspaper
# The rest are in pixels, at the normal font size.
_PANE_GAP = 26.0
_MAX_PANE_WIDTH = 330.0  # beyond the room for the points
_MIN_LABEL_WIDTH = 100.0
_BLOCK_GAP = 11.0
_ROW_PADDING = 3.0
_BAR_WIDTH = 70.0
_MIN_CELL_WIDTH = 29.0


@dataclass(frozen=True)
class _Row:
    """One line of a block: a label, and either points or an action."""

    label: str
    points: tuple[int, ...] = ()  # for each class that is scored
    action: int | None = None


@dataclass(frozen=True)
class _Block:
    """A heading with its rows, which are never parted."""

    heading: str
    rows: list[_Row]
    is_shaded: bool = True  # whether its points are also shown by bars or shades


@dataclass(frozen=True)
class _Layout:
    """The sizes that the blocks are drawn at, in pixels."""

    scale: float
    pane_width: float
    points_width: float  # at the right of a pane, for all the classes

    def label_lines(self, text: str) -> list[str]:
        """Break a label or a heading into the lines that fit beside the points."""
        return wrapped(text, self.pane_width - self.points_width, self.scale)

    def row_height(self, text: str) -> float:
        """Return the height of a row with this label."""
        return (len(self.label_lines(text)) * LINE_HEIGHT + _ROW_PADDING) * self.scale

    def block_height(self, block: _Block) -> float:
        """Return the height of a block, with the gap below it."""
        labels = [block.heading, *(row.label for row in block.rows)]
        return sum(map(self.row_height, labels)) + _BLOCK_GAP * self.scale


def draw_scorecard(scene: Scene, rule: Scorecard) -> Figure:
    """Draw the whole scorecard, as large as fits."""
    terms = scene.result.model.terms
    classes = wording.scored_classes(rule)
    title = f"Scorecard of {counted(len(rule.characteristics), 'column')}"
    if len(classes) == 1:
        title += f": points for {whole_name(terms.classes[classes[0]])}"
    found = _fit_blocks(_blocks(rule, terms), [whole_name(terms.classes[index]) for index in classes], scene.plot_size)
    if found is None:
        return no_room(scene, title)

    layout, panes = found
    painter = _Painter(scene, rule, layout)
    pitch = layout.pane_width + _PANE_GAP * layout.scale
    margin = (scene.plot_size[0] - len(panes) * pitch + _PANE_GAP * layout.scale) / 2
    for index, pane in enumerate(panes):
        top = 0.0
        for block in pane:
            painter.paint(block, margin + index * pitch, top)
            top += layout.block_height(block)

    notes = ["To the start, add one line of each column.", wording.probability_sentence(rule, terms, whole_name)]
    if not wording.has_cut_offs(rule, terms):
        notes.append(wording.HIGHEST_TOTAL_SENTENCE if wording.highest_total_wins(terms) else least_cost_note(scene))
    return as_figure(scene, title, painter.layers, join_sentences(notes))


def _blocks(rule: Scorecard, terms: wording.Terms) -> list[_Block]:
    """Return the start, each column, and any cut-offs."""
    classes = wording.scored_classes(rule)
    blocks = [_Block("Start", [_Row("every row", tuple(rule.start[classes].tolist()))], is_shaded=False)]
    for characteristic in rule.characteristics:
        bands = characteristic.bands
        rows = [
            _Row(wording.band_phrase(bands, band, whole_name), tuple(points))
            for band, points in enumerate(characteristic.points[:, classes].tolist())
        ]
        blocks.append(_Block(wording.variable_name(bands, whole_name), rows))
    if wording.has_cut_offs(rule, terms):
        cut_offs = wording.cut_off_rows(rule, terms)
        rows = [_Row(with_minus_signs(f"{totals} ({chances})"), action=action) for totals, action, chances in cut_offs]
        blocks.append(_Block(f"Total (chance of {whole_name(terms.classes[classes[0]])})", rows))
    return blocks


def _fit_blocks(
    blocks: list[_Block], class_names: list[str], size: tuple[float, float]
) -> tuple[_Layout, list[list[_Block]]] | None:
    """Return the layout with the largest text that fits, and the blocks of each pane. Return None if none does."""
    width, height = size
    n_classes = len(class_names)
    labels = [text for block in blocks for text in (block.heading, *(row.label for row in block.rows))]
    words = [word for label in labels for word in label.split()]
    for scale in TEXT_SCALES:
        least = scale * (_BAR_WIDTH + _MIN_CELL_WIDTH if n_classes == 1 else n_classes * _MIN_CELL_WIDTH)
        wanted = max(least, n_classes * (text_width(class_names, scale) + 6)) if n_classes > 1 else least
        min_label_width = max(_MIN_LABEL_WIDTH * scale, text_width(words, scale))
        for n_panes in range(1, _MAX_PANES + 1):
            room = (width - (n_panes - 1) * _PANE_GAP * scale) / n_panes
            if room < min_label_width + least:
                break
            points_width = max(least, min(wanted, room - 1.4 * min_label_width))
            pane_width = min(room, points_width + max(_MAX_PANE_WIDTH * scale, min_label_width))
            layout = _Layout(scale, pane_width, points_width)
            panes = _flow(blocks, layout, height)
            if 0 < len(panes) <= n_panes:
                return layout, panes
    return None


def _flow(blocks: list[_Block], layout: _Layout, height: float) -> list[list[_Block]]:
    """Fill one pane after another. Return no panes if a block is taller than one."""
    panes: list[list[_Block]] = []
    room = 0.0
    for block in blocks:
        block_height = layout.block_height(block)
        if block_height > height:
            return []
        if block_height > room:
            panes.append([])
            room = height
        panes[-1].append(block)
        room -= block_height
    return panes


class _Painter:
    """Turns blocks into `layers`."""

    def __init__(self, scene: Scene, rule: Scorecard, layout: _Layout) -> None:
        self.layers: list[Layer] = []
        self._scene = scene
        self._palette = scene.palette
        self._layout = layout
        model = scene.result.model
        self._terms = model.terms
        self._classes = wording.scored_classes(rule)
        self._colours = [
            self._palette.class_colour(int(np.argsort(model.class_order)[index])) for index in self._classes
        ]
        self._most_points = max((int(np.abs(part.points).max()) for part in rule.characteristics), default=1) or 1
        self._cell_width = layout.points_width / len(self._classes)

    def paint(self, block: _Block, left: float, top: float) -> None:
        """Add a block whose top left corner is here."""
        layout = self._layout
        right = left + layout.pane_width
        bottom = self._label(block.heading, left, top, is_bold=True)
        if len(self._classes) > 1:
            self._class_names(right - layout.points_width, bottom - LINE_HEIGHT * layout.scale / 2)
        self.layers.append(line([left, right], [bottom, bottom], self._palette.grid, self._palette, width=1))
        for row in block.rows:
            top = bottom
            bottom = self._label(row.label, left, top)
            if row.action is not None:
                self._action(row.action, right, top, bottom)
            elif len(row.points) == 1:
                self._bar(row.points[0], right, (top + bottom) / 2, block.is_shaded)
            else:
                self._cells(row.points, right - layout.points_width, top, bottom, block.is_shaded)

    def _label(self, text: str, left: float, top: float, is_bold: bool = False) -> float:
        """Add a row's label, and return where the row ends."""
        layout = self._layout
        for index, part in enumerate(layout.label_lines(text)):
            y = top + (_ROW_PADDING / 2 + (index + 0.5) * LINE_HEIGHT) * layout.scale
            self.layers.append(Text(left, y, part, self._palette.ink, (0, 0.5), is_bold, layout.scale))
        return top + layout.row_height(text)

    def _class_names(self, left: float, y: float) -> None:
        """Head each column of points with its class."""
        scale = 0.9 * self._layout.scale
        n_letters = max(3, int(self._cell_width / (LETTER_WIDTH * scale)))
        for place, index in enumerate(self._classes):
            name = abridged(self._terms.classes[index], n_letters)
            self.layers.append(Text(left + (place + 0.5) * self._cell_width, y, name, self._palette.muted, scale=scale))

    def _bar(self, points: int, right: float, y: float, has_bar: bool) -> None:
        """Add the points of the one scored class, with a bar of their length."""
        scale = self._layout.scale
        start = right - _BAR_WIDTH * scale
        self.layers.append(self._number(points, start - 6 * scale, y, anchor=(1, 0.5)))
        if has_bar and points > 0:
            end = start + _BAR_WIDTH * scale * points / self._most_points
            fill = mix_colours(self._palette.paper, self._colours[0], 0.6)
            self.layers.append(Boxes([(start, end, y - 4.5 * scale, y + 4.5 * scale)], [fill]))

    def _cells(self, points: tuple[int, ...], left: float, top: float, bottom: float, is_shaded: bool) -> None:
        """Add each class's points, shaded in its colour."""
        lefts = [left + place * self._cell_width for place in range(len(points))]
        if is_shaded:
            strengths = [round(0.55 * abs(value) / self._most_points, 2) for value in points]
            fills = [mix_colours(self._palette.paper, *pair) for pair in zip(self._colours, strengths, strict=True)]
            self.layers.append(Boxes([(x + 1, x + self._cell_width - 1, top + 1, bottom) for x in lefts], fills))
        for x, value in zip(lefts, points, strict=True):
            self.layers.append(self._number(value, x + self._cell_width / 2, (top + bottom) / 2))

    def _number(self, points: int, x: float, y: float, anchor: tuple[float, float] = (0.5, 0.5)) -> Text:
        """Return some points as text."""
        colour = self._palette.ink if points else self._palette.muted
        return Text(x, y, with_minus_signs(str(points)), colour, anchor, scale=self._layout.scale)

    def _action(self, action: int, right: float, top: float, bottom: float) -> None:
        """Add an action's name, on its colour."""
        layout = self._layout
        left = right - layout.points_width
        _, fill = action_colours(self._scene, action)
        name = abridged(self._terms.actions[action], 18)
        scale = min(layout.scale, layout.points_width / text_width([name], 1.15))
        self.layers.append(Boxes([(left, right, top + 2, bottom)], [fill]))
        self.layers.append(
            Text((left + right) / 2, (top + bottom) / 2 + 1, name, self._palette.ink, bold=True, scale=scale)
        )
