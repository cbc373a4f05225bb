"""Templates: the actions, formulas and assumptions of common decisions, filled in for a data set.

Each template looks for one class, the *event*, such as a default, and treats all other classes alike. One of its
quantities, the *stake*, may come from a column. Every value in it is only an example for the user to replace.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from csviz.common.errors import InputError
from csviz.common.text import joined, listed
from csviz.costs.assumptions import Assumption
from csviz.costs.sheet import CostSheet
from csviz.data.dataset import Dataset
from csviz.readers.costs.assumptions import is_column_name
from csviz.readers.costs.cells import parse_assumption, parse_cell
from csviz.runtime.formula import Formula
from csviz.runtime.reading.labels import match_labels


def _example(name: str, value: str, meaning: str) -> Assumption:
    """Return an assumption with the value that a template starts from."""
    return replace(parse_assumption(name, value), meaning=meaning)


@dataclass(frozen=True)
class Template:
    """The table of one kind of decision.

    Attributes
    ----------
    title, summary : str
        Its name in a menu, and a sentence on what it decides.
    rows_noun : str
        What the rows are, in the plural.
    event : str
        What the event class means, to follow "the class for".
    event_pattern, stake_pattern : str
        Regular expressions for the usual names of the event class, and for a word in the name of the stake's column.
    stake : Assumption
        The quantity that a column may give. Without a column it is an assumption like the others.
    assumptions : tuple of Assumption
    formulas : mapping
        By action, the formula for a row of any other class, and then that for a row of the event class.
    gains : bool
        Whether the formulas give profit rather than cost.
    """

    title: str
    summary: str
    rows_noun: str
    event: str
    event_pattern: str
    stake_pattern: str
    stake: Assumption
    assumptions: tuple[Assumption, ...]
    formulas: Mapping[str, tuple[str, str]]
    gains: bool = False

    def guess_event(self, data: Dataset) -> str:
        """Return the only class that is named like the event, or else the rarest class that has rows."""
        named = [name for name in data.classes if re.fullmatch(self.event_pattern, name.strip(), re.IGNORECASE)]
        if len(named) == 1:
            return named[0]
        counts = np.where(data.class_counts > 0, data.class_counts, np.inf)
        return data.classes[int(counts.argmin())]

    def guess_column(self, data: Dataset) -> str | None:
        """Return the column with the shortest name among those that are named like the stake, or None."""
        named = [name for name in stake_columns(data) if re.search(self.stake_pattern, name, re.IGNORECASE)]
        return min(named, key=len, default=None)

    def examples(self, has_column: bool) -> tuple[Assumption, ...]:
        """Return the assumptions that the formulas need, which include the stake unless a column gives it."""
        return self.assumptions if has_column else (self.stake, *self.assumptions)

    def costs(self, data: Dataset, event: str, column: str | None, values: Sequence[Assumption] = ()) -> CostSheet:
        """Return the costs for data in which `event` is the event class, and `column`, if any, holds the stake.

        `values`, if given, take the place of the `examples`.
        """
        all_columns = [column.name for column in data.columns]
        assumptions = []
        spellings = {}
        for assumption in values or self.examples(has_column=column is not None):
            name = assumption.name
            while is_column_name(name, all_columns):
                name = f"assumed_{name}"
            spellings[assumption.name] = name
            assumptions.append(replace(assumption, name=name))
        if column:
            spellings[self.stake.name] = str(Formula(((column,),)))

        names = [assumption.name for assumption in assumptions]
        rows = []
        for formulas in self.formulas.values():
            texts = [re.sub(r"\w+", lambda word: spellings.get(word[0], word[0]), formula) for formula in formulas]
            if_other, if_event = (parse_cell(text, [column] if column else [], assumed=names) for text in texts)
            rows.append(tuple(if_event if name == event else if_other for name in data.classes))
        sheet = CostSheet(data.classes, tuple(rows), tuple(self.formulas), assumptions=tuple(assumptions))
        return sheet.flipped() if self.gains else sheet


def stake_columns(data: Dataset) -> list[str]:
    """Return the names of the columns that could hold a stake: those of numbers, apart from dates and weights."""
    numeric = [column.name for column in data.columns if column.categories is None and not column.is_date]
    return [name for name in numeric if name not in (data.weight, data.current)]


# A review ends in the right action, except for a share of the rows, where it ends in the wrong one.
TEMPLATES = {
    "lending": Template(
        title="Lending",
        summary="Approve a loan, decline it, or have a person review it.",
        rows_noun="applications",
        event="a loan that is not repaid",
        event_pattern=r"bad|default(s|ed)?|charged.off|written.off|unpaid|not.repaid|delinquent",
        stake_pattern=r"amount|amnt|principal|exposure",
        stake=_example("amount", "5000", "the amount of a loan"),
        assumptions=(
            _example("margin", "8%", "what a repaid loan earns, as a share of its amount"),
            _example("loss", "40%..70%", "what a default loses, as a share of its amount"),
            _example("review_fee", "12", "what one review costs"),
            _example("review_error", "30%", "how often a review ends in the wrong decision"),
        ),
        formulas={
            "approve": ("margin * amount", "-(loss * amount)"),
            "decline": ("0", "0"),
            "review": (
                "(1 - review_error) * margin * amount - review_fee",
                "-(review_error * loss * amount + review_fee)",
            ),
        },
        gains=True,
    ),
    "campaign": Template(
        title="Campaign",
        summary="Contact a customer, or skip them.",
        rows_noun="customers",
        event="a customer who responds",
        event_pattern=r"respon(ded|der|se)|bought|buyer|subscribed|converted|donated|accepted",
        stake_pattern=r"value|revenue|profit",
        stake=_example("response_value", "100", "what a response is worth"),
        assumptions=(
            _example("contact_cost", "5", "what one contact costs"),
            _example("uplift", "80%", "the share of responses that would not have come without the contact"),
        ),
        formulas={
            "contact": ("-contact_cost", "uplift * response_value - contact_cost"),
            "skip": ("0", "0"),
        },
        gains=True,
    ),
    "screening": Template(
        title="Screening",
        summary="Clear a patient, refer them, or ask for a second opinion.",
        rows_noun="patients",
        event="a patient who has the condition",
        event_pattern=r"ill|sick|disease[d]?|positive|malignant|abnormal|present",
        stake_pattern=r"harm|missed",
        stake=_example("missed_case", "5000", "the harm of missing a case"),
        assumptions=(
            _example("false_alarm", "400", "the harm of referring a healthy patient"),
            _example("review_fee", "60", "what one second opinion costs"),
            _example("review_error", "20%", "how often a second opinion ends in the wrong decision"),
        ),
        formulas={
            "clear": ("0", "missed_case"),
            "refer": ("false_alarm", "0"),
            "second opinion": ("review_fee + review_error * false_alarm", "review_fee + review_error * missed_case"),
        },
    ),
    "fraud": Template(
        title="Fraud review",
        summary="Allow a payment, block it, or have a person review it.",
        rows_noun="payments",
        event="a fraud",
        event_pattern=r"fraud(ulent)?|chargeback|bad",
        stake_pattern=r"amount|amnt|amt|value|price",
        stake=_example("amount", "200", "the amount of a payment"),
        assumptions=(
            _example("loss", "90%", "what an allowed fraud loses, as a share of its amount"),
            _example("false_alarm", "25", "the harm of blocking a genuine payment"),
            _example("review_fee", "4", "what one review costs"),
            _example("review_error", "10%", "how often a review ends in the wrong decision"),
        ),
        formulas={
            "allow": ("0", "loss * amount"),
            "block": ("false_alarm", "0"),
            "review": ("review_fee + review_error * false_alarm", "review_fee + review_error * loss * amount"),
        },
    ),
    "maintenance": Template(
        title="Maintenance",
        summary="Run a machine on, service it, or inspect it first.",
        rows_noun="checks",
        event="a machine that would fail",
        event_pattern=r"fail(s|ed|ure)?|fault(y)?|broken|breakdown|defective",
        stake_pattern=r"breakdown|downtime.?cost|failure.?cost",
        stake=_example("breakdown", "10000", "what a breakdown costs"),
        assumptions=(
            _example("service_cost", "1000", "what one service costs"),
            _example("inspection_fee", "150", "what one inspection costs"),
            _example("inspection_error", "15%", "how often an inspection ends in the wrong decision"),
        ),
        formulas={
            "run": ("0", "breakdown"),
            "service": ("service_cost", "service_cost"),
            "inspect": (
                "inspection_fee + inspection_error * service_cost",
                "inspection_fee + inspection_error * breakdown + (1 - inspection_error) * service_cost",
            ),
        },
    ),
}


def costs_from_template(data: Dataset, request: Mapping[str, str | None]) -> tuple[CostSheet, list[str]]:
    """Return the costs that the option `template` asks for, and a note on each answer that had to be guessed.

    `request` holds the template's "name", and may hold the event's "class" and the stake's "column". An empty column
    stands for none.
    """
    name = request.get("name")
    if name not in TEMPLATES:
        raise InputError(f"There is no template {name!r}. The templates are {listed(TEMPLATES)}.")
    if unknown := [key for key in request if key not in ("name", "class", "column")]:
        raise InputError(f"A template has no setting {listed(unknown)}. It has 'class' and 'column'.")
    template = TEMPLATES[name]
    notes = []

    if "class" in request:
        (index,) = match_labels([request["class"]], data.classes)
        if index is None:
            raise InputError(f"There is no class {request['class']!r}. The classes are {listed(data.classes)}.")
        event = data.classes[index]
    else:
        event = template.guess_event(data)
        notes.append(f"Took {event!r} as the class for {template.event}. If not, give --template {name},class=CLASS.")
    if len(data.classes) > 2:
        notes.append(f"The template gives all classes other than {event!r} the same costs.")

    if "column" in request:
        column = request["column"] or None
        if column not in (None, *stake_columns(data)):
            raise InputError(f"No column of numbers is called {column!r}. There are {listed(stake_columns(data))}.")
    else:
        column = template.guess_column(data)
        source = f"from the column {column!r}" if column else "to be the same for every row"
        notes.append(f"Took {template.stake.meaning} {source}. If not, give --template {name},column=COLUMN.")
    return template.costs(data, event, column), notes


def example_values_note(costs: CostSheet, given_names: list[str]) -> list[str]:
    """Return a note on those of a template's assumptions that the user has not given, if there are any."""
    examples = [str(assumption) for assumption in costs.assumptions if assumption.name not in given_names]
    return (
        [f"The template's values are only examples: {joined(examples)}. Give yours with --assume."] if examples else []
    )
