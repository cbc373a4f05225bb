"""What fitting the blend gives, whatever the costs."""

from dataclasses import dataclass

from csviz.common.arrays import Floats, Ints
from csviz.common.text import listed_shares
from csviz.models.blend.rule import Blend


@dataclass(frozen=True)
class FittedBlend:
    blend: Blend
    # (training rows, classes): probabilities from learners that did not train on the row. NaN where there are none,
    # as for the earliest rows in time order.
    held_out: Floats
    fair: Ints  # the rows that have those, from learners that had seen their class
    distinct_rows: int

    @property
    def description(self) -> str:
        if not (shares := self.blend.learner_shares()):
            return "No learner in the blend found a pattern on held-out rows, so it goes by the classes' shares alone."
        return f"The blend is made of: {listed_shares(shares)}."
