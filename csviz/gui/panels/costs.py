"""The cost panel, which holds the cost matrix, a slider for the selected cell, and ways to fill the matrix."""

from __future__ import annotations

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
from csviz.costs.sheet import Place
from csviz.experiment.experiment import Experiment
from csviz.gui.dialogs.template_dialog import TemplateDialog
from csviz.gui.panels.actions import ActionList, add_action
from csviz.gui.panels.assumptions import AssumptionList, AssumptionOffer, TypedCost
from csviz.gui.panels.cost_table import (
    TYPING_HINT,
    CostModel,
    CostTable,
    Span,
    factor_to_position,
    position_to_factor,
    set_factor,
)
from csviz.gui.state.session import Session
from csviz.gui.widgets.controls import (
    check_box,
    column,
    grey_out,
    label,
    set_optional_text,
    strong,
    with_accessible_name,
)
from csviz.gui.widgets.inputs import Slider
from csviz.gui.widgets.sections import Section, panel_heading
from csviz.readers.costs.templates import TEMPLATES, Template

if TYPE_CHECKING:
    from csviz.gui.work.frames import Frame


class CostPanel(QWidget):
    """Shows the cost table, with a sentence and a slider for the selected cell, and a menu for the rest."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._shown_cell: Place | None = None
        # The selected cell's span and value, which stay as they were while the slider is dragged.
        self._span: Span = (0.0, 1.0)
        self._start = Cell(0)
        self._random_seed_offsets = count()
        self._build_table()
        self._build_controls()
        self._build_menu()
        self._lay_out()
        self._connect_signals()
        self._refresh()

    def _build_table(self) -> None:
        """Create the table, and the labels and slider that go with it."""
        self.heading = label("Costs", "heading")
        self._model = CostModel(self._session, self)
        self.table = CostTable(self._session, self._model)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.sentence = label(wrap=True, rich=True)
        self.problem = label(role="problem", wrap=True)
        self.regret = label(wrap=True, rich=True)
        self.regret.setToolTip(
            "Regret is how much more this rule costs than the best rule for the true costs.\n"
            "The figure is an upper bound, which allows for the error in the model's probabilities."
        )
        self.regret.hide()
        self.slider = Slider("Cost of the selected cell", (0, 1), f"Drag this, or the cell itself. {TYPING_HINT}")
        self.slider.setObjectName("costSlider")
        self.offer = AssumptionOffer()
        self.assumptions = AssumptionList(self._session, previous_in_tab_order=self.offer.correct_button)

    def _build_controls(self) -> None:
        """Create the controls that apply to the whole matrix."""
        self.actions_section = Section("Name the actions", lambda: ActionList(self._session))
        self.actions_section.action.setToolTip("Rename the rows of the table, as to approve and decline, or remove one")
        self.unit = with_accessible_name(QLineEdit(placeholderText="unit", maxLength=20), "Unit of the costs")
        self.unit.setToolTip("What the costs are counted in, such as € or hours")
        self.unit.setFixedWidth(64)
        self._costs_are_features = check_box(
            "Cost columns are features too",
            "A cost column that gives the label away is not a feature, unless you ask",
            lambda on: self._session.edit("features", lambda old: replace(old, costs_are_features=on)),
        )

    def _build_menu(self) -> None:
        """Create the menu that holds every other way to change the costs."""
        self.menu = QMenu(self, toolTipsVisible=True)
        self.templates_menu = self.menu.addMenu("Templates")
        self.templates_menu.setToolTipsVisible(True)
        for template in TEMPLATES.values():
            entry = self.templates_menu.addAction(f"{template.title}…", partial(self.ask_for_template, template))
            entry.setToolTip(template.summary)
        presets = QMenu("Presets", self.menu, toolTipsVisible=True)
        self._preset_actions = {
            name: presets.addAction(preset.title, partial(self.use_preset, preset)) for name, preset in PRESETS.items()
        }
        self.menu.addMenu(presets)
        self.menu.addSeparator()
        self.new_action_entry = self.menu.addAction("Add an action", self.add_action)
        self.new_action_entry.setToolTip("A choice that is not a class, such as “refer to a person”")
        self.menu.addAction(self.actions_section.action)
        self.unit_entry = self.menu.addAction("Set the unit", self._ask_for_unit)
        self.unit_entry.setToolTip(self.unit.toolTip())
        self.gains_entry = self.menu.addAction("Show as profit")
        self.gains_entry.setCheckable(True)
        self.gains_entry.setToolTip("Type and read every amount as a gain, where more is better. No decision changes")
        self.gains_entry.triggered.connect(self._show_as_gains)

    def _lay_out(self) -> None:
        """Stack the widgets from top to bottom. The slider is above the sentence, whose height may change in a drag."""
        tip = "Templates, ready-made costs, more actions, the unit and cost files"
        heading = panel_heading(self._session, self.heading, tip, self.menu, self.unit)
        self.setLayout(
            column(
                heading,
                self.table.with_axis_names(),
                self.slider,
                self.problem,
                self.offer,
                self.sentence,
                self.assumptions,
                self.regret,
                self._costs_are_features,
                self.actions_section,
                spacing=5,
            )
        )

    def _connect_signals(self) -> None:
        """Connect the controls to the session, and the session to the panel."""
        self._model.refused.connect(partial(set_optional_text, self.problem))
        self._model.refused.connect(self.offer.hide)
        self._model.name_wanted.connect(self.offer.offer)
        self.offer.mended.connect(self._enter_mended_cost)
        self.table.verticalHeader().sectionDoubleClicked.connect(self._rename_action)
        self.slider.held.connect(self._session.set_dragging)
        self.slider.chosen.connect(self._set_cost_from_slider)
        self.unit.editingFinished.connect(self._set_unit)
        self._session.viewpoint_changed.connect(self._refresh_selected_cell)
        self._session.experiment_changed.connect(self._refresh)

    def add_commands(self, actions: Sequence[QAction]) -> None:
        """Add the window's own commands for costs to the panel's menu, and to the table's context menu."""
        self.menu.addSeparator()
        self.menu.addActions(list(actions))
        self.table.addActions(list(actions))

    def show_model_costs(self, frame: Frame | None) -> None:
        """Show the costs that the frame's model decides by, and its regret, if it has the present actions."""
        result = frame.scene.result if frame else None
        if result and result.model.costs.actions != self._session.experiment.costs.actions:
            result = None
        if self._model.show_model_costs(result.model if result else None):
            self._describe_selected_cell()
        if not self._session.gesture:  # so that the panel holds still during a drag
            set_optional_text(self.regret, " ".join(result.range_summary.regret_sentences(strong)) if result else "")

    def ask_for_template(self, template: Template) -> None:
        """Open the dialog that fills the costs from a template."""
        TemplateDialog(self._session, template, self).open()

    def _enter_mended_cost(self, typed: TypedCost) -> None:
        """Try a refused formula again. It may have another unknown name, which is then offered in its turn."""
        if self._model.enter(typed):
            self._refresh()
            self.table.setFocus()

    def use_preset(self, preset: Preset) -> None:
        """Fill the classes' costs from a preset. The random preset gives other costs each time."""

        def with_preset(old: Experiment) -> Experiment:
            """Return the experiment with the preset's costs."""
            seed = old.seed
            if preset is PRESETS["random"]:
                seed += next(self._random_seed_offsets)
            return old.with_costs(old.costs.with_class_costs(preset.values(old.data.class_counts, seed)))

        self._session.edit("preset", with_preset)

    def add_action(self) -> None:
        """Add an action that is not a class, and select its first cost."""
        if add_action(self._session):
            self.table.setFocus()

    def _rename_action(self, action: int) -> None:
        """Open the list of actions, with the cursor in this one's name."""
        section = self.actions_section
        section.action.setChecked(section.action.isVisible())
        if section.isVisible() and isinstance(section.body, ActionList):
            section.body.start_renaming(action)

    def _ask_for_unit(self) -> None:
        """Show the unit's text box, which is hidden while it is empty, ready to be typed in."""
        self.unit.show()
        self.unit.selectAll()
        self.unit.setFocus()

    def _set_unit(self) -> None:
        """Set the unit of the costs from its text box."""
        unit = self.unit.text().strip()
        self._session.edit("unit", lambda old: old.with_costs(replace(old.costs, unit=unit)))

    def _show_as_gains(self, gains: bool) -> None:
        """Show the same table as profit, or as costs."""
        title = "show as profit" if gains else "show as costs"
        self._session.edit(title, lambda old: old.with_costs(replace(old.costs, gains=gains)))

    def _set_cost_from_slider(self, position: float) -> None:
        """Set the selected cost from the slider's position."""
        cell = self._session.viewpoint.cell
        if cell:
            set_factor(self._session, cell, position_to_factor(position, self._span), self._start)

    def _refresh(self) -> None:
        """Update every control from the experiment."""
        experiment = self._session.experiment
        self.heading.setText(experiment.costs.wording.plural.capitalize())
        self.actions_section.set_available(not self._session.state.opened)
        self.gains_entry.setChecked(experiment.costs.gains)
        self.unit.setText(experiment.costs.unit)
        self.unit.setVisible(bool(experiment.costs.unit) or self.unit.hasFocus())
        self._costs_are_features.setVisible(bool(experiment.leaking_cost_columns))
        self._costs_are_features.setChecked(experiment.costs_are_features)
        for name, action in self._preset_actions.items():
            n_classes = PRESETS[name].classes
            applies = n_classes in (None, len(experiment.costs.classes))
            grey_out(action, "" if applies else f"These costs are for {n_classes} classes.")
        self.offer.hide()  # its formula was for the table as it was
        self._shown_cell = None
        self._refresh_selected_cell()

    def _refresh_selected_cell(self) -> None:
        """Update the sentence and the slider, unless they show the selected cell already."""
        cell = self._session.viewpoint.cell
        if cell is None or cell == self._shown_cell:
            return
        self._shown_cell = cell
        set_optional_text(self.problem, "")
        self._describe_selected_cell()
        if self.slider.isSliderDown():
            return
        costs = self._session.experiment.costs
        action, actual = cell
        self._span = cell_span(costs, action, actual)
        self._start = costs.shown_cells[action][actual]
        self.slider.span = (-1.0 if self._span[0] < 0 else 0.0, 1.0)
        self.slider.show_value(factor_to_position(self._start.factor, self._span))

    def _describe_selected_cell(self) -> None:
        """Show the sentence for the selected cell."""
        cell = self._session.viewpoint.cell
        if cell:
            self.sentence.setText(self._model.sentence(*cell, strong))
