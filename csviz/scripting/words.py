"""Parsing the values of options from the text of a command line, and writing them back as such text."""

import math
import re
from argparse import ArgumentTypeError
from collections.abc import Mapping
from typing import Any

from csviz.common.errors import InputError
from csviz.common.text import exact_number
from csviz.constraints.limit import Limit, parse_share

ON_AVERAGE = "average"  # stands for `confidence=None` among the options, where None means "not given"


def read_setting(text: str) -> tuple[str, Any]:
    """Parse `NAME=VALUE`, where the value may be a number, true, false or none."""
    name, equals, value = text.partition("=")
    if not (equals and name.strip()):
        raise ArgumentTypeError(f"expected NAME=VALUE; got {text!r}")
    return name.strip(), _parse_scalar(value.strip())


def read_assumption(text: str) -> tuple[str, str]:
    """Parse `NAME=VALUE` into the name and the text of its value or range."""
    name, _, value = text.partition("=")
    if not (name.strip() and value.strip()):
        raise ArgumentTypeError(f"expected NAME=VALUE, such as margin=8% or loss=0.4..0.7; got {text!r}")
    return name.strip(), value.strip()


def read_scenario(text: str) -> dict[str, str]:
    """Parse values of assumptions, such as `margin=6%,loss=70%`. A value may hold a comma."""
    return dict(map(read_assumption, re.split(r",(?=\s*[^\W\d]\w*\s*=)", text)))


def read_score(text: str) -> tuple[str, str]:
    """Parse `CLASS=COLUMN`."""
    name, _, column = text.rpartition("=")
    if not (name and column):
        raise ArgumentTypeError(f"expected CLASS=COLUMN; got {text!r}")
    return name, column


def read_share(text: str) -> tuple[str, float]:
    """Parse `CLASS=NUMBER`, where the number may be a percentage."""
    name, _, share = text.rpartition("=")
    number = _parse_number_or_percentage(share)
    if not name or number is None:
        raise ArgumentTypeError(f"expected CLASS=NUMBER; got {text!r}")
    return name, number


def read_template(text: str) -> dict[str, str]:
    """Parse a template's name and answers, such as `lending,class=bad,column=amount`. An answer may hold commas."""
    name, *parts = re.split(r",\s*(class|column)\s*=", text)
    answers = {key: value.strip() for key, value in zip(parts[::2], parts[1::2], strict=True)}
    repeats_a_key = 2 * len(answers) < len(parts)
    if "," in name or repeats_a_key:
        raise ArgumentTypeError(f"expected NAME, and then perhaps ,class=CLASS and ,column=COLUMN; got {text!r}")
    return {"name": name.strip(), **answers}


def read_recipe(text: str) -> dict[str, Any]:
    """Parse a generator's name and settings, such as `moons,overlap=0.7`, into the fields of a `Recipe`."""
    name, *settings = text.split(",")
    return {"generator": name.strip(), **dict(map(read_setting, settings))}


def write_recipe(recipe: Mapping[str, Any]) -> str:
    """Return the text that `read_recipe` parses into these fields."""
    return ",".join(value if key == "generator" else f"{key}={value}" for key, value in recipe.items())


def read_limit(text: str) -> Limit:
    """Parse a limit such as `predicted=A,actual=D,at-most=2%` or `predicted=A,precision-at-least=80%`.

    A name may hold commas.
    """
    before, *parts = re.split(r"(?:^|,)\s*(predicted|actual|at[-_]most|precision[-_]at[-_]least)\s*=", text)
    given = {key.replace("-", "_"): value.strip() for key, value in zip(parts[::2], parts[1::2], strict=True)}
    repeats_a_key = 2 * len(given) < len(parts)
    value_keys = [key for key in given if key not in ("predicted", "actual")]
    if before or not value_keys or repeats_a_key:
        raise ArgumentTypeError(
            "expected predicted=ACTION,actual=CLASS,at-most=2%, with one name or both, or "
            f"predicted=ACTION,precision-at-least=80%; got {text!r}"
        )
    try:
        shares: dict[str, Any] = {key: parse_share(given[key]) for key in value_keys}
        return Limit(predicted=given.get("predicted"), actual=given.get("actual"), **shares)
    except InputError as error:
        raise ArgumentTypeError(str(error).rstrip(".")) from None


def write_limit(limit: Limit) -> str:
    """Return the text that `read_limit` parses into this limit."""
    value_key = "precision-at-least" if limit.is_floor else "at-most"
    parts = {"predicted": limit.predicted, "actual": limit.actual, value_key: exact_number(limit.value)}
    return ",".join(f"{key}={value}" for key, value in parts.items() if value is not None)


def read_confidence(text: str) -> float | str:
    """Read a share, or the word that asks for limits to hold on average."""
    if text.strip().lower() == ON_AVERAGE:
        return ON_AVERAGE
    try:
        return parse_share(text)
    except InputError:
        raise ArgumentTypeError(f"expected a share, such as 0.95 or 95%, or {ON_AVERAGE!r}; got {text!r}") from None


def read_separator(text: str) -> str:
    """Return the separator that a word such as `tab` names, or else the text itself."""
    return {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)


def write_separator(mark: str) -> str:
    """Return the word for a separator that is hard to type, or else the separator itself."""
    return {"\t": "tab", " ": "space"}.get(mark, mark)


def read_values(text: str) -> tuple[float, ...]:
    """Parse numbers or percentages with commas between them."""
    values = []
    for word in text.split(","):
        number = _parse_number_or_percentage(word.strip())
        if number is None:
            raise ArgumentTypeError(f"expected numbers or percentages with commas between them; got {text!r}")
        values.append(number)
    return tuple(values)


def read_names(text: str) -> tuple[str, ...]:
    """Parse a list of names with commas between them."""
    return tuple(name.strip() for name in text.split(",") if name.strip())


def _parse_number_or_percentage(text: str) -> float | None:
    """Return the number that a text such as `0.08` or `8%` spells, or None if it spells none."""
    number = _parse_scalar(text.removesuffix("%"))
    if isinstance(number, bool) or not isinstance(number, int | float):
        return None
    return number / 100 if text.endswith("%") else number


def _parse_scalar(text: str) -> Any:
    """Return the number, boolean or None that the text spells, or else the text."""
    try:
        number = float(text)
    except ValueError:
        return {"true": True, "false": False, "none": None, "null": None}.get(text.lower(), text)
    if not math.isfinite(number):
        raise ArgumentTypeError(f"{text!r} is not a finite number")
    digits = text.strip().lstrip("+-").replace("_", "")
    return int(text) if digits.isdecimal() else number


def read_current_action(text: str) -> tuple[str, str]:
    """Parse `WORD=ACTION`."""
    word, mark, action = text.partition("=")
    if not (word and mark and action):
        raise ArgumentTypeError(f"expected WORD=ACTION, such as approve=good; got {text!r}")
    return word, action
