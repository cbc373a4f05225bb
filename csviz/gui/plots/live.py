"""A plot that shows one view of the newest frame."""

from typing import Any
from weakref import ref

from csviz.figures.figure import Axis, Figure
from csviz.figures.scene import Viewpoint
from csviz.gui.plots.plot import Plot
from csviz.gui.state.history import State
from csviz.gui.work.renderer import Renderer


class LivePlot(Plot):
    def __init__(self, name: str, renderer: Renderer, *, optional: bool = False, **options: Any) -> None:
        """`name` is the view. An `optional` plot hides while that has no meaning for the result."""
        super().__init__(**options)
        self.name = name
        self.is_minor = False  # it may lag a little during a drag
        self.follows_region = False  # otherwise a pan leaves it as it is
        self._renderer, self._session, self._optional = renderer, renderer.session, optional
        self._before_click: tuple[ref[State], Viewpoint] | None = None
        self.follows_costs = True
        renderer.add(self)
        self.area.pressed.connect(self._remember)
        self.export_wanted.connect(lambda: renderer.export_wanted.emit(name))
        self.copied.connect(lambda: self._session.announce("Copied the plot"))
        self.resized.connect(renderer.refresh)
        renderer.frame_ready.connect(self._follow_frame)
        for signal in (renderer.trainer.result_changed, renderer.trainer.worker.changed, self._session.released):
            signal.connect(self._show_stale)
        self._show_stale()
        if optional and renderer.frame and not renderer.frame.has_view(name):
            self.hide()

    def blank(self) -> Figure:
        return Figure("", Axis("", (0, 1), visible=False), Axis("", (0, 1), visible=False))

    def can_export(self) -> bool:
        return self._renderer.is_current

    def _remember(self) -> None:
        self._before_click = ref(self._session.state), self._session.viewpoint

    def _double_clicked(self) -> None:
        """Its first click may have pinned the probe, or set a cost. That was not meant."""
        if self._before_click:
            (state, viewpoint), self._before_click = self._before_click, None
            if self._session.state is not state():
                self._session.undo()
            self._session.change_view(**vars(viewpoint))
            self._session.announce("")
        super()._double_clicked()

    def _show_stale(self) -> None:
        self.layers.setOpacity(0.4 if self._renderer.trainer.is_stale else 1.0)

    def _follow_frame(self) -> None:
        if (frame := self._renderer.frame) is None:
            self.show_figure(self.blank(), self._session.palette)
        elif self._optional and frame.has_view(self.name) == self.isHidden():
            self.setVisible(self.isHidden())
            self._renderer.refresh()
