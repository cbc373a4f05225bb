"""The scorecard, drawn as a card: a block of bands and points for each column, and then the cut-offs."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from csviz.common.text import counted, whole_name, with_minus_signs
from csviz.figures.elements import join_sentences, line
from csviz.figures.figure import Boxes, Figure, Layer, Text
from csviz.figures.headings import ColumnHeadings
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
# These three are multiples of the normal size of text.
_MIN_SCALE_FOR_NAMES = 0.75
_HEADING_SCALE = 0.9
_BOLD_WIDTH = 1.15


@dataclass(frozen=True)
class _Row:
    """One line of a block: a label, and either points or an action."""

    label: str
    points: tuple[int, ...] = ()  # for each class that is scored
    action: int | None = None
    action_name: str = ""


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
    headings: ColumnHeadings  # of the columns of points

    def label_lines(self, text: str) -> list[str]:
        """Break a label or a heading into the lines that fit beside the points."""
        return wrapped(text, self.pane_width - self.points_width, self.scale)

    def action_lines(self, name: str) -> list[str]:
        """Break an action's name into the lines that fit in place of the points."""
        return wrapped(name, self.points_width, _BOLD_WIDTH * self.scale)

    def heading_height(self, block: _Block) -> float:
        """Return the height of a block's heading, with the classes' names beside it."""
        return self._height(max(len(self.label_lines(block.heading)), self.headings.n_lines))

    def row_height(self, row: _Row) -> float:
        """Return the height of a row."""
        return self._height(max(len(self.label_lines(row.label)), len(self.action_lines(row.action_name))))

    def block_height(self, block: _Block) -> float:
        """Return the height of a block, with the gap below it."""
        return self.heading_height(block) + sum(map(self.row_height, block.rows)) + _BLOCK_GAP * self.scale

    def _height(self, n_lines: int) -> float:
        """Return the height of a row of this many lines."""
        return (n_lines * LINE_HEIGHT + _ROW_PADDING) * self.scale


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

    notes = [layout.headings.key, "To the start, add one line of each column."]
    notes.append(wording.probability_sentence(rule, terms, whole_name))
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
        rows = []
        for totals, action, chances in wording.cut_off_rows(rule, terms):
            label = with_minus_signs(f"{totals} ({chances})")
            rows.append(_Row(label, action=action, action_name=whole_name(terms.actions[action])))
        blocks.append(_Block(f"Total (chance of {whole_name(terms.classes[classes[0]])})", rows))
    return blocks


def _fit_blocks(
    blocks: list[_Block], class_names: list[str], size: tuple[float, float]
) -> tuple[_Layout, list[list[_Block]]] | None:
    """Return the layout with the largest text that fits, and the blocks of each pane. Return None if none does.

    Somewhat smaller text is preferred to numbers in place of the classes' names.
    """
    largest = None
    for layout, panes in _fitting_layouts(blocks, class_names, size):
        if largest and layout.scale < _MIN_SCALE_FOR_NAMES:
            break
        if not layout.headings.numbers:
            return layout, panes
        largest = largest or (layout, panes)
    return largest


def _fitting_layouts(
    blocks: list[_Block], class_names: list[str], size: tuple[float, float]
) -> Iterator[tuple[_Layout, list[list[_Block]]]]:
    """Yield each layout that fits, with the blocks of each pane, from the largest text to the smallest."""
    width, height = size
    n_classes = len(class_names)
    rows = [row for block in blocks for row in block.rows]
    labels = [block.heading for block in blocks] + [row.label for row in rows]
    words = " ".join(labels).split()
    action_words = " ".join(row.action_name for row in rows).split() or [""]
    for scale in TEXT_SCALES:
        least = scale * (_BAR_WIDTH + _MIN_CELL_WIDTH if n_classes == 1 else n_classes * _MIN_CELL_WIDTH)
        least = max(least, text_width(action_words, _BOLD_WIDTH * scale))
        wanted = max(least, n_classes * (text_width(class_names, scale) + 6)) if n_classes > 1 else least
        min_label_width = max(_MIN_LABEL_WIDTH * scale, text_width(words, scale))
        for n_panes in range(1, _MAX_PANES + 1):
            room = (width - (n_panes - 1) * _PANE_GAP * scale) / n_panes
            if room < min_label_width + least:
                break
            points_width = max(least, min(wanted, room - 1.4 * min_label_width))
            pane_width = min(room, points_width + max(_MAX_PANE_WIDTH * scale, min_label_width))
            layout = _Layout(scale, pane_width, points_width, _class_headings(class_names, points_width, scale))
            panes = _flow(blocks, layout, height)
            if 0 < len(panes) <= n_panes:
                yield layout, panes


def _class_headings(class_names: list[str], points_width: float, scale: float) -> ColumnHeadings:
    """Return the classes' names, wrapped or else numbered to fit their columns. A lone class is named in the title."""
    if len(class_names) == 1:
        return ColumnHeadings([], {})
    line_length = int(points_width / len(class_names) / (LETTER_WIDTH * _HEADING_SCALE * scale))
    if any(len(word) > line_length for word in " ".join(class_names).split()):
        return ColumnHeadings.numbered(class_names)
    return ColumnHeadings.of(class_names, line_length)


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
        bottom = top + layout.heading_height(block)
        self._label(block.heading, left, (top + bottom) / 2, is_bold=True)
        self._class_names(right - layout.points_width, (top + bottom) / 2)
        self.layers.append(line([left, right], [bottom, bottom], self._palette.grid, self._palette, width=1))
        for row in block.rows:
            top = bottom
            bottom = top + layout.row_height(row)
            self._label(row.label, left, (top + bottom) / 2)
            if row.action is not None:
                self._action(row.action, row.action_name, right, top, bottom)
            elif len(row.points) == 1:
                self._bar(row.points[0], right, (top + bottom) / 2, block.is_shaded)
            else:
                self._cells(row.points, right - layout.points_width, top, bottom, block.is_shaded)

    def _place_lines(self, lines: list[str], middle: float) -> list[tuple[float, str]]:
        """Return each line of text with its y coordinate, so that together they are centred on `middle`."""
        line_height = LINE_HEIGHT * self._layout.scale
        top = middle - len(lines) * line_height / 2
        return [(top + (index + 0.5) * line_height, text) for index, text in enumerate(lines)]

    def _label(self, text: str, left: float, middle: float, is_bold: bool = False) -> None:
        """Add the label of a row whose middle is at this height."""
        layout = self._layout
        for y, part in self._place_lines(layout.label_lines(text), middle):
            self.layers.append(Text(left, y, part, self._palette.ink, (0, 0.5), is_bold, layout.scale))

    def _class_names(self, left: float, middle: float) -> None:
        """Head each column of points with its class."""
        scale = _HEADING_SCALE * self._layout.scale
        for place, heading in enumerate(self._layout.headings.texts):
            x = left + (place + 0.5) * self._cell_width
            for y, part in self._place_lines(heading.splitlines(), middle):
                self.layers.append(Text(x, y, part, self._palette.muted, scale=scale))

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

    def _action(self, action: int, name: str, right: float, top: float, bottom: float) -> None:
        """Add an action's name, on its colour."""
        layout = self._layout
        left = right - layout.points_width
        _, fill = action_colours(self._scene, action)
        self.layers.append(Boxes([(left, right, top + 2, bottom)], [fill]))
        for y, part in self._place_lines(layout.action_lines(name), (top + bottom) / 2):
            self.layers.append(Text((left + right) / 2, y + 1, part, self._palette.ink, bold=True, scale=layout.scale))
