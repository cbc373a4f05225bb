"""The small tree, drawn as a tree: from the top down or, where that allows larger text, from the left."""

from dataclasses import dataclass, replace

import numpy as np

from csviz.common.cache import cached
from csviz.common.text import counted, whole_name, with_minus_signs
from csviz.data.encoding import stored_rows
from csviz.experiment.result import Result
from csviz.figures.elements import join_sentences, line
from csviz.figures.figure import Boxes, Figure, Layer, Text
from csviz.figures.scene import Scene
from csviz.figures.views.readable.canvas import (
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
from csviz.runtime.rules.tree import QuestionTree

# These are in pixels, at the normal font size.
_PADDING = 5.0  # inside a box
_GAP = 6.0  # between neighbouring boxes
_MAX_BOX_WIDTH = 260.0
_BRANCH_LENGTHS = {True: 20.0, False: 34.0}  # the least room between levels, by whether the tree grows downwards
_MAX_STRETCH = 3.0  # of those lengths, where there is room to spare
_LINE_SPACING = 0.94


@dataclass(frozen=True)
class _Node:
    """What a node says, and where it is in the tree."""

    phrases: list[str]  # the first is bold
    depth: int = 0
    leaves: range = range(0)  # the places, from the first, of the leaves below it
    children: tuple[int, ...] = ()  # yes and no, as indices into the list of nodes
    action: int | None = None


@dataclass(frozen=True)
class _Box:
    """A node as it is drawn, in pixels."""

    lines: list[tuple[str, bool]]  # each with whether it is bold
    centre: np.ndarray  # (x, y)
    size: np.ndarray  # (width, height)


def draw_tree(scene: Scene, rule: QuestionTree) -> Figure:
    """Draw the whole tree, as large as fits."""
    model = scene.result.model
    title = f"Tree of {counted(len(rule.n_rows), 'leaf', 'leaves')}"
    notes = [wording.BLANKS_SENTENCE if rule.questions else "No question is worth asking."]
    if model.costs.columns:
        leaves = _leaves_with_probabilities(scene.result)
        notes += ["A leaf gives probabilities, and counts its training rows.", least_cost_note(scene)]
    else:
        leaves = _leaves_with_actions(rule, model.terms)
        notes.append(f"A leaf gives its training rows, and the {model.costs.wording.noun} that is expected for each.")
    nodes = _nodes(rule, leaves)
    for scale in TEXT_SCALES:
        for grows_down in (True, False):
            boxes = _place(nodes, scale, grows_down, scene.plot_size)
            if boxes:
                return as_figure(scene, title, _layers(scene, nodes, boxes, scale, grows_down), join_sentences(notes))
    return no_room(scene, title)


def _leaves_with_actions(rule: QuestionTree, terms: wording.Terms) -> list[_Node]:
    """Return the leaves under one cost matrix: each with its action, its training rows and their expected cost."""
    leaves = []
    for leaf, action in enumerate(rule.leaf_actions(terms.costs.values, terms.costs.scale).tolist()):
        cost = float(terms.own_costs[action] @ rule.probabilities[leaf])
        facts = _listed([counted(int(rule.n_rows[leaf]), "row"), _cost_phrase(cost, terms)])
        leaves.append(_Node([whole_name(terms.actions[action]), facts], action=action))
    return leaves


@cached(maxsize=1)
def _leaves_with_probabilities(result: Result) -> list[_Node]:
    """Return the leaves where costs differ by row: each with its probabilities, and what its training rows got.

    A leaf has the colour of its commonest action. A model file, which has no rows, gives only how many there were.
    """
    model = result.model
    rule = model.estimator.rule_
    terms = model.terms
    leaf_of_row = rule.leaves(
        model.encoder.transform(stored_rows(model.encoder.inputs, result.data, result.train.rows))
    )
    has_rows = np.array_equal(np.bincount(leaf_of_row, minlength=len(rule.n_rows)), rule.n_rows)
    leaves = []
    for leaf, n_rows in enumerate(rule.n_rows.tolist()):
        probabilities = _listed(wording.leaf_probabilities(rule, leaf, terms, whole_name))
        if not has_rows:
            leaves.append(_Node([probabilities, counted(n_rows, "row")]))
            continue
        outcome = result.train.among(leaf_of_row == leaf)
        counts = np.bincount(model.action_order[outcome.decisions])
        actions = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()
        facts = [f"{counts[action]:,} → {whole_name(terms.actions[action])}" for action in actions]
        leaves.append(
            _Node([probabilities, _listed([*facts, _cost_phrase(outcome.mean_cost, terms)])], action=actions[0])
        )
    return leaves


def _cost_phrase(cost: float, terms: wording.Terms) -> str:
    """Return a leaf's mean cost, as in "cost 0.41"."""
    return with_minus_signs(f"{terms.wording.noun} {terms.wording.amount(cost, 2)}")


def _listed(phrases: list[str]) -> str:
    """Join phrases with commas, so that a line can break only between them."""
    return ", ".join(phrase.replace(" ", "\N{NO-BREAK SPACE}") for phrase in phrases)


def _nodes(rule: QuestionTree, leaves: list[_Node]) -> list[_Node]:
    """Return the questions and the leaves in their places, each after its children, so that the root is last."""
    nodes: list[_Node] = []

    def add(number: int, depth: int, first_leaf: int) -> int:
        """Add a subtree, and return the index of its top."""
        if number >= len(rule.questions):
            leaf = leaves[number - len(rule.questions)]
            nodes.append(replace(leaf, depth=depth, leaves=range(first_leaf, first_leaf + 1)))
            return len(nodes) - 1
        question = rule.questions[number]
        yes_number, no_number = wording.branches(question)
        yes = add(yes_number, depth + 1, first_leaf)
        no = add(no_number, depth + 1, nodes[yes].leaves.stop)
        phrases = [wording.variable_name(question.bands, whole_name), f"{wording.answer_phrase(question, whole_name)}?"]
        nodes.append(_Node(phrases, depth, range(first_leaf, nodes[no].leaves.stop), (yes, no)))
        return len(nodes) - 1

    add(0, 0, 0)
    return nodes


def _place(nodes: list[_Node], scale: float, grows_down: bool, size: tuple[float, float]) -> list[_Box]:
    """Return each node's box, or none if the tree does not fit in this direction at this scale.

    Each leaf has an equal slot *across* the tree, and a question may be as broad as the slots of its leaves. *Along*
    the tree, each box follows its parent after a branch of one length.
    """
    across = 0 if grows_down else 1
    along = 1 - across
    slot = min(size[across] / len(nodes[-1].leaves), _MAX_BOX_WIDTH * scale / (1.5 if grows_down else 4))
    branch = _BRANCH_LENGTHS[grows_down] * scale
    n_levels = 1 + max(node.depth for node in nodes)

    boxes: list[_Box] = []
    for node in nodes:
        breadth = slot * len(node.leaves) - _GAP * scale
        if grows_down:
            max_width = breadth
        else:
            max_width = _MAX_BOX_WIDTH * scale if not node.children else size[0] / n_levels - branch
        box = _box(node, min(max_width, _MAX_BOX_WIDTH * scale), scale)
        if box.size[across] > breadth:
            return []
        middle = np.mean([boxes[child].centre[across] for child in node.children] or [slot * (node.leaves.start + 0.5)])
        reach = (box.size[across] + _GAP * scale) / 2
        box.centre[across] = min(max(middle, slot * node.leaves.start + reach), slot * node.leaves.stop - reach)
        boxes.append(box)

    ends = np.zeros(len(nodes))  # along the tree, without the branches
    starts = np.zeros(len(nodes))
    for index in reversed(range(len(nodes))):
        ends[index] = starts[index] + boxes[index].size[along]
        starts[list(nodes[index].children)] = ends[index]
    depths = np.array([node.depth for node in nodes])
    longest_branch = ((size[along] - 4 - ends) / np.maximum(depths, 1)).min()
    if longest_branch < branch:
        return []
    branch = min(longest_branch, _MAX_STRETCH * branch)
    margin = (size[along] - (ends + depths * branch).max()) / 2
    for box, start, depth in zip(boxes, starts, depths, strict=True):
        box.centre[along] = margin + start + depth * branch + box.size[along] / 2
        box.centre[across] += (size[across] - slot * len(nodes[-1].leaves)) / 2
    return boxes


def _box(node: _Node, max_width: float, scale: float) -> _Box:
    """Return a node's box, not yet placed, with its text wrapped to a width if its words allow."""
    room = max_width - 2 * _PADDING * scale
    lines = [(text, index == 0) for index, phrase in enumerate(node.phrases) for text in wrapped(phrase, room, scale)]
    width = max(text_width([text], scale * (1.08 if is_bold else 1)) for text, is_bold in lines)
    height = len(lines) * LINE_HEIGHT * _LINE_SPACING * scale
    return _Box(lines, np.zeros(2), np.array([width + 2 * _PADDING * scale, height + _PADDING * scale]))


def _layers(scene: Scene, nodes: list[_Node], boxes: list[_Box], scale: float, grows_down: bool) -> list[Layer]:
    """Draw the branches, and over them the boxes with their text."""
    palette = scene.palette
    branches: list[Layer] = []
    labels: list[Layer] = []
    for node, box in zip(nodes, boxes, strict=True):
        for answer, child in zip(("yes", "no"), node.children, strict=False):
            branches += _branch(scene, box, boxes[child], answer, scale, grows_down)
        edge, fill = (palette.muted, palette.paper) if node.action is None else action_colours(scene, node.action)
        x, y = box.centre
        half_width, half_height = box.size / 2
        labels.append(Boxes([(x - half_width, x + half_width, y - half_height, y + half_height)], [fill], edge))
        for index, (text, is_bold) in enumerate(box.lines):
            shift = (index - (len(box.lines) - 1) / 2) * LINE_HEIGHT * _LINE_SPACING * scale
            labels.append(Text(x, y + shift, text, palette.ink, bold=is_bold, scale=scale))
    return [*branches, *labels]


def _branch(scene: Scene, parent: _Box, child: _Box, answer: str, scale: float, grows_down: bool) -> list[Layer]:
    """Draw the line from a question to one of its children, with the answer that takes it."""
    palette = scene.palette
    along = 1 if grows_down else 0
    start = parent.centre[along] + parent.size[along] / 2
    end = child.centre[along] - child.size[along] / 2
    turn = start + min(0.3 * (end - start), end - start - (15 if grows_down else 28) * scale)
    points = np.array([parent.centre, parent.centre, child.centre, child.centre])
    points[:, along] = [start, turn, turn, end]
    x, y = points[2:].mean(axis=0)
    if grows_down:
        is_left = child.centre[0] < parent.centre[0]
        label = Text(
            x + (-4 if is_left else 4), y, answer, palette.muted, (1 if is_left else 0, 0.5), scale=0.9 * scale
        )
    else:
        label = Text(x, y, answer, palette.muted, (0.5, 0), scale=0.9 * scale)
    return [line(points[:, 0], points[:, 1], palette.muted, palette, width=1), label]
