"""Opens the window on arrays or a data frame, from a script or a notebook."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

from csviz.costs.matrix import CostMatrix
from csviz.experiment.experiment import Experiment
from csviz.gui import open_window
from csviz.gui.app import require_display
from csviz.readers.arrays import from_arrays
from csviz.scripting.own_model import with_estimator

if TYPE_CHECKING:
    from csviz.gui.window.main_window import MainWindow

_APPLICATION_NAME = "csviz-explore"
# The names under which libraries create a QApplication on a script's behalf. The script runs no event loop for those.
_LIBRARY_APPLICATIONS = (_APPLICATION_NAME, "matplotlib")


def explore(X: Any, y: Any, costs: CostMatrix | None = None, *, model: Any = None) -> MainWindow | None:
    """Open the window on these rows.

    Parameters
    ----------
    X : DataFrame or array-like of shape (n_rows, n_columns)
        Columns of numbers stay numbers, and all others are categories.
    y : array-like of shape (n_rows,)
        The class of each row.
    costs : CostMatrix, optional
        The model's own by default, and failing that zero-one.
    model : classifier or str, optional
        Any scikit-learn-compatible classifier or pipeline, which joins the picker; or the name of one of csviz's.

    Returns
    -------
    MainWindow or None
        The window, at once, where something else runs Qt's event loop: IPython after `%gui qt`, or a program that made
        its own `QApplication`. Otherwise None, once the window is closed.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> window = explore(*load_wine(return_X_y=True, as_frame=True), model=GaussianNB())
    >>> window.findChild(object, "modelPicker").currentText()
    'Your model'
    >>> closed = window.close()
    """
    experiment = _build_experiment(X, y, costs, model)

    from PySide6.QtCore import QEventLoop
    from PySide6.QtWidgets import QApplication

    if QApplication.instance() is None:
        require_display()
        QApplication([_APPLICATION_NAME])
    window = open_window(experiment)
    if _host_runs_event_loop():
        return window
    loop = QEventLoop()  # not the application's own, which would also wait for pyplot's windows
    window.closed.connect(loop.quit)
    try:
        loop.exec()
    finally:
        window.close()
    return None


def _build_experiment(X: Any, y: Any, costs: CostMatrix | None, model: Any) -> Experiment:
    """Return the experiment that `explore` opens for its arguments."""
    if costs is None and isinstance(getattr(model, "cost", None), CostMatrix):
        costs = model.cost
    experiment = Experiment.start(*from_arrays(X, y, costs)).with_opening_model()
    if isinstance(model, str):
        experiment = experiment.with_model(model)
    elif model is not None:
        experiment = with_estimator(experiment, model, X)
    return experiment


def _host_runs_event_loop() -> bool:
    """Return whether the window will get its events if `explore` returns at once."""
    from PySide6.QtCore import QCoreApplication, QThread

    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    is_driven_by_ipython = str(getattr(shell, "active_eventloop", None)).startswith("qt")
    is_running = QThread.currentThread().loopLevel() > 0
    arguments = QCoreApplication.arguments()
    is_made_by_library = bool(arguments) and arguments[0] in _LIBRARY_APPLICATIONS
    return is_driven_by_ipython or is_running or not is_made_by_library
