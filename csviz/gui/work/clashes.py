"""What the window does about limits that cannot be kept."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt

from csviz.common.text import shortened
from csviz.constraints.finding import UnmetLimits
from csviz.costs.limit import Limit, percent
from csviz.experiment.experiment import Experiment
from csviz.gui.state.notice import Notice
from csviz.gui.state.session import Session

_MOST_OFFERS = 3


def clash_notice(session: Session, error: UnmetLimits, ending: str = "") -> Notice:
    """The message, with a button for each of the nearest limits that can be kept, and one for "on average"."""
    asked = session.experiment

    def loosen(changes: tuple[Limit, ...], old: Experiment) -> Experiment:
        return replace(old, limits=asked.limits, confidence=asked.confidence).with_limits(changes)

    def on_average(old: Experiment) -> Experiment:
        return replace(old, limits=asked.limits, confidence=None)

    offers: dict[str, Callable[[], object]] = {}
    for way in error.nearest[:_MOST_OFFERS]:
        title = f"Use {percent(way[0].at_most)}" if len(way) == 1 else "Use those"
        if title in offers:
            title += " " + way[0].subject(lambda name: shortened(name, 10).replace("&", "&&"))
        offers[title] = partial(session.edit, "limit", partial(loosen, way))
    if error.hold_on_average:
        offers["Keep it on average"] = partial(session.edit, "confidence", on_average)
    return Notice(f"{error.reason} {ending}".strip(), is_problem=True, offers=offers)


def withdraw_limit(session: Session, error: UnmetLimits, last_good: Experiment) -> bool:
    """If the newest step was an edit of the limits of `last_good`, undo it and say why."""
    if session.gesture or session.history.redo_title or session.history.undo_title not in ("limit", "confidence"):
        return False
    if session.history.previous.experiment is not last_good:
        return False
    notice = clash_notice(session, error, "The last rule stays.")
    session.undo()
    session.notify(notice)

    def dismiss() -> None:
        if session.notice is notice:
            session.notify(None)

    session.edited.connect(dismiss, Qt.ConnectionType.SingleShotConnection)  # its offers are for this state alone
    return True
