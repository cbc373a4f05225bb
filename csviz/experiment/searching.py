"""The stage that follows the fit where there are limits: the search for the costs to act on."""

from contextlib import suppress
from dataclasses import dataclass

from csviz.common.cache import HasCache
from csviz.constraints.finding import UnmetLimits
from csviz.constraints.held_out_decisions import HeldOutDecisions, NeedsFit
from csviz.constraints.limit import Limit
from csviz.constraints.limit_search import LimitSearch
from csviz.experiment.table_model import TableModel


@dataclass(frozen=True, eq=False)
class Searcher(HasCache):
    """A model at the person's own costs, with its held-out answers. It outlasts any edit of the limits."""

    own: TableModel
    held_out: HeldOutDecisions

    def within(self, limits: tuple[Limit, ...], confidence: float | None) -> TableModel:
        return self.cached(_within, limits, confidence)

    def roughly_within(self, limits: tuple[Limit, ...], confidence: float | None) -> TableModel:
        """As `within`, but without a fit wherever that finds a rule."""
        return self.guess(limits, confidence, always=True) or self.within(limits, confidence)

    def guess(self, limits: tuple[Limit, ...], confidence: float | None, always: bool) -> TableModel | None:
        """A draft that takes no fit, if there is one. Unless `always`, only where `within` needs more than one."""
        with suppress(UnmetLimits):
            if self.held_out.refits and (always or self._needs_fits(limits, confidence)):
                return _within(self.cached(_rough), limits, confidence)
        return None

    def _needs_fits(self, limits: tuple[Limit, ...], confidence: float | None) -> bool:
        try:
            LimitSearch(self.held_out.remembered(), limits, confidence).find()
        except NeedsFit:
            return True
        return False


def _rough(searcher: Searcher) -> Searcher:
    return Searcher(searcher.own, searcher.held_out.rough())


def _within(searcher: Searcher, limits: tuple[Limit, ...], confidence: float | None) -> TableModel:
    surcharges, finding = LimitSearch(searcher.held_out, limits, confidence).find()
    return searcher.own.surcharged(searcher.held_out.fitted(surcharges), surcharges, finding)
