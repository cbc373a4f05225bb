"""The results that fill in behind the live one: pins, references and the sweep."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from csviz.analysis.baselines import bayes_rule, cost_blind, mixture_pair
from csviz.analysis.sweep import Sweep, sweep, sweep_key
from csviz.common.memo import remembered
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Result
from csviz.experiment.run import run
from csviz.figures.scene import Scene
from csviz.gui.state.session import Session
from csviz.gui.work.worker import Lane

_PAUSE_MS = 120  # a run of quick edits starts no background work
_SMALL = 40_000  # rows × classes × features


class Companions(QObject):
    changed = Signal()

    def __init__(self, session: Session, urgent: Callable[[], bool], parent: QObject) -> None:
        """The work waits while `urgent()`."""
        super().__init__(parent)
        self.blind: Result | None = None
        self.bayes: Result | None = None
        self.mixtures: tuple[Result, Result] | None = None
        self.sweep: Sweep | None = None
        self.lanes = [Lane(name, self, memo=session.memo, gives_way_to=urgent) for name in ("references", "sweep")]
        self._session = session
        self._pins: list[Result] = []
        self._wanted: frozenset[str] = frozenset()
        self._referred: tuple[Result, bool, list[int]] | None = None
        self._swept: object = None
        self._checked: tuple[object, object] = (None, None)
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._start)
        session.experiment_changed.connect(self._keep_pins)
        for signal in (session.experiment_changed, session.result_changed, session.viewpoint_changed):
            signal.connect(self._drop_outdated)

    @property
    def busy(self) -> bool:
        return self._pause.isActive() or any(lane.busy for lane in self.lanes)

    @property
    def pins(self) -> tuple[Result, ...]:
        """Those of the pinned results that are ready."""
        return tuple(filter(None, map(self._pinned, self._session.state.pins)))

    def want(self, ingredients: frozenset[str]) -> None:
        """Which of "sweep" and "mixtures" the figures on show need."""
        if ingredients != self._wanted:
            self._wanted = ingredients
            self._pause.start()

    def _pinned(self, experiment: Experiment) -> Result | None:
        return next((result for result in self._pins if result.experiment is experiment), None)

    def _keep_pins(self) -> None:
        session = self._session
        self._pins = list(filter(None, (self._pinned(pin) or session.known_result(pin) for pin in session.state.pins)))

    def _sweep_key(self) -> object:
        session = self._session
        assert session.viewpoint.cell is not None
        # The data is told apart by identity, which spares the GUI thread a read through it.
        return id(session.experiment.data), sweep_key(
            session.experiment, session.viewpoint.cell, session.viewpoint.rows
        )

    def _drop_outdated(self) -> None:
        experiment, viewpoint = self._session.experiment, self._session.viewpoint
        is_news = experiment is not self._checked[0] or (viewpoint.cell, viewpoint.rows) != self._checked[1]
        self._checked = (experiment, (viewpoint.cell, viewpoint.rows))
        if is_news and self._swept is not None and self._swept != self._sweep_key():
            self.lanes[1].cancel()
            self.sweep = self._swept = None
        if self._referred and self._referred[0] is not self._session.result:
            self.lanes[0].cancel()
            self.bayes = self.mixtures = self._referred = None
        self._pause.start()

    def _start(self) -> None:
        session, result = self._session, self._session.result
        if result is None or not session.is_current or session.gesture or session.state.opened:
            return
        missing = [pin for pin in session.state.pins if self._pinned(pin) is None]
        paired = "mixtures" in self._wanted and result.experiment.kind.family == "mixture"
        if (request := (result, paired, list(map(id, session.state.pins)))) != self._referred:
            self._referred = request
            self.lanes[0].submit(lambda: _references(result, missing, paired), self._take)
        if "sweep" in self._wanted and self._swept is None and (cell := session.viewpoint.cell):
            self._swept, part = self._sweep_key(), session.viewpoint.rows
            self.lanes[1].submit(lambda: _sweeping(result.experiment, cell, part), self._take)

    def _take(self, found: tuple[str, Any]) -> None:
        name, value = found
        if name == "pin":
            self._pins.append(value)
        else:
            setattr(self, name, value)
        self.changed.emit()


def with_quick_references(scene: Scene, needs: frozenset[str]) -> Scene:
    """On small data the references that follow the costs are made with the frame, and so keep up with a drag."""
    result = scene.result
    if not _is_small(result):
        return scene
    paired = "mixtures" in needs and result.experiment.kind.family == "mixture" and not result.draft
    return replace(
        scene,
        bayes=remembered("bayes", lambda: result, lambda: bayes_rule(result)),
        mixtures=remembered("mixtures", lambda: result, lambda: mixture_pair(result)) if paired else None,
    )


def _is_small(result: Result) -> bool:
    return len(result.data) * len(result.data.classes) * len(result.data.features) <= _SMALL


def _references(result: Result, pins: list[Experiment], paired: bool) -> Iterator[tuple[str, Any]]:
    if not _is_small(result):
        yield "bayes", bayes_rule(result)
        if paired:
            yield "mixtures", mixture_pair(result)
    for pin in pins:
        with suppress(ValueError):  # a pin that cannot be trained stays listed, without a figure
            yield "pin", run(pin, isolate=True)
    with suppress(ValueError):
        yield "blind", cost_blind(result)


def _sweeping(experiment: Experiment, cell: tuple[int, int], part: Any) -> Iterator[tuple[str, Sweep]]:
    grown = None
    try:
        for grown in sweep(experiment, cell, part, isolate=True):
            yield "sweep", grown
    except ValueError:  # a cost on the way is past what the model takes: keep the points so far
        if grown:
            yield "sweep", replace(grown, finished=True)
