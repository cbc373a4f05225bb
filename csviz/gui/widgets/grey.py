"""Disables a control, with the reason in its tooltip."""

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from csviz.gui.widgets.controls import plain_tip

# Reasons for `grey_out` that several parts of the window give.
SAVED_MODEL = "A saved model holds no rows, so it cannot be changed or judged. Open some data."
UP_TO_DATE = "The model is trained on every edit so far."
NO_STEPS = "This model has no steps to show."


def grey_out(control: QWidget | QAction, reason: str) -> None:
    """Disable a control and its children, and show `reason` as their tooltip.

    An empty `reason` enables the control again, and restores the usual tooltips.
    """
    if reason or control.property("whyGrey"):
        control.setProperty("whyGrey", reason)
        control.setEnabled(not reason)
        for part in (control, *control.findChildren(QWidget)):
            _update_tooltip(part)


def _update_tooltip(control: QWidget | QAction) -> None:
    """Show why the control is disabled, or its usual tooltip if it is not."""
    tip = control.toolTip()
    if tip != control.property("greyTip"):
        # An action without a tooltip of its own reports its title as one.
        is_default = isinstance(control, QAction) and tip == control.iconText()
        control.setProperty("usualTip", "" if is_default else tip)
    reason = _outermost_reason(control)
    control.setProperty("greyTip", plain_tip(reason) if reason else None)
    control.setToolTip(control.property("greyTip" if reason else "usualTip"))


def _outermost_reason(control: QObject | None) -> str:
    """Return the reason of the outermost disabled ancestor, since that one has to be resolved first."""
    if control is None:
        return ""
    return _outermost_reason(control.parent()) or control.property("whyGrey") or ""
