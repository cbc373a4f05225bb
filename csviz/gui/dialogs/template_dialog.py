"""The dialog that fills in the costs from a template."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QGridLayout, QLayout, QLineEdit, QWidget

from csviz.common.errors import InputError
from csviz.common.text import exact_number
from csviz.experiment.encoded import check_formulas_on_data
from csviz.experiment.experiment import Experiment
from csviz.gui.state.session import Session
from csviz.gui.widgets.controls import column, form, label, set_optional_text, value_box, with_accessible_name
from csviz.gui.widgets.inputs import Choice
from csviz.readers.costs.cells import parse_assumption
from csviz.readers.costs.templates import Template, stake_columns
from csviz.runtime.reading.cells import parse_number


class TemplateDialog(QDialog):
    """Asks which class and column a template should use, and for the values of its assumptions.

    `boxes` holds each assumption's text box, by its name in the template.
    """

    def __init__(self, session: Session, template: Template, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(f"{template.title} template")
        self._session = session
        self._template = template
        self._build_pickers()
        self._build_values()
        self.problem = label(role="problem", wrap=True)
        self.problem.hide()
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel)
        self._lay_out()
        self._show_stake_if_needed()
        self.stake_column.chosen.connect(self._show_stake_if_needed)
        self.buttons.accepted.connect(self.accept)
        self.buttons.rejected.connect(self.reject)
        self.finished.connect(self.deleteLater)

    def _build_pickers(self) -> None:
        """Create the lists of classes and columns, set to the template's guesses, and the boxes for the whole table."""
        template = self._template
        experiment = self._session.experiment
        data = experiment.data
        self.event_class = Choice(f"The class for {template.event}", letters=18)
        self.event_class.show_value(template.guess_event(data), {name: name for name in data.classes})
        self.stake_column = Choice(f"The column for {template.stake.meaning}", letters=18)
        columns = {None: "None: the same for every row"} | {name: name for name in stake_columns(data)}
        self.stake_column.show_value(template.guess_column(data), columns)
        self.unit = QLineEdit(experiment.costs.unit, placeholderText="optional, such as EUR", maxLength=20)
        with_accessible_name(self.unit, "Unit")
        rows_a_year = "" if experiment.rows_a_year is None else exact_number(experiment.rows_a_year)
        self.rows_a_year = QLineEdit(rows_a_year, placeholderText="optional, for a year's totals")
        with_accessible_name(self.rows_a_year, f"{template.rows_noun.capitalize()} a year")

    def _build_values(self) -> None:
        """Create a line for each assumption: its name, a box with its example value, and its meaning."""
        self.boxes: dict[str, QLineEdit] = {}
        self._values = QGridLayout()
        self._values.setVerticalSpacing(4)
        self._values.setColumnStretch(2, 1)
        lines = []
        for assumption in (self._template.stake, *self._template.assumptions):
            box = value_box(assumption.name)
            box.setText(assumption.exact)
            self.boxes[assumption.name] = box
            lines.append((label(assumption.name), box, label(assumption.meaning, "muted")))
        for line, widgets in enumerate(lines):
            for position, widget in enumerate(widgets):
                self._values.addWidget(widget, line, position)
        self._stake_line = lines[0]

    def _lay_out(self) -> None:
        """Put the questions above the assumptions, and the buttons below them."""
        fields = (self.event_class, self.stake_column, self.unit, self.rows_a_year)
        questions = form({field.accessibleName(): field for field in fields})
        parts: list[QWidget | QLayout] = [label(self._template.summary, "title"), questions]
        if len(self._session.experiment.data.classes) > 2:
            parts.append(label("All the other classes get the same costs, which you can edit afterwards.", "muted"))
        values_heading = label("These values are only examples. Type yours, as a number or a range:")
        layout = column(*parts, values_heading, self._values, self.problem, self.buttons, spacing=12)
        layout.setContentsMargins(16, 14, 16, 14)
        self.setLayout(layout)
        self.event_class.setFocus(Qt.FocusReason.OtherFocusReason)

    def _show_stake_if_needed(self) -> None:
        """Ask for the stake's value only while no column gives it."""
        for widget in self._stake_line:
            widget.setVisible(self.stake_column.value is None)

    def accept(self) -> None:
        """Fill in the costs as one edit and close, or stay open and say what is wrong."""
        try:
            filled_in = self._filled_in(self._session.experiment)
        except InputError as error:
            set_optional_text(self.problem, str(error))
            return
        self._session.edit("template", lambda old: filled_in)
        super().accept()

    def _filled_in(self, experiment: Experiment) -> Experiment:
        """Return the experiment with the costs and the rows a year that the answers give."""
        column_name = self.stake_column.value
        examples = self._template.examples(has_column=column_name is not None)
        values = [
            example.revised(parse_assumption(example.name, self.boxes[example.name].text())) for example in examples
        ]
        costs = self._template.costs(experiment.data, self.event_class.value, column_name, values)
        check_formulas_on_data(costs.formulas, experiment.data)
        text = self.rows_a_year.text().strip()
        rows_a_year = parse_number(text, ".") if text else None
        if text and rows_a_year is None:
            raise InputError(f"{self.rows_a_year.accessibleName()} must be a number, such as 20000.")
        with_costs = experiment.with_new_costs(replace(costs, unit=self.unit.text().strip()))
        return replace(with_costs, rows_a_year=rows_a_year)
