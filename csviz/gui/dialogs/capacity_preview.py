"""The gains curve in the dialog for scoring, which shows what a count is worth before any row is written."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from csviz.data.dataset import ReadOptions
from csviz.experiment.table_model import TableModel
from csviz.figures.palette import Palette, Style
from csviz.gui.plots.plot import Plot
from csviz.gui.widgets.controls import column, label
from csviz.gui.work.worker import Worker, error_message
from csviz.scoring.capacity import Candidates, allocate, capacities_by_action
from csviz.scoring.column_checks import ColumnsDiffer
from csviz.scoring.plans import Plan, gains_curve, plans_of
from csviz.scoring.score_file import ScoringOptions, candidates_in_file

_NO_AMOUNTS = "The rows will be ranked, but there is no expected total. That needs {}."


class CapacityPreview(QWidget):
    """Shows one action's gains curve, and its plan in words. The file is read once, however the counts then change."""

    count_chosen = Signal(str, int)  # the action, and the count that was clicked

    def __init__(self, model: TableModel, path: str, style: Style) -> None:
        super().__init__()
        self._model = model
        self._path = path
        self._palette = Palette(style, model.costs)
        self._candidates: Candidates | None = None
        self._candidates_key: object = None  # all that the candidates were read under
        self.plan: Plan | None = None
        self.worker = Worker("capacity", self)
        self.plot = Plot()
        self.plot.corner.hide()
        self.plot.setToolTip("Click to set the count")
        self.plot.area.setCursor(Qt.CursorShape.PointingHandCursor)
        self.plot.clicked.connect(self._choose_count)
        self.plot.hide()
        self.sentence = label(wrap=True)
        layout = column(self.plot, self.sentence, spacing=4)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def show_plan(self, action: str, options: ReadOptions, scoring: ScoringOptions) -> None:
        """Work out the plan of one of the actions of `scoring.at_most` in the background, and show it."""
        key = (options, replace(scoring, at_most=dict.fromkeys(scoring.at_most, 0), reasons=0))
        known = self._candidates if key == self._candidates_key else None
        self.sentence.setText("Ranking the rows…")
        work = partial(self._work_out, known, action, options, scoring)
        self.worker.submit(work, partial(self._show_answer, key), self._show_error)

    def _work_out(
        self, candidates: Candidates | None, action: str, options: ReadOptions, scoring: ScoringOptions
    ) -> tuple[Candidates, Plan]:
        """Return the file's candidates, which are read unless they are given, and the action's plan."""
        if candidates is None:
            candidates = candidates_in_file(self._model, self._path, options, scoring)
        capacities = capacities_by_action(scoring.at_most, self._model.costs)
        plans = plans_of(candidates, capacities, allocate(candidates, capacities))
        return candidates, next(plan for plan in plans if plan.action == action)

    def _show_answer(self, key: object, answer: tuple[Candidates, Plan]) -> None:
        """Keep the candidates for the next count, and show the plan."""
        self._candidates_key = key
        self._candidates, plan = answer
        self.plan = plan
        self.plot.setVisible(bool(plan.curve))
        if plan.curve:
            self.plot.show_figure(gains_curve(plan, self._palette), self._palette)
            self.sentence.setText(plan.sentences(self._model.costs))
        elif self._model.is_calibrated:
            self.sentence.setText(_NO_AMOUNTS.format("fewer counts"))
        else:
            self.sentence.setText(_NO_AMOUNTS.format("a model with calibrated probabilities, such as the blend"))

    def _show_error(self, error: Exception) -> None:
        """Say why there is no plan."""
        self.plan = None
        self.plot.hide()
        self.sentence.setText(error.description if isinstance(error, ColumnsDiffer) else error_message(error))

    def _choose_count(self, point: tuple[float, float]) -> None:
        """Announce the count at a clicked point, rounded to two figures so that it looks typed."""
        if self.plan and self.plan.curve:
            count = round(float(f"{max(point[0], 0):.2g}"))
            self.count_chosen.emit(self.plan.action, min(count, self.plan.curve[-1][0]))
