"""Adding, renaming, ordering, recolouring and removing classes and actions, and their shares in use."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QColorDialog, QLineEdit, QWidget

from csviz.common.errors import InputError
from csviz.data.editing import with_new_class, without_class
from csviz.experiment.experiment import Experiment
from csviz.gui.plots.marks import marker_icon
from csviz.gui.state.session import Session
from csviz.gui.widgets.controls import (
    Number,
    boxed,
    button,
    column,
    follow_in_tab_order,
    label,
    named,
    row,
    say,
    tick,
    tool,
)
from csviz.gui.widgets.grey import grey_out


def add_class(session: Session) -> None:
    session.edit("add class", lambda old: old.with_data(with_new_class(old.data, old.costs.actions)))


class ClassList(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.lines: list[_Line] = []
        self._list = column(spacing=2)
        self.problem = label(role="problem", wrap=True)
        self.shares = tick(
            "Other shares in use",
            "Say that classes are rarer or commoner in use than in this data. Training and the costs reported follow",
            self._use_shares,
        )
        self.add_button = button("Add class", "Add a class, to paint its points", lambda: add_class(session))
        self.setLayout(column(self._list, self.problem, self.shares, row(self.add_button, None), spacing=4))
        session.experiment_changed.connect(self._follow)
        session.style_changed.connect(self._follow)
        self._follow()

    def rename(self, action: int, name: str) -> None:
        experiment = self._session.experiment
        if action >= len(experiment.costs.actions) or name == experiment.costs.actions[action]:
            return
        try:
            renamed = experiment.renamed(experiment.costs.actions[action], name)
        except InputError as error:
            self._follow()
            say(self.problem, str(error))
        else:
            self._session.edit("rename", lambda old: renamed)

    def recolour(self, action: int) -> None:
        name = self._session.experiment.costs.actions[action]
        colour = QColorDialog.getColor(QColor(self._session.palette.colour(action)), self, "Colour")
        if colour.isValid():
            self._session.edit("colour", lambda old: replace(old, colours={**old.colours, name: colour.name()}))

    def remove(self, action: int) -> None:
        def change(old: Experiment) -> Experiment:
            name = old.costs.actions[action]
            if name in old.costs.extra_actions:
                return old.with_costs(old.costs.without_action(name))
            return old.with_data(without_class(old.data, name))

        self._session.edit("remove", change)

    def move_up(self, position: int) -> None:
        order = list(self._session.experiment.data.classes)
        order.insert(position - 1, order.pop(position))
        self._session.edit("order", lambda old: old.with_class_order(order))

    def set_share(self, position: int, percent: float) -> None:
        """The other classes keep their proportions, and fill the rest."""
        shares = _shares(self._session.experiment)
        if len(shares) > 1:
            shares *= (1 - percent / 100) / np.delete(shares, position).sum()
            shares[position] = percent / 100
            self._session.edit("class shares", lambda old: replace(old, class_shares=tuple(shares.tolist())))

    def _use_shares(self, on: bool) -> None:
        self._session.edit(
            "class shares", lambda old: replace(old, class_shares=tuple(_shares(old).tolist()) if on else None)
        )

    def _follow(self) -> None:
        experiment, palette = self._session.experiment, self._session.palette
        actions, shares = experiment.costs.actions, _shares(experiment)
        while len(self.lines) < len(actions):
            self.lines.append(_Line(self, len(self.lines)))
            self._list.addWidget(self.lines[-1].box)
            if len(self.lines) > 1:
                follow_in_tab_order(self.lines[-2].remove, self.lines[-1].box)
        for action, line in enumerate(self.lines):
            line.box.setVisible(action < len(actions))
            if action < len(actions):
                line.colour.setIcon(marker_icon(palette.shape(action), palette.colour(action)))
                line.name.setText(actions[action])
                line.name.setCursorPosition(0)
                why = "It is first already." if action == 0 else "Extra actions come after the classes."
                grey_out(line.up, "" if 0 < action < len(shares) else why)
                line.share.setVisible(experiment.class_shares is not None and action < len(shares))
                line.share.show_value(100 * shares[action] if action < len(shares) else 0)
        self.shares.setChecked(experiment.class_shares is not None)
        say(self.problem, "")


class _Line:
    def __init__(self, owner: ClassList, action: int) -> None:
        self.colour = tool("paint", "Change the colour", partial(owner.recolour, action))
        self.name = named(QLineEdit(), "Name")
        self.name.editingFinished.connect(lambda: owner.rename(action, self.name.text().strip()))
        self.share = Number("Share in use", 0.01, 99.99, 1, "%", decimals=2)
        self.share.chosen.connect(partial(owner.set_share, action))
        self.up = tool("up", "Move it up. Ordinal costs follow this order", partial(owner.move_up, action))
        self.remove = tool("close", "Remove it, with any rows", partial(owner.remove, action))
        self.box = boxed(row(self.colour, self.name, self.share, self.up, self.remove, spacing=2))


def _shares(experiment: Experiment) -> np.ndarray:
    shares = np.array(experiment.class_shares or np.maximum(experiment.data.class_counts, 1), dtype=float)
    return shares / shares.sum()
