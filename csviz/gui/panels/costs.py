"""The costs: the table, the selected cell's sentence and slider, and ways to fill the table."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import count
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLineEdit, QMenu, QWidget

from csviz.costs.cell import Cell
from csviz.costs.presets import PRESETS, Preset, cell_span
from csviz.evaluation.ranges import regret_sentences
from csviz.experiment.experiment import Experiment
from csviz.gui.panels.cost_table import TYPING_HINT, CostModel, CostTable, factor_at, position_of, set_factor
from csviz.gui.state.session import Session
from csviz.gui.widgets.controls import Slider, button, column, label, named, row, say, strong, tick
from csviz.gui.widgets.grey import grey_out

if TYPE_CHECKING:
    from csviz.gui.work.frames import Frame


class CostPanel(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._span, self._start = (0.0, 1.0), Cell(0)  # of the selected cell, as a drag found it
        self._random_seeds = count()
        model = self._model = CostModel(session, self)
        self.table = CostTable(session, model)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.sentence, self.problem = label(wrap=True, rich=True), label(role="problem", wrap=True)
        self.regret = label(wrap=True, rich=True)
        self.regret.setToolTip(
            "Regret is how much more this rule costs than the best rule for the true costs.\n"
            "The figure is an upper bound, which allows for the error in the model's probabilities."
        )
        self.regret.hide()
        self.slider = Slider("Cost of the selected cell", (0, 1), f"Drag this, or the cell itself. {TYPING_HINT}")
        self.slider.setObjectName("costSlider")
        self.unit = named(QLineEdit(placeholderText="unit", maxLength=20), "Unit of the costs")
        self.unit.setToolTip("What the costs are counted in, such as € or hours")
        self.unit.setFixedWidth(64)
        self._as_features = tick(
            "Cost columns are features too",
            "A cost column that gives the label away is not a feature, unless you ask",
            lambda on: session.edit("features", lambda old: replace(old, costs_are_features=on)),
        )
        self.menu = QMenu(self, toolTipsVisible=True)
        self._presets = {
            name: self.menu.addAction(preset.title, partial(self.use_preset, preset))
            for name, preset in PRESETS.items()
        }
        presets = button("Presets", "Ready-made costs, files and the clipboard")
        presets.setMenu(self.menu)
        self.add_button = button(
            "Add action", "A choice that is not a class, such as “refer to a person”", self.add_action
        )
        self.setLayout(
            column(
                row(label("Costs", "heading"), None, self.unit),
                self.table.with_axis_names(),
                self.problem,
                self.sentence,
                self.slider,
                self.regret,
                row(presets, self.add_button),
                self._as_features,
                spacing=5,
            )
        )
        model.refused.connect(partial(say, self.problem))
        self.slider.held.connect(session.set_dragging)
        self.slider.chosen.connect(self._slid)
        self.unit.editingFinished.connect(self._name_unit)
        session.viewpoint_changed.connect(self._follow_cell)
        session.experiment_changed.connect(self._follow)
        self._cell: object = None
        self._follow()

    def offer(self, actions: Sequence[QAction]) -> None:
        """The window's own commands for costs, shown beside the presets and on a right click."""
        self.menu.addSeparator()
        self.menu.addActions(list(actions))
        self.table.addActions(list(actions))

    def show_implied(self, frame: "Frame | None") -> None:
        result = frame.scene.result if frame else None
        fits = result and result.model.costs.actions == self._session.experiment.costs.actions
        if self._model.show_implied(result.model if result and fits else None):
            self._say_cell()
        if not self._session.gesture:  # so that the panel holds still under the hand
            say(self.regret, " ".join(regret_sentences(result, strong)) if result and fits else "")

    def use_preset(self, preset: Preset) -> None:
        def change(old: Experiment) -> Experiment:
            seed = old.seed + (next(self._random_seeds) if preset is PRESETS["random"] else 0)
            return old.with_costs(old.costs.with_square(preset.values(old.data.class_counts, seed)))

        self._session.edit("preset", change)

    def add_action(self) -> None:
        if self._session.edit("add action", Experiment.with_new_action):
            self._session.change_view(cell=(len(self._session.experiment.costs.actions) - 1, 0))
            self.table.setFocus()

    def _name_unit(self) -> None:
        self._session.edit("unit", lambda old: old.with_costs(replace(old.costs, unit=self.unit.text().strip())))

    def _slid(self, position: float) -> None:
        if cell := self._session.viewpoint.cell:
            set_factor(self._session, cell, factor_at(position, self._span), self._start)

    def _follow(self) -> None:
        experiment = self._session.experiment
        self.unit.setText(experiment.costs.unit)
        self._as_features.setVisible(bool(experiment.leaking_cost_columns))
        self._as_features.setChecked(experiment.costs_are_features)
        for name, action in self._presets.items():
            wanted = PRESETS[name].classes
            fits = wanted in (None, len(experiment.costs.classes))
            grey_out(action, "" if fits else f"These costs are for {wanted} classes.")
        self._cell = None
        self._follow_cell()

    def _say_cell(self) -> None:
        if cell := self._session.viewpoint.cell:
            self.sentence.setText(self._model.sentence(*cell, strong))

    def _follow_cell(self) -> None:
        costs, cell = self._session.experiment.costs, self._session.viewpoint.cell
        if cell is None or cell == self._cell:
            return
        self._cell = cell
        say(self.problem, "")
        self._say_cell()
        if not self.slider.isSliderDown():
            self._span, self._start = cell_span(costs, *cell), costs.cells[cell[0]][cell[1]]
            self.slider.span = (-1.0 if self._span[0] < 0 else 0.0, 1.0)
            self.slider.show_value(position_of(self._start.factor, self._span))
