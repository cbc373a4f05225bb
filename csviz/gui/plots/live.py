"""The plot that follows the newest frame. It shows one named view, which the `Renderer` draws for it."""

from collections.abc import Callable
from weakref import ref

from PySide6.QtCore import QPointF
from PySide6.QtGui import QHideEvent

from csviz.figures.figure import Figure, Region
from csviz.figures.palette import Palette
from csviz.figures.scene import Viewpoint
from csviz.gui.plots.area import EMPTY_FIGURE
from csviz.gui.plots.plot import Plot
from csviz.gui.state.history import State
from csviz.gui.work.renderer import Renderer

_STALE_OPACITY = 0.4


class LivePlot(Plot):
    """Shows one view of the newest frame, faded while the result is out of date."""

    def __init__(
        self, name: str, renderer: Renderer, *, optional: bool = False, captioned: bool = True, is_map: bool = False
    ) -> None:
        """Create a plot of the view `name`. An `optional` plot hides while that view does not apply to the result."""
        super().__init__(captioned=captioned, is_map=is_map)
        self.name = name
        self.follows_region = is_map  # otherwise a pan of the maps leaves it as it is
        self.follows_costs = True
        self._renderer = renderer
        self._session = renderer.session
        self._is_optional = optional
        self._before_click: tuple[ref[State], Viewpoint] | None = None
        self._region_before_drag: Region | None = None
        self._withheld_figure: Figure | None = None
        renderer.add(self)
        self._connect_renderer()
        self._show_stale()
        if optional and renderer.frame and not renderer.frame.has_view(name):
            self.hide()

    def _connect_renderer(self) -> None:
        """Connect the plot's signals to the renderer and the session, and theirs to the plot."""
        renderer = self._renderer
        session = self._session
        name = self.name
        self.export_wanted.connect(lambda: renderer.export_wanted.emit(name))
        self.copied.connect(lambda: session.announce("Copied the plot"))
        self.resized.connect(renderer.refresh)
        renderer.frame_ready.connect(self._follow_frame)
        for signal in (renderer.trainer.result_changed, renderer.trainer.worker.changed, session.released):
            signal.connect(self._show_stale)

    def on_handle(self, name: str, set_value: Callable[[float], object]) -> None:
        """Let the layer with this `handle` be dragged, or moved with the arrows, and call `set_value` with its x.

        A whole drag is one undo step, if `set_value` edits through `Session.slide`.
        """
        handle = self.area.add_handle(name)
        handle.held.connect(self._hold_handle)
        handle.dragged.connect(lambda x: set_value(self.area.scales.to_data(x, 0)[0]))

    def show_figure(self, figure: Figure, palette: Palette) -> None:
        """Show a figure. While a handle is held, the last figure that had the handle stands in for one that has not."""
        held = [handle for handle in self.area.handles.values() if handle.is_held]
        if self.figure and any(handle.layer_in(figure.layers) is None for handle in held):
            self._withheld_figure = figure
        else:
            self._withheld_figure = None
            super().show_figure(figure, palette)

    def hideEvent(self, event: QHideEvent) -> None:
        """End any drag of a handle, since a hidden widget never hears of the button's release."""
        for handle in self.area.handles.values():
            handle.release()

    def _hold_handle(self, is_held: bool) -> None:
        """Begin or end the drag of a handle. The axes hold still meanwhile, or they would run from the pointer."""
        if is_held:
            self._region_before_drag = self.region
            self.region = self.area.requested_region
        else:
            self.region = self._region_before_drag
            self.figure = self._withheld_figure or self.figure
            self.show_again()
        self._session.set_dragging(is_held)

    def placeholder_figure(self) -> Figure:
        """Return the figure to show while there is no result."""
        return EMPTY_FIGURE

    def can_export(self) -> bool:
        """Return whether the plot shows the finished result of the newest edit."""
        return self._renderer.is_current

    def _emit_clicked(self, position: QPointF) -> None:
        """Remember the state and the viewpoint before a click, in case it turns out to start a double click."""
        self._before_click = (ref(self._session.state), self._session.viewpoint)
        super()._emit_clicked(position)

    def _handle_double_click(self) -> None:
        """Take back what the first click did, such as pinning the probe or setting a cost, and then enlarge."""
        if self._before_click:
            state_ref, viewpoint = self._before_click
            self._before_click = None
            if self._session.state is not state_ref():
                self._session.undo()
            self._session.change_view(**vars(viewpoint))
            self._session.announce("")
        super()._handle_double_click()

    def _show_stale(self) -> None:
        """Fade the plot while the result is out of date."""
        self.layers.set_opacity(_STALE_OPACITY if self._renderer.trainer.is_stale else 1.0)

    def _follow_frame(self) -> None:
        """Show the placeholder if there is no frame, and show an optional plot only while its view applies."""
        frame = self._renderer.frame
        if frame is None:
            self.show_figure(self.placeholder_figure(), self._session.palette)
        elif self._is_optional:
            applies = frame.has_view(self.name)
            if applies == self.isHidden():
                self.setVisible(applies)
                self._renderer.refresh()
