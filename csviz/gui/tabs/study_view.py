"""The part of the Compare tab that shows a study: its curves, the game's bound, and the figures at one value."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QSizePolicy, QWidget

from csviz.figures.palette import Palette
from csviz.figures.views.study import bound_figure, curves_figure
from csviz.gui.plots.plot import Plot
from csviz.gui.state.session import Session
from csviz.gui.tabs.comparison_view import STALE_OPACITY, ConfusionMatrices
from csviz.gui.widgets.controls import column, label, row, set_optional_text
from csviz.gui.widgets.inputs import Choice
from csviz.gui.widgets.text_table import TextTable
from csviz.studies.results import Study

_PLOT_HEIGHT = 23  # in line heights


class StudyView(QWidget):
    """Shows a study's plots above the table and the confusion matrices of one chosen value."""

    export_wanted = Signal(str)  # the name of a plot

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._study: Study | None = None
        self.curves = Plot()
        self.bound = Plot()
        self.curves.export_wanted.connect(lambda: self.export_wanted.emit("curves"))
        self.bound.export_wanted.connect(lambda: self.export_wanted.emit("bound"))
        self.notes = label(role="muted", wrap=True)
        self.value_label = label()
        self.value = Choice("Value", tip="The point of the curves whose figures are listed below", letters=10)
        self.value.chosen.connect(self._show_chosen_value)
        self.table = TextTable("The models at this value")
        self.confusions = ConfusionMatrices()

        plots = row(self.curves, self.bound)
        plots.setStretch(0, 3)
        plots.setStretch(1, 2)
        self.setLayout(column(plots, self.notes, row(self.value_label, self.value, None), self.table, self.confusions))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        session.style_changed.connect(self._refresh)
        self.hide()

    def show_study(self, study: Study) -> None:
        """Show a study, which may be unfinished. The chosen value stays while the same study fills in."""
        if self._study is None or self._study.variation is not study.variation:
            variation = study.variation
            self.value_label.setText(study.value_heading)
            self.value.show_value(study.present_index, dict(enumerate(map(variation.format, variation.values))))
        self._study = study
        self.show()
        self._refresh()

    def show_stale(self, is_stale: bool) -> None:
        """Fade the tables and the plots while they are out of date."""
        self.table.setEnabled(not is_stale)
        self.confusions.table.setEnabled(not is_stale)
        for plot in (self.curves, self.bound):
            plot.layers.set_opacity(STALE_OPACITY if is_stale else 1.0)

    def _refresh(self) -> None:
        """Update the plots and the tables from the study."""
        study = self._study
        if study is None:
            return
        style = self._session.style
        for plot, figure in ((self.curves, curves_figure(study, style)), (self.bound, bound_figure(study, style))):
            plot.setFixedHeight(self.fontMetrics().height() * _PLOT_HEIGHT)
            plot.show_figure(figure, Palette(style, study.experiment.costs))
        self.bound.setVisible(study.bounded_model is not None)
        set_optional_text(self.notes, "\n".join(study.errors))
        self._show_chosen_value()

    def _show_chosen_value(self) -> None:
        """List the figures and the confusion matrices at the chosen value."""
        assert self._study is not None
        self.table.show_rows(self._study.table_at(self.value.value))
        self.confusions.show_comparison(self._study.main[self.value.value])
