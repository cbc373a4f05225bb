"""Applies a printed rule to raw cells as a person would, with nothing from csviz."""

import ast
import re
from datetime import datetime

QUOTED = r"""(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")"""
VARIABLE = rf"(?:(hour|weekday|month) of )?({QUOTED})"
LEVELS = {
    "hour": [str(hour) for hour in range(24)],
    "weekday": ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"],
    "month": ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"],
}


def names_in(text):
    return [ast.literal_eval(name) for name in re.findall(QUOTED, text)]


def holds(phrase, part, cell):
    """Whether a phrase such as "below 5, or blank" names this cell. "any other" is left to the caller."""
    if cell is None:
        return phrase.endswith("blank")
    phrase = phrase.removesuffix(", or blank")
    if part:
        moment = datetime.fromisoformat(cell)
        level = {"hour": moment.hour, "weekday": moment.weekday(), "month": moment.month - 1}[part]
        runs = [run.split(" to ") for run in re.split(", | or ", phrase) if run != "blank"]
        return any(LEVELS[part].index(run[0]) <= level <= LEVELS[part].index(run[-1]) for run in runs)
    if isinstance(cell, str):
        return phrase == "any date" or cell in names_in(phrase)
    if found := re.fullmatch(r"(?:(\S+) to )?below (\S+)", phrase):
        return float(found[1] or "-inf") <= cell < float(found[2])
    if found := re.fullmatch(r"(\S+) or more", phrase):
        return cell >= float(found[1])
    return phrase == "any number"


def cheapest(text, chances, row):
    """The best action under the table of costs or gains at the end of the text."""
    header, *lines = text[text.rindex("\nAction ") + 1 :].splitlines()
    sign = -1 if "highest expected profit" in text else 1
    expected = {}
    for line in lines:
        action, *cells = re.split(r"\s{2,}", line)
        values = [eval(cell, {}, row) for cell in cells]
        pairs = zip(names_in(header), values, strict=True)
        expected[ast.literal_eval(action)] = sign * sum(chances.get(name, 0) * value for name, value in pairs)
    return min(expected, key=lambda action: round(expected[action], 11))


def totals_of(text, row):
    header, start, *lines = text.split("\n\n")[1].splitlines()
    classes = names_in(header)
    totals = [int(points) for points in start.split()[1:]]
    for block in re.split(r"\n(?! )", "\n".join(lines)) if lines else ():
        heading, *bands = block.splitlines()
        part, name = re.fullmatch(VARIABLE, heading).groups()
        bands = [[cell.strip() for cell in band.rsplit(None, len(classes))] for band in bands]
        found = [points for phrase, *points in bands if holds(phrase, part, row[ast.literal_eval(name)])]
        (points,) = found or [points for phrase, *points in bands if "any other" in phrase]
        totals = [total + int(added) for total, added in zip(totals, points, strict=True)]
    return dict(zip(classes, totals, strict=True))


def by_scorecard(text, row):
    totals = totals_of(text, row)
    if "highest total" in text:
        return max(totals, key=totals.get)
    if "\nTotal " in text:
        (total,) = totals.values()
        for line in text[text.index("\nTotal ") + 1 :].splitlines()[1:]:
            span, action, _ = re.split(r"\s{2,}", line)
            ends = [int(end) for end in re.findall(r"-?\d+", span)]
            if span == "any" or (("less" in span or total >= ends[0]) and ("more" in span or total <= ends[-1])):
                return ast.literal_eval(action)
    others = dict.fromkeys(names_in(text[text.rindex("\nAction ") + 1 :].splitlines()[0]), 0)
    odds = {name: 2 ** (total / 10) for name, total in (others | totals).items()}
    return cheapest(text, {name: value / sum(odds.values()) for name, value in odds.items()}, row)


def path_through(text, row):
    """The columns that a tree asks a row about, and the line of its leaf."""
    lines = text.split("\n\n")[1].splitlines()
    place = 0
    asked = []
    while question := re.fullmatch(rf"\s*(?:yes: |no: )?Is {VARIABLE} (.*)\?", lines[place]):
        part, name, phrase = question.groups()
        asked.append(ast.literal_eval(name))
        start = "    " * len(asked) + ("yes" if holds(phrase, part, row[asked[-1]]) else "no")
        place = next(index for index in range(place + 1, len(lines)) if lines[index].startswith(start))
    return asked, lines[place]


def by_tree(text, row):
    _, leaf = path_through(text, row)
    if "decide " in leaf:
        return names_in(leaf)[0]
    chances = {ast.literal_eval(name): float(chance) for name, chance in re.findall(rf"({QUOTED}) ([\d.]+)", leaf)}
    return cheapest(text, chances, row)


def decide(text, row):
    """The action that a printed rule gives a row, which maps names to numbers, texts, or None for a blank."""
    return by_scorecard(text, row) if text.startswith("Scorecard") else by_tree(text, row)
