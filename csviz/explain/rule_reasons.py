"""Reasons that are read straight off a readable rule: a scorecard's points, and a tree's path."""

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.text import counted
from csviz.experiment.table_model import TableModel
from csviz.explain.reasons import Reasoner, Reasons, next_best_actions
from csviz.models.readable.wording import band_phrase
from csviz.runtime.decisions import Response
from csviz.runtime.rules.bands import Bands
from csviz.runtime.rules.scorecard import Characteristic, Scorecard
from csviz.runtime.rules.tree import QuestionTree


def reasoner_for(model: TableModel) -> "Reasoner | RuleReasoner":
    """Return what finds the reasons for a model's decisions."""
    return RuleReasoner(model) if model.is_readable else Reasoner(model)


class RuleReasoner:
    """Finds the reasons for the decisions of a scorecard or a small tree, as `Reasoner` does for any other model."""

    def __init__(self, model: TableModel) -> None:
        self._model = model
        self.inputs = list(model.inputs)
        widths = [column.width for column in model.encoder.inputs]
        self._input_at = np.repeat(np.arange(len(widths)), widths)  # for each encoded column

    def reasons(self, X: Floats, response: Response, count: int) -> Reasons:
        """Return up to `count` reasons for each row of `X`, of shape (rows, inputs), given the model's `response`."""
        rivals = next_best_actions(response)
        encoded = self._model.encoder.transform(X[:, : len(self._model.features)])
        rule = self._model.estimator.rule_
        columns = np.full((len(X), count), -1)
        remarks = np.full((len(X), count), "", dtype=object)
        if isinstance(rule, QuestionTree):
            self._fill_with_path(rule, encoded, columns, remarks)
        elif rule.characteristics:
            favoured, opposed = self._classes_at_stake(X, response, rivals)
            self._fill_with_points(rule, encoded, favoured, opposed, columns, remarks)
        return Reasons(rivals, columns, remarks)

    def _fill_with_path(self, rule: QuestionTree, encoded: Floats, columns: Ints, remarks: np.ndarray) -> None:
        """Give each row the questions that it was asked, from the first, each with the band that it fell in."""
        nodes = np.zeros(len(encoded), dtype=np.intp)
        depths = np.zeros(len(encoded), dtype=np.intp)
        for index, question in enumerate(rule.questions):
            rows = np.flatnonzero((nodes == index) & (depths < columns.shape[1]))
            bands = question.bands.of_encoded(encoded[rows])
            columns[rows, depths[rows]] = self._input_at[question.bands.position]
            remarks[rows, depths[rows]] = np.array([_band_remark(question.bands, band) for band in (0, 1)])[bands]
            nodes[rows] = np.array(question.children)[bands]
            depths[rows] += 1

    def _classes_at_stake(self, X: Floats, response: Response, rivals: Ints) -> tuple[Ints, Ints]:
        """Return the class that counts most for each decision over its rival, and the one that counts most against."""
        model = self._model
        costs = model.implied_costs_at(model.cost_columns_of(X))
        costs = np.broadcast_to(costs, (len(X), *costs.shape[-2:]))
        rows = np.arange(len(X))
        assert response.probabilities is not None
        gains = (costs[rows, rivals] - costs[rows, response.decisions]) * response.probabilities
        return model.class_order[gains.argmax(axis=1)], model.class_order[gains.argmin(axis=1)]

    def _fill_with_points(
        self, rule: Scorecard, encoded: Floats, favoured: Ints, opposed: Ints, columns: Ints, remarks: np.ndarray
    ) -> None:
        """Rank the columns by how far their points favour the decision, beyond those of their least helpful band."""
        n_classes = len(rule.start)
        leads = np.empty((len(encoded), len(rule.characteristics)), dtype=np.int64)
        texts = np.empty(leads.shape, dtype=object)
        for index, characteristic in enumerate(rule.characteristics):
            bands = characteristic.bands.of_encoded(encoded)
            margins = characteristic.points[:, favoured] - characteristic.points[:, opposed]  # (bands, rows)
            leads[:, index] = margins[bands, np.arange(len(bands))] - margins.min(axis=0)
            cases = (bands * n_classes + favoured) * n_classes + opposed
            _, firsts, case_of_row = np.unique(cases, return_index=True, return_inverse=True)
            by_case = [self._points_remark(characteristic, bands[row], favoured[row], opposed[row]) for row in firsts]
            texts[:, index] = np.array(by_case, dtype=object)[case_of_row]

        order = np.argsort(-leads, axis=1, kind="stable")[:, : columns.shape[1]]
        inputs = np.array([self._input_at[characteristic.bands.position] for characteristic in rule.characteristics])
        columns[:, : order.shape[1]] = np.where(np.take_along_axis(leads, order, axis=1) > 0, inputs[order], -1)
        remarks[:, : order.shape[1]] = np.take_along_axis(texts, order, axis=1)

    def _points_remark(self, characteristic: Characteristic, band: int, favoured: int, opposed: int) -> str:
        """Quote a band's points: those of the scored class or, with more classes, of the two that are at stake."""
        names = self._model.terms.classes
        scored = self._model.estimator.rule_.scored_class
        points = characteristic.points[band].tolist()
        part = f"{characteristic.bands.cycle}: " if characteristic.bands.cycle else ""
        if scored is None:
            against = f"{points[opposed]} for {names[opposed]}"
            return f"{part}{counted(points[favoured], 'point')} for {names[favoured]}, {against}"
        most = int(characteristic.points[:, scored].max())
        return f"{part}{points[scored]} of {counted(most, 'point')} for {names[scored]}"


def _band_remark(bands: Bands, band: int) -> str:
    """Say which band a value fell in, where the value alone does not show it."""
    if bands.cycle:
        return f"{bands.cycle} {band_phrase(bands, band, str)}"
    return band_phrase(bands, band, str).removesuffix(", or blank") if bands.edges else ""
