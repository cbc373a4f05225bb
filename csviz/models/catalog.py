"""The table of models. A line here, or a call of `register`, puts a model in the window and on the command line."""

from csviz.common.errors import InputError
from csviz.common.text import listed
from csviz.models.adversarial.entry import ADVERSARIAL
from csviz.models.kind import ModelKind
from csviz.models.mixture.entry import MIXTURES
from csviz.models.peers.entry import PEERS

MODELS = {kind.name: kind for kind in (ADVERSARIAL, *MIXTURES, *PEERS)}


def register(kind: ModelKind) -> None:
    MODELS[kind.name] = kind


def model_kind(name: str) -> ModelKind:
    if name not in MODELS:
        raise InputError(f"There is no model {name!r}. The models are {listed(MODELS, 20)}.")
    return MODELS[name]
