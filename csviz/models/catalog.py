"""The table of models. A line here, or a call of `register`, puts a model in the window and on the command line."""

from csviz.common.errors import InputError
from csviz.common.text import listed
from csviz.models.adversarial.entry import ADVERSARIAL
from csviz.models.blend.entry import BLEND
from csviz.models.external.entry import OWN, SCORES
from csviz.models.kind import ModelKind
from csviz.models.mixture.entry import MIXTURES
from csviz.models.peers.entry import PEERS

MODELS = {kind.name: kind for kind in (ADVERSARIAL, BLEND, *MIXTURES, *PEERS)}
BROUGHT = {kind.name: kind for kind in (SCORES, OWN)}  # on offer only in an experiment that brings one


def register(kind: ModelKind) -> None:
    MODELS[kind.name] = kind


def in_picking_order(kinds: dict[str, ModelKind]) -> dict[str, ModelKind]:
    return dict(sorted(kinds.items(), key=lambda item: item[1].for_comparison))


def model_kind(name: str) -> ModelKind:
    if name not in MODELS and name not in BROUGHT:
        raise InputError(f"There is no model {name!r}. The models are {listed(MODELS, 20)}.")
    return MODELS.get(name) or BROUGHT[name]


def kind_of(estimator: object) -> ModelKind | None:
    """The first model that is made by exactly this estimator's class."""
    home = f"{type(estimator).__module__}:{type(estimator).__name__}"
    return next((kind for kind in (*MODELS.values(), *BROUGHT.values()) if kind.estimator == home), None)
