"""A model's entry in the catalog: its name, its settings, what it can do, and where its fit function is.

An entry names its code by strings, which are imported on first use. So the window can list every model without loading
SciPy or scikit-learn.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from pkgutil import resolve_name
from typing import Any

COMPARISON_METHODS = "Comparison methods"
SCALING_TITLES = {"standard": "Standard", "minmax": "Min–max", "rank": "Rank"}


@dataclass(frozen=True)
class Setting:
    """A control that the window offers for a model: one of `choices`, or a number on a log scale over `span`."""

    name: str
    title: str
    tip: str
    default: Any
    choices: Mapping[Any, str] = field(default_factory=dict)
    span: tuple[float, float] | None = None
    advanced: bool = False


@dataclass(frozen=True, kw_only=True)
class ModelKind:
    """A kind of model, as the window, the command line and the model files know it.

    Attributes
    ----------
    name : str
        The name that `--model` takes and that files store.
    title, summary : str
        What people are shown.
    fit : str
        The fit function, as "module:function". It is called as `fit(rows, costs, settings)` and returns a `Fit`.
        `costs` are in normal form, of shape (n_actions, n_classes) or (n_rows, n_actions, n_classes).
    settings_type : type
        A frozen dataclass with a default for every setting. One of its fields is `random_state`.
    rule_type : type
        The dataclass of the fitted rule, by which a model file is read.
    model_type : str
        The class of the fitted model, as "module:class". A subclass of `FittedModel` adds some of `abilities`.
    settings : tuple of Setting
        The settings that the window offers.
    fixed : mapping
        The settings that distinguish this kind from another with the same fit function.
    choose_settings : str, optional
        A function `(rows, costs, settings, free, thorough)`, as "module:function", that picks values for the settings
        named in `free` by cross-validation.
    settings_to_tune : callable, optional
        Given the settings that a person set, and whether the data has more than two columns, it returns the names of
        those that `choose_settings` should fill.
    wide_defaults : callable, optional
        Given the settings that a person set, it returns the defaults for data of more than two columns.
    takes_extra_actions, takes_row_costs : bool
        Whether it can choose actions that are right for no class, and whether its costs may differ by row.
    is_cost_sensitive : bool
        Whether its decisions depend on the costs at all.
    trains_on_costs : bool, or a function of the settings
        Whether its training depends on the costs. If not, only its rule's `decide` sees them.
    varies_smoothly : bool
        Whether its rule changes smoothly with the costs, so that two fits can be interpolated.
    has_probabilities : bool
        Whether its rule's `evaluate` gives a distribution over the classes, which `predict_proba` returns.
    is_calibrated : bool
        Whether that distribution may be shown as probabilities, and not only as scores.
    keeps_support_vectors : bool
        Whether its rule holds support vectors, which are training rows.
    relative_effort : float
        The time that a prediction takes, relative to a linear model on the same columns.
    interruptible : bool
        Whether its fit can be cancelled at once. If not, part of it runs in a process that can be ended.
    savable : bool
        Whether a model file can hold it.
    for_comparison : bool
        Whether it is listed under `COMPARISON_METHODS`, after the models that people want first.
    """

    name: str
    title: str
    summary: str

    fit: str
    settings_type: type[Any]
    rule_type: type[Any]
    model_type: str = "csviz.models.fitted:FittedModel"

    settings: tuple[Setting, ...] = ()
    fixed: Mapping[str, Any] = field(default_factory=dict)
    choose_settings: str | None = None
    settings_to_tune: Callable[[Mapping[str, Any], bool], tuple[str, ...]] | None = None
    wide_defaults: Callable[[Mapping[str, Any]], Mapping[str, Any]] | None = None

    takes_extra_actions: bool = True
    takes_row_costs: bool = True
    is_cost_sensitive: bool = True
    trains_on_costs: bool | Callable[[Any], bool] = True
    varies_smoothly: bool = False
    has_probabilities: bool = False
    is_calibrated: bool = False
    keeps_support_vectors: bool = False
    relative_effort: float = 1.0
    interruptible: bool = True
    savable: bool = True
    for_comparison: bool = False

    @property
    def parameter_names(self) -> list[str]:
        """The sorted names of all its settings, including those that the window does not offer."""
        return sorted(setting.name for setting in fields(self.settings_type))

    def import_fit(self) -> Callable[..., Any]:
        """Import and return the fit function."""
        return resolve_name(self.fit)
