"""The list of classes, in which they are added, renamed, reordered, recoloured and removed.

It also sets the classes' shares in use, where those differ from their shares in the data.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.data.editing import with_new_class, without_class
from csviz.experiment.experiment import Experiment
from csviz.figures.palette import Palette
from csviz.gui.panels.name_list import NameLine, NameList
from csviz.gui.state.session import Session
from csviz.gui.widgets.controls import (
    boxed,
    button,
    check_box,
    column,
    grey_out,
    row,
    set_optional_text,
    tool,
)
from csviz.gui.widgets.inputs import Number


def add_class(session: Session) -> None:
    """Add a class that has no rows yet."""
    session.edit("add class", lambda old: old.with_data(with_new_class(old.data, old.costs.actions)))


class ClassList(NameList["_ClassLine"]):
    """Shows a line of controls for each class."""

    def __init__(self, session: Session) -> None:
        super().__init__(session, partial(_ClassLine, self))
        self.other_shares = check_box(
            "Other shares in use",
            "Say that classes are rarer or commoner in use than in this data. Training and the costs reported follow",
            self._use_other_shares,
        )
        self.add_button = button("Add class", "Add a class, to paint its points", lambda: add_class(session))
        self.setLayout(
            column(self._lines_layout, self.problem, self.other_shares, row(self.add_button, None), spacing=4)
        )

        session.experiment_changed.connect(self._refresh)
        session.style_changed.connect(self._refresh)
        self._refresh()

    def rename(self, actual: int, name: str) -> None:
        """Rename a class, and the action of predicting it. If that is refused, show the old name and say why."""
        experiment = self._session.experiment
        classes = experiment.costs.classes
        if actual >= len(classes) or name == classes[actual]:
            return
        try:
            renamed = experiment.renamed(classes[actual], name)
        except InputError as error:
            self._refresh()
            set_optional_text(self.problem, str(error))
        else:
            self._session.edit("rename", lambda old: renamed)

    def recolour(self, actual: int) -> None:
        """Ask for a new colour for a class."""
        name = self._session.experiment.costs.classes[actual]
        self._ask_for_colour(name, self._session.palette.class_colour(actual))

    def remove(self, actual: int) -> None:
        """Remove a class together with its rows."""
        self._session.edit("remove", lambda old: old.with_data(without_class(old.data, old.costs.classes[actual])))

    def move_up(self, class_index: int) -> None:
        """Swap a class with the one before it."""
        order = list(self._session.experiment.data.classes)
        moved = order.pop(class_index)
        order.insert(class_index - 1, moved)
        self._session.edit("order", lambda old: old.with_class_order(order))

    def set_share(self, class_index: int, percent: float) -> None:
        """Set one class's share in use. The other classes keep their proportions, and fill the rest."""
        shares = _class_shares(self._session.experiment)
        if len(shares) <= 1:
            return
        share = percent / 100
        shares *= (1 - share) / np.delete(shares, class_index).sum()
        shares[class_index] = share
        self._session.edit("class shares", lambda old: replace(old, class_shares=tuple(shares.tolist())))

    def _use_other_shares(self, enabled: bool) -> None:
        """Turn the shares in use on, starting from those of the data, or turn them off."""

        def with_shares(old: Experiment) -> Experiment:
            """Return the experiment with explicit class shares, or with none."""
            shares = tuple(_class_shares(old).tolist()) if enabled else None
            return replace(old, class_shares=shares)

        self._session.edit("class shares", with_shares)

    def _refresh(self) -> None:
        """Update the lines from the experiment, hiding any that are left over."""
        experiment = self._session.experiment
        palette = self._session.palette
        shares = _class_shares(experiment)
        has_other_shares = experiment.class_shares is not None
        for line in self._show_lines(len(shares)):
            line.show_class(palette, shares[line.index], show_share=has_other_shares)
        self.other_shares.setChecked(has_other_shares)
        set_optional_text(self.problem, "")


class _ClassLine(NameLine):
    """Holds the controls for the class with one index, in the widget `box`."""

    def __init__(self, owner: ClassList, actual: int) -> None:
        super().__init__(actual, "Name", owner.recolour, owner.rename)
        self.share = Number("Share in use", 0.01, 99.99, step=1, suffix="%", decimals=2)
        self.share.chosen.connect(partial(owner.set_share, actual))
        self.up = tool("up", "Move it up. Ordinal costs follow this order", partial(owner.move_up, actual))
        self.remove = tool("close", "Remove it, with any rows", partial(owner.remove, actual))
        self.box = boxed(row(self.colour, self.name, self.share, self.up, self.remove, spacing=2))

    def show_class(self, palette: Palette, share: float, *, show_share: bool) -> None:
        """Show the class's marker, name and share in use."""
        actual = self.index
        self.show_name(palette.costs.classes[actual], palette.class_shape(actual), palette.class_colour(actual))
        grey_out(self.up, "" if actual else "It is first already.")
        self.share.setVisible(show_share)
        self.share.show_value(100 * share)


def _class_shares(experiment: Experiment) -> Floats:
    """Return the classes' shares in use, or else their shares in the data, with shape (n_classes,) and sum 1."""
    shares = np.array(experiment.class_shares or np.maximum(experiment.data.class_counts, 1), dtype=float)
    return shares / shares.sum()
