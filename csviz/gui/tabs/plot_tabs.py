"""The tabs that do little but arrange plots: Game, Trade-offs, Training, Truth and Explain.

A plot is named after its view in `figures/views/catalog.py`, which is where it is drawn.
"""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QBoxLayout, QWidget

from csviz.common.quality import Quality
from csviz.explain.breakdown import groupings
from csviz.gui.plots.live import LivePlot
from csviz.gui.tabs.components import DecisionExplanation, FrontierPlot, MapRow, even_row, sweep_plot, tab_layout
from csviz.gui.tabs.rule import RulePanel
from csviz.gui.widgets.controls import NO_STEPS, boxed, column, grey_out, label, row, set_optional_text, tool
from csviz.gui.widgets.inputs import Choice, Slider
from csviz.gui.widgets.theme import icon
from csviz.gui.work.renderer import Renderer

_HORIZONTAL = QBoxLayout.Direction.LeftToRight
_VERTICAL = QBoxLayout.Direction.TopToBottom

_PLAYBACK_MS = 5000  # for the whole history of training
_MIN_STEP_MS = 30
_MAX_STEP_MS = 300


class GameTab(QWidget):
    """Shows the sums behind the decision at the probe or, for a readable model, the rule itself."""

    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        self._renderer = renderer
        self.rule_panel = RulePanel(renderer)
        self.map = MapRow(renderer, ["predictor"], full_legend=False)
        self.payoff = LivePlot("payoff", renderer, captioned=False)
        self.objective = LivePlot("objective", renderer, optional=True)
        self.why = DecisionExplanation(renderer, lambda probe: probe.sentence, explains_rows=False)
        self.note = label(role="muted", wrap=True)
        self.note.setAlignment(Qt.AlignmentFlag.AlignHCenter)

        self._map_and_payoff = even_row(self.map, self.payoff)
        plots = row(self._map_and_payoff, self.objective, spacing=8)
        plots.setStretch(0, 1)
        plots.setStretch(1, 1)
        sums = column(plots, self.why, self.note)
        sums.setStretch(0, 1)
        self._sums = boxed(sums)
        self.setLayout(tab_layout((self._sums, 1), (self.rule_panel, 1)))
        self.rule_panel.hide()

        renderer.frame_ready.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        """Show the rule or the sums. Give the objective a whole side, if there is one, and show the table's note."""
        frame = self._renderer.frame
        if frame and frame.has_view("rule") == self.rule_panel.isHidden():
            self._sums.setHidden(frame.has_view("rule"))
            self.rule_panel.setVisible(frame.has_view("rule"))
            self._renderer.refresh()
        self._map_and_payoff.setDirection(_HORIZONTAL if self.objective.isHidden() else _VERTICAL)
        set_optional_text(self.note, self.payoff.figure.note if self.payoff.figure else "")


class TradeOffsTab(QWidget):
    """Shows what the selected cost or limit buys: its sweeps, frontier or cost curves, and for two classes the ROC."""

    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        self._session = renderer.session
        self.sweep = sweep_plot(renderer, "sweep")
        self.cost_sweep = sweep_plot(renderer, "sweep-cost")
        self.roc = LivePlot("roc", renderer, optional=True)
        self.frontier = FrontierPlot(renderer, [self.sweep, self.cost_sweep])
        self.cost_curve = LivePlot("cost-curve", renderer, optional=True)
        self.normalised_curve = LivePlot("drummond-holte", renderer)
        decisions = MapRow(renderer, ["predictor"], full_legend=False)

        self._charts = even_row(self.frontier, self.cost_curve, self.normalised_curve, self.sweep, self.cost_sweep)
        self._layout = tab_layout((self._charts, 1), (even_row(decisions, self.roc), 1))
        self.setLayout(self._layout)

        self._session.experiment_changed.connect(self._arrange)
        self._arrange()

    def _arrange(self) -> None:
        """Choose the charts that suit the costs, and put them above the map or beside it.

        Where a cost is a range, its cost curve replaces the sweep of total cost. With two actions, the normalised cost
        curve then replaces the other sweep.
        """
        self.frontier.update_visibility()
        costs = self._session.experiment.costs
        has_roc = len(costs.classes) == 2  # without it, a map under the charts would be far wider than its data
        self._layout.setDirection(_VERTICAL if has_roc else _HORIZONTAL)
        self._charts.setDirection(_HORIZONTAL if has_roc else _VERTICAL)
        has_normalised_curve = bool(costs.ranges) and has_roc and len(costs.actions) == 2 and not self.sweep.isHidden()
        self.normalised_curve.setHidden(not has_normalised_curve)
        if has_normalised_curve:
            self.sweep.hide()
        if costs.ranges:
            self.cost_sweep.hide()


class TrainingTab(QWidget):
    """Shows the learning curves, with playback controls that wind the whole window back to a step of training.

    A step is an index into the result's history. The final model is one step past the end of the history, because it
    may be an earlier, better iterate. `Viewpoint.step` is None for it.
    """

    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        self._renderer = renderer
        self._session = renderer.session
        self._trainer = renderer.trainer
        self._build_widgets()
        self._connect_signals()
        self._refresh()

    def _build_widgets(self) -> None:
        """Create the maps, the playback controls and the curves, and lay them out."""
        self.curves = [LivePlot(name, self._renderer, optional=True) for name in ("training", "gap")]
        self.play = tool("play", "Play or pause", self._play_or_pause)
        self.back = tool("back", "One step back", lambda: self._go_to(self._step - 1))
        self.forward = tool("forward", "One step on", lambda: self._go_to(self._step + 1))
        self.scrubber = Slider("Training iteration", (0, 1), steps=1)
        self.position = label(role="muted")
        self._playback_timer = QTimer(self)
        maps = MapRow(self._renderer, ("predictor", "adversary"))
        controls = row(self.back, self.play, self.forward, self.scrubber, self.position)
        self.setLayout(tab_layout((maps, 3), (controls, 0), (even_row(*self.curves), 2)))

    def _connect_signals(self) -> None:
        """Let the timer, the slider and a click on a curve choose the step."""
        self._playback_timer.timeout.connect(self._advance)
        self.scrubber.chosen.connect(lambda step: self._go_to(round(step)))
        for plot in self.curves:
            plot.clicked.connect(lambda point: self._go_to(round(point[0])))
        self._session.viewpoint_changed.connect(self._refresh)
        self._trainer.result_changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        """Ask for every intermediate result while the tab is open."""
        self._trainer.shows_every_draft = True

    def hideEvent(self, event: QHideEvent) -> None:
        """Go back to the final model, which is what the other tabs show."""
        self._trainer.shows_every_draft = False
        self._pause()
        self._session.change_view(step=None)

    @property
    def _final_step(self) -> int:
        """The step that stands for the final model, which is the length of the history."""
        result = self._trainer.result
        return len(result.history) if result else 0

    @property
    def _step(self) -> int:
        """The step on show."""
        step = self._session.viewpoint.step
        return self._final_step if step is None else min(step, self._final_step)

    def _go_to(self, step: int) -> None:
        """Show a step, or the final model for any step past the history."""
        self._session.change_view(step=None if step >= self._final_step else max(step, 0))

    def _play_or_pause(self) -> None:
        """Pause, or start playing. From the end of the history, playing starts again at the beginning."""
        if self._playback_timer.isActive():
            self._pause()
            return
        is_at_end = self._step >= self._final_step - 1
        self._go_to(0 if is_at_end else self._step)
        step_ms = _PLAYBACK_MS // (self._final_step + 1)
        self._playback_timer.start(min(max(step_ms, _MIN_STEP_MS), _MAX_STEP_MS))
        self.play.setIcon(icon("pause"))

    def _pause(self) -> None:
        """Stop playing."""
        self._playback_timer.stop()
        self.play.setIcon(icon("play"))

    def _advance(self) -> None:
        """Play the next step once the last one has been drawn, and pause at the final model."""
        if not self._renderer.busy:
            self._go_to(self._step + 1)
        if self._step >= self._final_step:
            self._pause()

    def _refresh(self) -> None:
        """Update the playback controls, and say which iteration is on show."""
        result = self._trainer.result
        has_steps = self._final_step > 1
        for control in (self.play, self.back, self.forward, self.scrubber):
            grey_out(control, "" if has_steps else NO_STEPS)
        self.scrubber.set_steps(max(self._final_step, 1))
        self.scrubber.show_value(self._step)
        if result is None or not has_steps:
            self.position.setText("This model has no steps to show")
            return
        n_iterations = result.history[-1].iteration
        if self._step < self._final_step:
            self.position.setText(f"Iteration {result.history[self._step].iteration} of {n_iterations}")
        elif result.quality is Quality.DRAFT:
            self.position.setText(f"Iteration {n_iterations} so far")
        else:
            self.position.setText(f"Final, after {n_iterations}")
        widest_text = f"Iteration {n_iterations} of {n_iterations}0"
        self.position.setMinimumWidth(self.position.fontMetrics().horizontalAdvance(widest_text))


class TruthTab(QWidget):
    """Shows the true Bayes rule beside the two mixtures, as in the second paper's tables, or beside any other model.

    Each rule has a map, with its confusion matrix below.
    """

    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        self._renderer = renderer
        optional_maps = ("true", "baseline", "trained")
        self.maps = MapRow(renderer, (*optional_maps, "predictor"), optional=optional_maps)
        self._true_table = LivePlot("true-confusion", renderer, optional=True)
        self._baseline_table = LivePlot("baseline-confusion", renderer, optional=True)
        trained_table = LivePlot("trained-confusion", renderer, optional=True)
        self._model_table = LivePlot("confusion", renderer)
        self.tables = [self._true_table, self._baseline_table, trained_table, self._model_table]
        self._hint = label(role="muted", wrap=True)
        self.setLayout(tab_layout((self._hint, 0), (self.maps, 6), (even_row(*self.tables), 5)))

        renderer.frame_ready.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        """Hide the model's own column if it is a mixture, which is then one of the other three already."""
        is_mixture = not self._baseline_table.isHidden()
        model_map = self.maps.plots[-1]
        for plot in (model_map, self._model_table):
            if plot.isHidden() != is_mixture:
                plot.setVisible(not is_mixture)
                self._renderer.refresh()
        hint = "The true rule is known only for generated data that has not been edited."
        set_optional_text(self._hint, hint if self._true_table.isHidden() else "")


class ExplainTab(QWidget):
    """Shows which columns matter, whether the probabilities are calibrated, and which groups bear the cost."""

    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        self._session = renderer.session
        self._listed_data: object = None  # the data whose columns and classes are in the two lists
        self.plots = {name: LivePlot(name, renderer) for name in ("columns", "reliability", "groups")}
        self.group_by = Choice("The column to break the cost down by", letters=16)
        self.checked_class = Choice("The class that is checked against the rows", letters=10)
        self._hint = label(role="muted", wrap=True)
        self._hint.setMargin(8)
        self._lay_out()
        self._connect_signals()
        self._refresh()

    def _lay_out(self) -> None:
        """Put the lists and plots in one widget, which the hint replaces for a saved model."""
        controls = row(label("Group by"), self.group_by, None, label("Check class"), self.checked_class)
        upper_plots = even_row(self.plots["columns"], self.plots["reliability"])
        self._body = boxed(tab_layout((controls, 0), (upper_plots, 1), (self.plots["groups"], 1)))
        layout = tab_layout((self._hint, 0), (self._body, 1))
        layout.setContentsMargins(0, 0, 0, 0)
        self.setLayout(layout)

    def _connect_signals(self) -> None:
        """Keep the two lists and the viewpoint in step."""
        session = self._session
        self.group_by.chosen.connect(lambda name: session.change_view(by=name))
        self.checked_class.chosen.connect(lambda name: session.change_view(checked_class=name))
        session.viewpoint_changed.connect(self._refresh)
        session.experiment_changed.connect(self._refresh)

    def _refresh(self) -> None:
        """Update the lists. Their entries are worked out again only for new data."""
        data = self._session.experiment.data
        viewpoint = self._session.viewpoint
        is_saved_model = bool(self._session.state.opened)
        set_optional_text(
            self._hint, "A model file holds no rows, so there are none to explain it on." if is_saved_model else ""
        )
        self._body.setVisible(not is_saved_model)
        if data is not self._listed_data:
            self._listed_data = data
            self.group_by.show_value(None, {None: "Where it differs most"} | {name: name for name in groupings(data)})
            self.checked_class.show_value(None, {None: "The main class"} | {name: name for name in data.classes})
        self.group_by.show_value(viewpoint.by)
        self.checked_class.show_value(viewpoint.checked_class)
