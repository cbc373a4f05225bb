"""Opening the window from a script or a notebook."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from csviz.costs.matrix import CostMatrix
from csviz.experiment.experiment import Experiment
from csviz.gui import open_window
from csviz.gui.app import require_display
from csviz.readers.arrays import from_arrays
from csviz.scripting.own_model import with_estimator

if TYPE_CHECKING:
    from csviz.gui.window.main_window import MainWindow

_OURS = "csviz-explore"  # marks an application that has no event loop but the one run here


def explore(X: Any, y: Any, costs: CostMatrix | None = None, *, model: Any = None) -> MainWindow | None:
    """Open the window on these rows.

    Parameters
    ----------
    X : DataFrame or array-like of shape (rows, columns)
        Columns of numbers stay numbers, and all others are categories.
    y : array-like of shape (rows,)
    costs : CostMatrix, optional
        The model's own by default, and failing that zero-one.
    model : classifier or str, optional
        Any scikit-learn-compatible classifier or pipeline, which joins the picker; or the name of one of csviz's.

    Returns
    -------
    The window, at once, where Qt is already running (after `%gui qt` in a notebook). Otherwise None, once it is closed.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> window = explore(*load_wine(return_X_y=True, as_frame=True), model=GaussianNB())
    >>> window.findChild(object, "modelPicker").currentText()
    'Your model'
    >>> closed = window.close()
    """
    own_costs = cost if isinstance(cost := getattr(model, "cost", None), CostMatrix) else None
    experiment = Experiment.start(*from_arrays(X, y, own_costs if costs is None else costs))
    if model is not None:
        experiment = experiment.with_model(model) if isinstance(model, str) else with_estimator(experiment, model)
    from PySide6.QtCore import QThread
    from PySide6.QtWidgets import QApplication

    from csviz.gui.runtime import borrowed_interpreter

    if (app := QApplication.instance()) is None:
        require_display()
        app = QApplication(["csviz"])
        app.setObjectName(_OURS)
    if app.objectName() != _OURS or QThread.currentThread().loopLevel():
        return open_window(experiment)
    with borrowed_interpreter():
        open_window(experiment)
        app.exec()
    return None
