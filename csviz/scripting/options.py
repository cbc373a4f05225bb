"""Every option of an experiment, declared once: its flag, its keyword of `run_experiment`, and its place in a command.

An option that is named after a field of `ReadOptions` or `Experiment` needs only a line in `OPTIONS`: it sets that
field, and "Copy as command" reads it from there. Any other has an `apply` function in `edits.py`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from csviz.common.text import exact_number
from csviz.data.generators import GENERATORS
from csviz.experiment.experiment import Experiment
from csviz.models.catalog import MODELS
from csviz.readers.costs.templates import TEMPLATES
from csviz.scripting import words
from csviz.scripting.edits import (
    Given,
    given_current_actions,
    split_options,
    use_assumptions,
    use_confidence,
    use_current,
    use_current_actions,
    use_features,
    use_limits,
    use_model,
    use_scores,
    use_settings,
    use_shares,
    use_split,
)


@dataclass(frozen=True)
class Option:
    """One option of an experiment: how it is written on a command line, and how it is applied and read back."""

    name: str  # the keyword
    metavar: str | tuple[str, ...] | None  # what follows the flag: its name in the help, the choices, or nothing
    help: str  # {models}, {generators} and {templates} stand for their names
    read: Callable[[str], Any] = str  # one word as a value; as a (key, value) pair where `many` is dict
    write: Callable[[Any], str] = str
    many: type[tuple[Any, ...]] | type[dict[Any, Any]] | None = None  # what a repeatable option gathers into
    spelling: str = ""  # the flag, where it is not the name
    apply: Callable[[Experiment, Given], Experiment] | None = None  # in place of setting the field
    value: Callable[[Experiment], Any] | None = None  # in place of copying the field; None leaves the option out

    @property
    def flag(self) -> str:
        """Return the option's flag, such as `--test-fraction`."""
        return self.spelling or "--" + self.name.replace("_", "-")

    @property
    def described(self) -> str:
        """Return the option's help text."""
        text = self.help.format(
            models=", ".join(MODELS), generators=", ".join(GENERATORS), templates=", ".join(TEMPLATES)
        )
        return f"{text}; repeatable" if self.many else text


def _split_option(
    name: str, metavar: str | tuple[str, ...] | None, help: str, read: Callable[[str], Any] = str
) -> Option:
    """Return one of the options that together choose the test rows."""
    return Option(
        name, metavar, help, read, apply=use_split, value=lambda experiment: split_options(experiment).get(name)
    )


# By the headings of the help. Options take effect in this order.
OPTIONS: dict[str, list[Option]] = {
    "generated data": [
        Option(
            "generate",
            "NAME[,KEY=VALUE...]",
            "instead of a file: {generators}. The keys are rows_per_class, classes, overlap, imbalance, seed and "
            "fresh_rows, which are drawn besides, to test on",
            words.read_recipe,
            words.write_recipe,
        ),
    ],
    "reading data": [
        Option("label", "COLUMN", "the column of classes (default: declared, or guessed)"),
        Option("current", "COLUMN", "the decisions made today, to compare with", apply=use_current),
        Option("weight", "COLUMN", "how many cases each row stands for: counts, or sampling weights"),
        Option("ignore", "COLUMN", "leave a column out", many=tuple),
        Option("numeric", "COLUMN", "use a column as numbers", many=tuple),
        Option("categorical", "COLUMN", "use a column as categories", many=tuple),
        Option("as_written", "COLUMN", "keep all of a column's spellings apart, and NA as a name", many=tuple),
        Option("merge", "COLUMN", "merge a column's spellings that are alike, and read NA as missing", many=tuple),
        Option("month_first", "COLUMN", "read a column's 02/01/2024 as 1 February", many=tuple),
        Option("missing", "COLUMN=VALUE", "a code that means missing; with no VALUE, guess none there", many=tuple),
        Option("sheet", "NAME", "the sheet of a spreadsheet"),
        Option("separator", "MARK", "one character, 'tab' or 'space'", words.read_separator, words.write_separator),
        Option("header_row", "N", "the header's line, from 1; 0 for none", int),
        Option("decimal", "MARK", "the decimal mark: '.' or ','"),
        Option("encoding", "NAME", "the text encoding, such as cp1252"),
        Option("features", "COLUMN", "use only these columns", many=tuple, spelling="--feature", apply=use_features),
    ],
    "costs": [
        Option(
            "costs_as_features",
            None,
            "keep a cost column as a feature even if it gives the label away",
            apply=lambda experiment, given: replace(experiment, costs_are_features=True),
            value=lambda experiment: experiment.costs_are_features and bool(experiment.costs.columns),
        ),
        Option("costs", "FILE", "a cost file", value=lambda experiment: None),  # a command holds its costs as lines
        Option("cost_lines", "CSV", "or its lines, one by one", many=tuple, spelling="--cost-line"),
        Option("cost_rows", ("predicted", "actual"), "what its rows are, if it does not say"),
        Option(
            "template",
            "NAME[,class=CLASS][,column=COLUMN]",
            "instead of a cost file: {templates}. The class is the one to look out for, and the column holds each "
            "row's amount (default: guessed)",
            words.read_template,
        ),
        Option(
            "assume",
            "NAME=VALUE",
            "a named quantity for the costs' formulas: 0.08, 8% or a range such as 0.4..0.7",
            words.read_assumption,
            many=dict,
            apply=use_assumptions,
            value=lambda experiment: {assumption.name: assumption.exact for assumption in experiment.costs.assumptions},
        ),
        Option(
            "scenarios",
            "NAME=VALUE[,...]",
            "also keep the result under these other assumptions, to compare with",
            words.read_scenario,
            many=tuple,
            spelling="--scenario",
        ),
        Option(
            "flip_costs",
            None,
            "read the table as gains, where more is better, although it does not say so",
            apply=lambda experiment, given: experiment.with_new_costs(experiment.costs.flipped()),
            value=lambda experiment: None,  # a command holds its costs as they now are
        ),
        Option(
            "unit",
            "TEXT",
            "the unit of the costs, such as EUR",
            apply=lambda experiment, given: replace(experiment, costs=replace(experiment.costs, unit=given["unit"])),
            value=lambda experiment: experiment.costs.unit or None,
        ),
        Option(
            "rows_a_year", "N", "how many rows are decided in a year, so that totals are a year's", float, exact_number
        ),
        Option(
            "class_shares",
            "CLASS=SHARE",
            "how common a class is in use, for every class",
            words.read_share,
            many=dict,
            spelling="--class-share",
            apply=use_shares,
            value=lambda experiment: (
                experiment.class_shares
                and dict(zip(experiment.costs.classes, map(float, experiment.class_shares), strict=True))
            ),
        ),
        Option(
            "current_actions",
            "WORD=ACTION",
            "the action that a word of --current stands for",
            words.read_current_action,
            many=dict,
            spelling="--current-action",
            apply=use_current_actions,
            value=given_current_actions,
        ),
    ],
    "limits": [
        Option(
            "limits",
            "predicted=ACTION,actual=CLASS,at-most=SHARE",
            "a limit on that cell, such as 2% or 0.02 of the class; without predicted, on the class's mistakes; "
            "without actual, on the action's share of all rows; or predicted=ACTION,precision-at-least=SHARE",
            words.read_limit,
            words.write_limit,
            many=tuple,
            spelling="--limit",
            apply=use_limits,
        ),
        Option(
            "confidence",
            "SHARE",
            "how surely each limit must hold on fresh data (default: 0.95), or 'average' to aim at the limit itself",
            words.read_confidence,
            apply=use_confidence,
            value=lambda experiment: (experiment.confidence or words.ON_AVERAGE) if experiment.limits else None,
        ),
    ],
    "test rows": [
        Option("test", "FILE", "a separate file of test rows"),
        _split_option("test_fraction", "SHARE", "the share held out; 0 for none", float),
        _split_option("folds", "N", "cross-validate; with --split group, by whole groups", int),
        _split_option("split", ("random", "group", "latest"), "which rows are held out"),
        _split_option("split_column", "COLUMN", "the column that names the groups, or orders the rows"),
        _split_option("keep_copies_together", None, "always hold out rows that are the same in every feature together"),
    ],
    "model": [
        Option(
            "scores",
            "CLASS=COLUMN",
            "another system's probabilities or scores for a class, in place of a model; one is enough for two classes",
            words.read_score,
            many=dict,
            apply=use_scores,
        ),
        Option(
            "model",
            "NAME",
            "{models} (default: blend for a data file, adversarial for generated rows)",
            apply=use_model,
            value=lambda experiment: experiment.model,
        ),
        Option(
            "settings",
            "NAME=VALUE",
            "a parameter of the estimator",
            words.read_setting,
            many=dict,
            spelling="--set",
            apply=use_settings,
            value=lambda experiment: {name: np.asarray(value).item() for name, value in experiment.parameters.items()},
        ),
        Option("tune_features", None, "choose the adversarial model's features by cross-validation, not the blend"),
        Option("seed", "N", "for the split and the model (default: 0)", int),
    ],
}


def all_options() -> dict[str, Option]:
    """Return every option by its keyword, in the order in which they take effect."""
    return {option.name: option for group in OPTIONS.values() for option in group}
