"""Drawing a fitted model from a script or a notebook."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from csviz.figures.figure import SCREEN_FONT_PIXELS
from csviz.figures.print.panels import complete_scene
from csviz.figures.scene import Scene
from csviz.figures.views.catalog import draw, view_kind
from csviz.scripting.given_rows import result_on

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PIXELS_PER_POINT = 2.5  # sharp on paper and on dense screens


def plot(model: Any, X: Any, y: Any, *, view: str = "predictor", ax: Axes | None = None, row_costs: Any = None) -> Any:
    """Draw one view of a fitted model on these rows, with matplotlib and without Qt.

    Parameters
    ----------
    model : a fitted estimator of csviz's, or the model of `run_experiment` or `load_model`
    X, y : the rows to show and to count, in the form that `fit` took
    view : str
        Any view of `csviz plot`, such as "predictor", "adversary", "confusion" or "roc". Those that need other
        models, such as "sweep", train them on these rows.
    ax : matplotlib.axes.Axes, optional
    row_costs : array-like of shape (rows, actions, classes), optional
        For an estimator that was fitted with them.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> X, y = [[0, 0], [1, 0], [4, 5], [5, 4]], ["a", "a", "b", "b"]
    >>> plot(AdversarialClassifier().fit(X, y), X, y, view="confusion").axes[0].get_title()
    'Confusion, 4 given rows'
    """
    from matplotlib import rcParams

    from csviz.figures.print.on_axes import draw_on, new_axes, size_in_points

    view_kind(view)  # refuses an unknown name before any work
    scene = complete_scene(Scene(result_on(model, X, y, row_costs), on_paper=True), [view])
    axes = new_axes() if ax is None else ax
    width, height = (max(round(side * _PIXELS_PER_POINT), 1) for side in size_in_points(axes))
    density = rcParams["font.size"] * _PIXELS_PER_POINT / SCREEN_FONT_PIXELS
    draw_on(axes, draw(view, replace(scene, pixels=(width, height), density=density)))
    return axes.figure.figure
