"""How finished a result or a picture is."""

from enum import Enum, auto


class Quality(Enum):
    """How much of the full work went into a result or a scene.

    Attributes
    ----------
    FINAL
        All of it. Only final results are saved, exported or kept.
    DRAFT
        An early result, from a sample of the rows or an unfinished fit. The final one is being trained.
    PREVIEW
        A quick stand-in during a drag: a model interpolated between true fits, a limit search without
        refitting, or a map on a coarse lattice. The final one follows the release.
    """

    FINAL = auto()
    DRAFT = auto()
    PREVIEW = auto()
