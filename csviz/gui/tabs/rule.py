"""The rule of a scorecard or a small tree, with what it costs beyond the blend. It takes the Game tab's place."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QWidget

from csviz.evaluation.size_curve import size_setting
from csviz.gui.plots.live import LivePlot
from csviz.gui.tabs.components import even_row
from csviz.gui.widgets.controls import boxed, button, column, label, row
from csviz.gui.widgets.sections import hidden_in_projector
from csviz.gui.work.renderer import Renderer

_MIN_CHART_LINES = 10  # the chart's least height, in lines of text


class RulePanel(QWidget):
    """Shows the whole rule and, below it, the chart of cost against size, in which a click sets the size."""

    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        self._renderer = renderer
        self._session = renderer.session
        self.rule = LivePlot("rule", renderer)
        self.sizes = LivePlot("size", renderer, captioned=False)
        self.sizes.area.setCursor(Qt.CursorShape.PointingHandCursor)
        self.sizes.setToolTip("Click to set the size")
        self.price = label(wrap=True)
        self.price.setAccessibleName("The rule against the blend")
        self.copy = button("Copy the rule", "Copy the whole rule as text", self._copy_rule)
        self._lay_out()

        self.sizes.clicked.connect(self._set_size)
        renderer.frame_ready.connect(self._refresh)
        self._refresh()

    def _lay_out(self) -> None:
        """Give the rule most of the height, and put the sentence and the button beside the chart."""
        self.sizes.setMinimumHeight(_MIN_CHART_LINES * self.fontMetrics().lineSpacing())
        words = column(None, self.price, hidden_in_projector(self._session, row(self.copy, None)), None)
        strip = even_row(self.sizes, boxed(words))
        strip.setSpacing(16)
        self._layout = column(self.rule, strip)
        self._layout.setStretch(0, 4)
        self._layout.setStretch(1, 1)
        self.setLayout(self._layout)

    def _refresh(self) -> None:
        """Show the chart's sentence. A saved model has no rows to chart."""
        has_rows = not self._session.state.opened
        if self.sizes.isHidden() == has_rows:
            self.sizes.setVisible(has_rows)
            self._layout.setStretch(1, int(has_rows))
            self._renderer.refresh()
        self.price.setText(self.sizes.figure.note if self.sizes.figure and has_rows else "")

    def _set_size(self, point: tuple[float, float]) -> None:
        """Set the size that is nearest to the point's x."""
        frame = self._renderer.frame
        experiment = self._session.experiment
        if frame is None or frame.scene.result.experiment.model != experiment.model:
            return
        setting = size_setting(experiment)
        size = min(setting.choices, key=lambda choice: abs(choice - point[0]))
        self._session.edit(setting.title.lower(), lambda old: old.with_setting(setting.name, size))

    def _copy_rule(self) -> None:
        """Put the rule that is on show on the clipboard."""
        if self._renderer.frame:
            QApplication.clipboard().setText(self._renderer.frame.scene.result.model.printed_rule())
            self._session.announce("Copied the rule")
