"""What the words round a cost table say of its orientation and its sign. Where in doubt, they say nothing."""

import re
from typing import Literal

Side = Literal["predicted", "actual"]
OTHER_SIDE: dict[Side, Side] = {"predicted": "actual", "actual": "predicted"}

_ACTUAL = r"actuals?|true|truth|real|reality|observed|reference"
_PREDICTED = r"predicted|predictions?|predict|pred|decisions?|decided|actions?|classified"
SIDE = re.compile(rf"(?<![a-z])(?:(?P<actual>{_ACTUAL})|{_PREDICTED})(?![a-z])", re.IGNORECASE)
_AXIS = re.compile(
    r"(?:(?P<down>[↓⬇▼]|\b(?:rows?|down|left|vertical)\b)|[→➡▶►]|->|\b(?:col(?:umn)?s?|across|top|horizontal)\b)"
    r"(?P<leads>\s*(?:[:=]|are\b|is\b))?",
    re.IGNORECASE,
)
# "Actual cost" names no axis, and the others give no order.
_DOUBTFUL = re.compile(r"\b(vs|versus|by|given|when|if|against|and)\b|\bas\W*$", re.IGNORECASE)
_OF_COSTS = re.compile(r"\b(cost|loss|penalt|price|payoff|matri|table|profit|gain|benefit|utilit)", re.IGNORECASE)
_GAINS = re.compile(r"(?<![a-z])(profits?|gains?|benefits?|utility|utilities|rewards?)(?![a-z])", re.IGNORECASE)
_COSTS = re.compile(r"(?<![a-z])(costs?|loss(es)?|lost|forgone|foregone|missed|penalt\w+)(?![a-z])", re.IGNORECASE)


def gain_named(text: str) -> str:
    """The word by which this says that the cells are gains. "Lost profit" and "cost and benefit" do not say so."""
    found = _GAINS.search(text)
    return found[0] if found and not _COSTS.search(text) else ""


def side_named(text: str) -> Side | None:
    found = SIDE.search(text)
    return None if found is None else _side(found)


def rows_side(text: str, across: bool = False) -> Side | None:
    """What the rows are, by a corner cell, or by a label that runs `across` the top.

    An arrow or a word such as "columns" places the side next to it. Otherwise the first side named is the label's own.
    """
    text = re.sub(rf"(?i)\({_GAINS.pattern}\)", "", text)  # in "actual (profit)", actual is not the profit's
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", text)
    sides, marks = list(SIDE.finditer(text)), list(_AXIS.finditer(text))
    if not sides:
        return None
    if marks:
        leading = marks[0].start() < sides[0].start()
        return agreed(*(_placed(mark, sides, leading or bool(mark["leads"])) for mark in marks))
    names_both = len(set(map(_side, sides))) == 2
    if _DOUBTFUL.search(text[: sides[-1].end()] if across else text) or (across and names_both):
        return None
    if not names_both and _OF_COSTS.search(text):
        return None
    return OTHER_SIDE[_side(sides[0])] if across else _side(sides[0])


def agreed(*claims: Side | None) -> Side | None:
    made = {claim for claim in claims if claim}
    return made.pop() if len(made) == 1 else None


def _side(found: re.Match[str]) -> Side:
    return "actual" if found["actual"] else "predicted"


def _placed(mark: re.Match[str], sides: list[re.Match[str]], leads: bool) -> Side:
    before = [side for side in reversed(sides) if side.start() < mark.start()]
    after = [side for side in sides if side.start() > mark.start()]
    side = _side((after + before if leads else before + after)[0])
    return side if mark["down"] else OTHER_SIDE[side]
