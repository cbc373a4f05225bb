"""The list of actions, which are the rows of the cost table, in which they are renamed, recoloured and removed."""

from dataclasses import replace
from functools import partial

from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog, QLineEdit, QWidget

from csviz.common.errors import InputError
from csviz.common.text import joined, whole_name
from csviz.experiment.experiment import Experiment
from csviz.figures.palette import Palette
from csviz.gui.plots.marks import marker_icon
from csviz.gui.state.session import Session
from csviz.gui.widgets.controls import (
    boxed,
    button,
    column,
    follow_in_tab_order,
    grey_out,
    label,
    row,
    set_optional_text,
    tool,
    with_accessible_name,
)

_MIN_ACTIONS = 2


def add_action(session: Session) -> bool:
    """Add an extra action and select its first cost. Return whether the edit was accepted."""
    is_accepted = session.edit("add action", Experiment.with_new_action)
    if is_accepted:
        session.change_view(cell=(len(session.experiment.costs.actions) - 1, 0))
    return is_accepted


def ask_for_colour(session: Session, name: str, current: str, parent: QWidget) -> None:
    """Ask for a new colour for the class or the extra action of this name."""
    colour = QColorDialog.getColor(QColor(current), parent, "Colour")
    if colour.isValid():
        session.edit("colour", lambda old: replace(old, colours={**old.colours, name: colour.name()}))


class ActionList(QWidget):
    """Shows a line of controls for each action, and says for which classes it is right."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._shown_key: object = None
        self.lines: list[_ActionLine] = []

        self._lines_layout = column(spacing=2)
        self.problem = label(role="problem", wrap=True)
        self.summary = label(role="muted", wrap=True)
        self.add_button = button("Add action", "Add a choice, such as a review", lambda: add_action(session))
        self.setLayout(column(self._lines_layout, self.problem, self.summary, row(self.add_button, None), spacing=4))

        session.experiment_changed.connect(self._refresh)
        session.style_changed.connect(self._refresh)
        self._refresh()

    def start_renaming(self, action: int) -> None:
        """Put the cursor in an action's name, ready to be typed over."""
        self.lines[action].name.selectAll()
        self.lines[action].name.setFocus()

    def rename(self, action: int, name: str) -> None:
        """Rename an action, but not a class of the same name. If that is refused, show the old name and say why."""
        experiment = self._session.experiment
        actions = experiment.costs.actions
        if action >= len(actions) or name == actions[action]:
            return
        try:
            renamed = experiment.with_action_renamed(actions[action], name)
        except InputError as error:
            self.lines[action].name.setText(actions[action])
            set_optional_text(self.problem, str(error))
        else:
            self._session.edit("rename", lambda old: renamed)

    def recolour(self, action: int) -> None:
        """Ask for a new colour for an action, which it shares with the class for which it is right."""
        costs = self._session.experiment.costs
        actual = costs.class_of(action)
        name = costs.actions[action] if actual is None else costs.classes[actual]
        ask_for_colour(self._session, name, self._session.palette.colour(action), self)

    def remove(self, action: int) -> None:
        """Remove an action, with any limits on it. Every class keeps its rows."""
        name = self._session.experiment.costs.actions[action]
        self._session.edit("remove action", lambda old: old.with_costs(old.costs.without_action(name)))

    def _refresh(self) -> None:
        """Update the lines from the experiment, hiding any that are left over. Most edits of a cost change nothing."""
        palette = self._session.palette
        key = (palette.costs.outline, palette.style, palette.colours)
        if key == self._shown_key:
            return
        self._shown_key = key
        n_actions = len(palette.costs.actions)
        while len(self.lines) < n_actions:
            self._add_line()
        for action, line in enumerate(self.lines):
            line.box.setVisible(action < n_actions)
            if action < n_actions:
                line.show_action(palette)
        set_optional_text(self.problem, "")
        self.summary.setText(_describe_right_actions(palette))

    def _add_line(self) -> None:
        """Add the controls for one more action."""
        line = _ActionLine(self, len(self.lines))
        self.lines.append(line)
        self._lines_layout.addWidget(line.box)
        if len(self.lines) > 1:
            follow_in_tab_order(self.lines[-2].remove, line.box)


class _ActionLine:
    """Holds the controls for the action with one index, in the widget `box`."""

    def __init__(self, owner: ActionList, action: int) -> None:
        self._action = action
        self.colour = tool("paint", "Change the colour", partial(owner.recolour, action))
        self.name = with_accessible_name(QLineEdit(), "Name of the action")
        self.name.editingFinished.connect(lambda: owner.rename(action, self.name.text().strip()))
        self.remove = tool("close", "Remove this action", partial(owner.remove, action))
        self.box = boxed(row(self.colour, self.name, self.remove, spacing=2))

    def show_action(self, palette: Palette) -> None:
        """Show the action's marker and name."""
        actions = palette.costs.actions
        self.colour.setIcon(marker_icon(palette.shape(self._action), palette.colour(self._action)))
        self.name.setText(actions[self._action])
        self.name.setCursorPosition(0)
        grey_out(self.remove, "" if len(actions) > _MIN_ACTIONS else "A decision needs two actions to choose from.")


def _describe_right_actions(palette: Palette) -> str:
    """Say which action is right for each class or, while the actions are the classes, that they can be renamed."""
    costs = palette.costs
    if costs.predicts_classes:
        return "Name them for what you do, such as approve and decline. The classes keep their names."
    pairs = [
        f"{whole_name(costs.actions[action])} for {whole_name(name)}"
        for name, action in zip(costs.classes, costs.right_actions, strict=True)
    ]
    best = "most profitable" if costs.gains else "cheapest"
    return f"A class's right action is its {best}: {joined(pairs)}."
