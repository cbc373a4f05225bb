"""A model's entry in the table of models. It loads no scikit-learn, so that the window can show first."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any

from csviz.common.errors import InputError
from csviz.common.text import listed

COMPARISON_METHODS = "Comparison methods"
SCALING_TITLES = {"standard": "Standard", "minmax": "Min–max", "rank": "Rank"}


@dataclass(frozen=True)
class Setting:
    """An estimator's parameter as the window offers it: one of `choices`, or a number on a log scale over `span`."""

    name: str
    title: str
    tip: str
    default: Any
    choices: Mapping[Any, str] = field(default_factory=dict)
    span: tuple[float, float] | None = None
    advanced: bool = False


@dataclass(frozen=True)
class ModelKind:
    name: str
    title: str
    summary: str
    estimator: str  # "module:class"
    settings: tuple[Setting, ...] = ()
    fixed: Mapping[str, Any] = field(default_factory=dict)  # parameters that make the estimator this model
    # Defaults that have changed, as they were in version 1 model files, whose parameters omit them.
    former_defaults: Mapping[str, Any] = field(default_factory=dict)
    interruptible: bool = True  # otherwise part of its fit runs in a process that can be ended
    savable: bool = True
    for_comparison: bool = False  # listed under `COMPARISON_METHODS`, after the models that people want first
    # From the parameters given, and whether the data is more than a plane, those for `ChoosesSettings` to fill.
    open_settings: Callable[[Mapping[str, Any], bool], tuple[str, ...]] | None = None
    # From the parameters given, those that it takes unasked on data that is more than a plane.
    wide_defaults: Callable[[Mapping[str, Any]], Mapping[str, Any]] | None = None
    core: str | None = None  # "module:class", which the window trains so that it starts sooner

    def estimator_type(self, light: bool = False) -> Any:
        """With `light`, its `Core` alone, where that can be loaded without scikit-learn."""
        return resolve_name((light and self.core) or self.estimator)

    def build(self, light: bool = False, /, **parameters: Any) -> Any:
        """An unfitted estimator."""
        from csviz.models.core import parameter_names

        known = parameter_names(estimator := self.estimator_type(light))
        if unknown := [name for name in parameters if name not in known]:
            settable = [name for name in known if name != "cost"]
            raise InputError(
                f"The model {self.name!r} has no setting {listed(unknown)}. It has {listed(settable, 20)}."
            )
        return estimator(**{**self.fixed, **parameters})
