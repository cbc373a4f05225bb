"""The stage that follows the fit where there are limits: the search for the costs to act on."""

from contextlib import suppress
from dataclasses import dataclass

from csviz.common.stages import Reusing
from csviz.costs.limit import Limit
from csviz.models.search.finding import UnmetLimits
from csviz.models.search.held_out import HeldOut, NeedsFit
from csviz.models.search.limits import LimitSearch
from csviz.models.table_model import TableModel


@dataclass(frozen=True, eq=False)
class Searcher(Reusing):
    """A model at the person's own costs, with its held-out answers. It outlasts any edit of the limits."""

    own: TableModel
    held_out: HeldOut

    def within(self, limits: tuple[Limit, ...], confidence: float | None) -> TableModel:
        return self.reuse(_within, limits, confidence)

    def roughly_within(self, limits: tuple[Limit, ...], confidence: float | None) -> TableModel:
        """As `within`, but without a fit wherever that finds a rule."""
        if self.held_out.refits:
            with suppress(UnmetLimits):
                return _within(Searcher(self.own, self.held_out.rough()), limits, confidence)
        return self.within(limits, confidence)

    def guess(self, limits: tuple[Limit, ...], confidence: float | None) -> TableModel | None:
        """A draft that takes no fit. None if there is no good one, or if `within` will be as quick as a cost edit."""
        with suppress(UnmetLimits):
            try:
                LimitSearch(self.held_out.remembered(), limits, confidence).find()
            except NeedsFit:
                return _within(Searcher(self.own, self.held_out.rough()), limits, confidence)
        return None


def _within(searcher: Searcher, limits: tuple[Limit, ...], confidence: float | None) -> TableModel:
    surcharges, finding = LimitSearch(searcher.held_out, limits, confidence).find()
    return searcher.own.surcharged(searcher.held_out.fitted(surcharges), surcharges, finding)
