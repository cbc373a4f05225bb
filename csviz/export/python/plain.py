"""Turning a scorecard or a tree into the plain tables that its exported Python holds."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from csviz.experiment.table_model import TableModel, in_estimator_order
from csviz.export.expressions.columns import refused_codes
from csviz.export.expressions.costs import multiplied_formula
from csviz.export.python.literals import plain_labels
from csviz.runtime.arrays import Floats
from csviz.runtime.plain_model import (
    ActionTree,
    ByCategory,
    ByDatePart,
    ByNumber,
    CutOffCard,
    OddsCard,
    OddsTree,
    PlainColumn,
    PlainCost,
    PlainModel,
)
from csviz.runtime.reading.encoding import UNSEEN, Input, moments_of_levels
from csviz.runtime.reading.new_rows import RowReader
from csviz.runtime.rules.bands import Bands
from csviz.runtime.rules.scorecard import Scorecard
from csviz.runtime.rules.tree import QuestionTree


def can_be_plain(model: TableModel) -> bool:
    """Return whether a model is a scorecard or a tree."""
    return type(model.estimator.rule_) in (Scorecard, QuestionTree)


def as_plain_model(model: TableModel) -> PlainModel:
    """Return the tables of a model that `can_be_plain`."""
    rule = model.estimator.rule_
    reader = model.reader
    return PlainModel(
        rule=_card(rule, model) if isinstance(rule, Scorecard) else _tree(rule, model),
        columns=tuple(_column(feature, reader) for feature in reader.inputs),
        n_features=len(model.features),
        needed_by_costs=tuple(dict.fromkeys(name for formula in reader.row_costs for name in formula.columns)),
    )


def never_true_of_plain(model: PlainModel, has_formulas: bool) -> list[str]:
    """Return the conditions in `plain_model.py` that are false for this model, as source."""
    may_be_true = {
        "self.unit": any(column.unit for column in model.columns),
        "self.missing": any(column.missing for column in model.columns),
        "self.is_date": any(column.is_date for column in model.columns),
        "self.month_first": any(column.month_first for column in model.columns),
        "self.is_flag": any(column.is_flag for column in model.columns),
        "self.categories is not None": any(column.categories is not None for column in model.columns),
        "self.formula": has_formulas,
    }
    return [source for source, is_possible in may_be_true.items() if not is_possible]


def _column(feature: Input, reader: RowReader) -> PlainColumn:
    """Return a column with all that is needed to read it."""
    column = PlainColumn(
        feature.name,
        feature.categories,
        is_date=feature.is_date,
        month_first=feature.name in reader.notation.month_first,
        decimal=reader.decimal_of(feature.name),
        unit=reader.notation.units.get(feature.name, ""),
        missing=tuple(reader.notation.missing.get(feature.name, ())),
    )
    if not feature.is_number:
        return column
    codes_below = max(refused_codes(feature, reader), default=-np.inf) + 1
    return replace(column, is_flag=reader.is_flag(feature), codes_below=codes_below)


def _card(rule: Scorecard, model: TableModel) -> CutOffCard | OddsCard:
    """Return a scorecard with cut-offs if it has them, and otherwise with its costs."""
    if rule.scored_class is None or model.settled.by_row:
        points = [_by_band(part.bands, list(map(tuple, part.points.tolist()))) for part in rule.characteristics]
        return OddsCard(tuple(plain_labels(model.classes_)), tuple(rule.start.tolist()), tuple(points), _costs(model))
    points = [_by_band(part.bands, part.points[:, rule.scored_class].tolist()) for part in rule.characteristics]
    actions = plain_labels(model.actions_)
    cut_offs = rule.cut_offs(_fixed_costs(model), model.estimator.cost_scale_)
    action_from = {total: actions[action] for total, action in cut_offs}
    return CutOffCard(int(rule.start[rule.scored_class]), tuple(points), action_from)


def _tree(rule: QuestionTree, model: TableModel) -> ActionTree | OddsTree:
    """Return a tree with an action at each leaf or, if costs differ by row, with probabilities and its costs."""
    questions = [_by_band(question.bands, question.children) for question in rule.questions]
    if model.settled.by_row:
        nodes = [*questions, *map(tuple, rule.probabilities.tolist())]
        return OddsTree(tuple(plain_labels(model.classes_)), dict(enumerate(nodes)), _costs(model))
    actions = plain_labels(model.actions_)
    leaves = [actions[action] for action in rule.leaf_actions(_fixed_costs(model), model.estimator.cost_scale_)]
    return ActionTree(dict(enumerate([*questions, *leaves])))


def _by_band(bands: Bands, gives: Sequence[Any]) -> ByNumber | ByCategory | ByDatePart:
    """Return a column's table, given what each of its bands gives."""
    feature = bands.column

    def given_to(stored: Sequence[float]) -> list[Any]:
        """Return what the rule gives each of some values in stored form."""
        return [gives[band] for band in replace(bands, position=0).of_encoded(feature.transform(np.array(stored)))]

    [blank] = given_to([np.nan])
    if bands.cycle:
        *known, _ = given_to(moments_of_levels(bands.cycle).tolist())
        return ByDatePart(feature.name, bands.cycle, tuple(known), blank)
    if feature.categories is None:
        return ByNumber(feature.name, bands.edges, tuple(gives[: len(bands.edges) + 1]), blank)
    any_other, *known = given_to([UNSEEN, *range(len(feature.categories))])
    named = {name: given for name, given in zip(feature.categories, known, strict=True) if given != any_other}
    return ByCategory(feature.name, named, any_other, blank)


def _costs(model: TableModel) -> dict[Any, tuple[PlainCost, ...]]:
    """Return each action's cost for each class, in the estimator's order."""
    sheet = model.settled.substituted
    costs = {}
    for name, action in zip(plain_labels(model.actions_), np.argsort(model.action_order), strict=True):
        costs_of_action = []
        for actual in np.argsort(model.class_order):
            cell = sheet.cells[action][actual]
            formula = multiplied_formula(cell).steps if cell.by_row else ()
            surcharge = 0.0 if model.surcharges is None else float(model.surcharges[action, actual])
            costs_of_action.append(PlainCost(float(model.settled.factors[action, actual]), formula, surcharge))
        costs[name] = tuple(costs_of_action)
    return costs


def _fixed_costs(model: TableModel) -> Floats:
    """Return the one cost matrix that a model acts on, in the estimator's order."""
    return in_estimator_order(model.implied_costs_at(), model.costs)
