"""The catalog of models. A line here, or a call of `register`, puts a model in the window and on the command line."""

from csviz.common.errors import InputError
from csviz.common.text import listed
from csviz.models.adversarial.entry import ADVERSARIAL
from csviz.models.blend.entry import BLEND
from csviz.models.external.entry import OWN, SCORES
from csviz.models.kind import ModelKind
from csviz.models.mixture.entry import MIXTURES
from csviz.models.peers.entry import PEERS
from csviz.models.readable.entry import SCORECARD, TREE

MODELS = {kind.name: kind for kind in (ADVERSARIAL, BLEND, *MIXTURES, SCORECARD, TREE, *PEERS)}
# These are offered only in an experiment that has another system's scores, or a person's own classifier.
EXTERNAL_MODELS = {kind.name: kind for kind in (SCORES, OWN)}


def register(kind: ModelKind) -> None:
    """Add a model to the catalog."""
    MODELS[kind.name] = kind


def in_picking_order(kinds: dict[str, ModelKind]) -> dict[str, ModelKind]:
    """Return the kinds with the comparison methods last."""
    return dict(sorted(kinds.items(), key=lambda item: item[1].for_comparison))


def model_kind(name: str) -> ModelKind:
    """Return the model of this name, or raise `InputError`."""
    if name in MODELS:
        return MODELS[name]
    if name in EXTERNAL_MODELS:
        return EXTERNAL_MODELS[name]
    raise InputError(f"There is no model {name!r}. The models are {listed(MODELS, 20)}.")
