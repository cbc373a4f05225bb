"""Greying a control out, with the reason in its tooltip."""

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from csviz.gui.widgets.controls import plain_tip

SAVED_MODEL = "A saved model holds no rows, so it cannot be changed or judged. Open some data."
UP_TO_DATE = "The model is trained on every edit so far."
NO_STEPS = "This model has no steps to show."


def grey_out(control: QWidget | QAction, why: str) -> None:
    """With an empty `why` it works again, and has its usual tooltip. What a widget holds goes with it."""
    if why or control.property("whyGrey"):
        control.setProperty("whyGrey", why)
        control.setEnabled(not why)
        for part in (control, *control.findChildren(QWidget)):
            _explain(part)


def _explain(control: QWidget | QAction) -> None:
    if (tip := control.toolTip()) != control.property("greyTip"):
        is_default = isinstance(control, QAction) and tip == control.iconText()
        control.setProperty("usualTip", "" if is_default else tip)
    why = _reason(control)
    control.setProperty("greyTip", plain_tip(why) if why else None)
    control.setToolTip(control.property("greyTip" if why else "usualTip"))


def _reason(control: QObject | None) -> str:
    """The outermost one, which has to be dealt with first."""
    return "" if control is None else _reason(control.parent()) or control.property("whyGrey") or ""
