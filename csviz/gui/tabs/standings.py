"""A comparison as it stands: its table, its intervals and each model's decisions."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QTableWidget, QTableWidgetItem, QWidget

from csviz.evaluation.comparison_results import Comparison, Standing
from csviz.figures.charts import waiting
from csviz.figures.figure import Figure
from csviz.figures.palette import Palette
from csviz.figures.scene import Scene, Viewpoint
from csviz.figures.views.comparison import interval_figure, standing_plot
from csviz.gui.plots.legend import Legend
from csviz.gui.plots.plot import Plot
from csviz.gui.state.session import Session
from csviz.gui.widgets.controls import column, label, row, say
from csviz.gui.work.worker import Worker

_PLOT_EMS = 9.5  # the least width of a decision plot, in lines of text


class Standings(QWidget):
    export_wanted = Signal(str)  # the name of a panel

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._comparison: Comparison | None = None
        self._drawn: dict[Plot, object] = {}  # what each decision plot was last drawn from
        self.worker = Worker("compare-plots", self)
        self.table = QTableWidget()
        self.table.setAccessibleName("Comparison of the models")
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.setTabKeyNavigation(False)
        self.table.setWordWrap(False)
        self.table.setShowGrid(False)
        self.table.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.table.verticalHeader().hide()
        self.notes = label(role="muted", wrap=True)
        self.means, self.differences = Plot(captioned=False), Plot(captioned=False, spares="y")
        self.means.export_wanted.connect(lambda: self.export_wanted.emit("means"))
        self.differences.export_wanted.connect(lambda: self.export_wanted.emit("differences"))
        self.plots: list[Plot] = []
        self._grid, self._verdicts, self._classes = QGridLayout(), Legend(), Legend()
        self._caption = label(role="muted", wrap=True)
        self._caption.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        intervals = row(self.means, self.differences)
        intervals.setStretch(0, 3)
        intervals.setStretch(1, 2)
        self.setLayout(
            column(self.table, self.notes, intervals, self._verdicts, self._grid, self._classes, self._caption)
        )
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        session.style_changed.connect(self._refresh)
        self.hide()

    def show_comparison(self, comparison: Comparison) -> None:
        self._comparison = comparison
        self.show()
        self._refresh()

    def show_stale(self, stale: bool) -> None:
        self.table.setEnabled(not stale)
        for plot in (self.means, self.differences, *self.plots):
            plot.layers.setOpacity(0.35 if stale else 1.0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._comparison and event.size().width() != event.oldSize().width():
            self._arrange(len(self._comparison.standings))

    def _refresh(self) -> None:
        if (comparison := self._comparison) is None:
            return
        style, standings = self._session.style, comparison.standings
        self._fill_table(comparison.table())
        notes = (f"{one.title}: {note}" for one in standings for note in ([one.error] if one.error else one.notes))
        say(self.notes, "\n".join(notes))
        means, differences = interval_figure(comparison, style), interval_figure(comparison, style, paired=True)
        for plot, figure in ((self.means, means), (self.differences, differences)):
            plot.setFixedHeight(round(self.fontMetrics().height() * (4.6 + 1.15 * len(standings))))
            plot.show_figure(figure, self._palette(comparison))
        self._verdicts.show_entries(means.legend)
        self._arrange(len(standings))
        self._draw_plots()

    def _fill_table(self, rows: list[list[str]]) -> None:
        table, (header, *body) = self.table, rows
        table.setRowCount(len(body))
        table.setColumnCount(len(header))
        for down, cells in enumerate(rows):
            for along, text in enumerate(cells):
                item = QTableWidgetItem(text)
                side = Qt.AlignmentFlag.AlignRight if along else Qt.AlignmentFlag.AlignLeft
                item.setTextAlignment(side | Qt.AlignmentFlag.AlignVCenter)
                if down:
                    table.setItem(down - 1, along, item)
                else:
                    table.setHorizontalHeaderItem(along, item)
        table.verticalHeader().setMinimumSectionSize(1)
        table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 5)

    def _arrange(self, count: int) -> None:
        """Fit the table and `count` decision plots to the width."""
        table, header = self.table, self.table.horizontalHeader()
        widths = [max(table.sizeHintForColumn(at), header.sectionSizeHint(at)) for at in range(header.count())]
        spare = self.width() - 2 * table.frameWidth() - sum(widths)
        for at, width in enumerate(widths):
            header.resizeSection(at, width + max(spare, 0) // len(widths))
        bar = table.horizontalScrollBar().sizeHint().height() if spare < 0 else 0
        table.setFixedHeight(header.sizeHint().height() + table.verticalHeader().length() + 2 + bar)

        while len(self.plots) < count:
            self.plots.append(Plot(captioned=False, spares="xy"))
            self.plots[-1].export_wanted.connect(partial(self._export, len(self.plots) - 1))
            self.plots[-1].resized.connect(self._draw_plots)
        most = max(1, int(self.width() / (_PLOT_EMS * self.fontMetrics().height())))
        lines = -(-count // most)
        across = max(-(-count // lines), min(most, 3))
        for at, plot in enumerate(self.plots):
            self._grid.addWidget(plot, *divmod(at, across))
            plot.setFixedHeight(min(self.width() // across, 320) + self.fontMetrics().height())
            plot.setVisible(at < count)
        for at in range(max(self._grid.columnCount(), across)):
            self._grid.setColumnStretch(at, int(at < across))

    def _draw_plots(self) -> None:
        if (comparison := self._comparison) is None:
            return
        seen, style, palette = self._session.viewpoint, self._session.style, self._palette(comparison)
        viewpoint, orders = Viewpoint(axes=seen.axes, principal=seen.principal, held=seen.held), []
        for plot, standing in zip(self.plots, comparison.standings, strict=False):
            basis = (standing.result, plot.pixels, style)
            if standing.result is None:
                self._drawn[plot] = None
                plot.show_figure(
                    waiting(standing.title, "Failed." if standing.error else "No result yet.", palette), palette
                )
            elif basis != self._drawn.get(plot):
                scene = Scene(standing.result, viewpoint, style, pixels=plot.pixels, density=plot.devicePixelRatioF())
                orders.append((plot, basis, standing, scene))

        def work() -> Iterator[tuple[Plot, object, Figure]]:
            for plot, basis, standing, scene in orders:
                yield plot, basis, _small_plot(standing, scene)

        def show(drawn: tuple[Plot, object, Figure]) -> None:
            plot, self._drawn[drawn[0]], figure = drawn
            plot.show_figure(figure, palette)
            self._classes.show_entries(figure.legend)
            say(self._caption, f"The first split's test rows, {figure.y.label} against {figure.x.label}. {figure.note}")

        if orders:
            self.worker.submit(work, show)
        else:
            self.worker.cancel()

    def _export(self, number: int) -> None:
        assert self._comparison is not None
        self.export_wanted.emit(self._comparison.standings[number].name)

    def _palette(self, comparison: Comparison) -> Palette:
        return Palette(self._session.style, comparison.experiment.costs, comparison.experiment.colours)


def _small_plot(standing: Standing, scene: Scene) -> Figure:
    return replace(standing_plot(standing, scene), title=standing.title)
