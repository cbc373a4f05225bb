"""The list of actions, which are the rows of the cost table, in which they are renamed, recoloured and removed."""

from functools import partial

from csviz.common.errors import InputError
from csviz.common.text import joined, whole_name
from csviz.experiment.experiment import Experiment
from csviz.figures.palette import Palette
from csviz.gui.panels.name_list import NameLine, NameList
from csviz.gui.state.session import Session
from csviz.gui.widgets.controls import (
    boxed,
    button,
    column,
    grey_out,
    label,
    row,
    set_optional_text,
    tool,
)

_MIN_ACTIONS = 2


def add_action(session: Session) -> bool:
    """Add an extra action and select its first cost. Return whether the edit was accepted."""
    is_accepted = session.edit("add action", Experiment.with_new_action)
    if is_accepted:
        session.change_view(cell=(len(session.experiment.costs.actions) - 1, 0))
    return is_accepted


class ActionList(NameList["_ActionLine"]):
    """Shows a line of controls for each action, and says for which classes it is right."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, partial(_ActionLine, self))
        self._shown_key: object = None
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
        self._ask_for_colour(name, self._session.palette.colour(action))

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
        for line in self._show_lines(len(palette.costs.actions)):
            line.show_action(palette)
        set_optional_text(self.problem, "")
        self.summary.setText(_describe_right_actions(palette))


class _ActionLine(NameLine):
    """Holds the controls for the action with one index, in the widget `box`."""

    def __init__(self, owner: ActionList, action: int) -> None:
        super().__init__(action, "Name of the action", owner.recolour, owner.rename)
        self.remove = tool("close", "Remove this action", partial(owner.remove, action))
        self.box = boxed(row(self.colour, self.name, self.remove, spacing=2))

    def show_action(self, palette: Palette) -> None:
        """Show the action's marker and name."""
        actions = palette.costs.actions
        self.show_name(actions[self.index], palette.shape(self.index), palette.colour(self.index))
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
