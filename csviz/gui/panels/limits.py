"""The list of limits under the confusion matrix, which says what the selected limit implies and what it costs."""

import html
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QWidget

from csviz.common.text import whole_name
from csviz.constraints.frontier import selected_limit
from csviz.constraints.limit import Limit, percent
from csviz.constraints.limit_summary import heading
from csviz.gui.panels.confusion import LimitModel, select_limit
from csviz.gui.widgets.controls import boxed, column, label, row, set_optional_text, strong, tool
from csviz.gui.widgets.inputs import Choice
from csviz.gui.work.renderer import Renderer

_CONFIDENCE_LEVELS = (0.8, 0.9, 0.95, 0.99)


class LimitsPanel(QWidget):
    """Shows a line for each limit and the confidence with which they are kept, or a hint while there are none."""

    def __init__(self, renderer: Renderer, model: LimitModel) -> None:
        super().__init__()
        self._renderer = renderer
        self._session = renderer.session
        self._model = model
        self.lines: list[_LimitLine] = []
        self._build_widgets()

        self.confidence.chosen.connect(self._set_confidence)
        model.refused.connect(partial(set_optional_text, self.problem))
        self._session.experiment_changed.connect(lambda: set_optional_text(self.problem, ""))
        self.problem.hide()
        self.refresh()

    def _build_widgets(self) -> None:
        """Create and lay out everything but the limits' own lines."""
        self.hint = label("Drag a count or a name down to set a limit.", "muted", wrap=True)
        self.hint.setToolTip(
            "Or type a count, or a share such as 5%. csviz finds the costs that keep it.\n"
            "A class's heading limits its misses, and an action's heading its share of the work.\n"
            "Right-click a count to set a floor on precision."
        )
        self.problem = label(role="problem", wrap=True)
        self.confidence = Choice("How surely the limits are kept", letters=13)
        self._heading = boxed(row(label("Limits", "heading"), None, self.confidence))
        self._lines_layout = column(spacing=3)
        self.setLayout(column(self.problem, self.hint, self._heading, self._lines_layout, spacing=4))

    def refresh(self) -> None:
        """Update the panel from the experiment's limits and the newest frame."""
        limits = self._session.experiment.limits
        self.hint.setVisible(not limits and self._model.accepts_limits)
        self._heading.setVisible(bool(limits))
        if not limits and not self.lines:
            return
        self._refresh_confidence()
        while len(self.lines) < len(limits):
            line = _LimitLine(partial(select_limit, self._session), self._remove_limit)
            self.lines.append(line)
            self._lines_layout.addWidget(line)
        self._refresh_lines()

    def _refresh_confidence(self) -> None:
        """Offer the usual confidence levels, and the experiment's own if it is another."""
        confidence = self._session.experiment.confidence
        levels = set(_CONFIDENCE_LEVELS)
        if confidence:
            levels.add(confidence)
        options: dict[float | None, str] = {None: "On average"}
        for level in sorted(levels):
            options[level] = f"{percent(level)} sure"
        self.confidence.show_value(confidence, options)

        frame = self._renderer.frame
        if frame and frame.scene.result.model.finding.limits:
            self.confidence.setToolTip(frame.scene.result.limit_summary.guarantee())

    def _refresh_lines(self) -> None:
        """Show each limit on its line, with an explanation under the selected one."""
        experiment = self._session.experiment
        selected = selected_limit(experiment.limits_by_place, self._session.viewpoint.cell)
        for index, line in enumerate(self.lines):
            line.setVisible(index < len(experiment.limits))
            if index >= len(experiment.limits):
                continue
            limit = experiment.limits[index]
            is_selected = index == selected
            explanation = self._explain(limit) if is_selected else ""
            line.show_limit(limit, explanation, is_selected=is_selected, colour=self._session.palette.accent)

    def _explain(self, limit: Limit) -> str:
        """Return what the newest result says about the limit on the same cells, or "" if it has no such limit."""
        frame = self._renderer.frame
        if frame is None or self._renderer.trainer.problem:
            return ""
        result = frame.scene.result
        priced = next((priced for priced in result.model.finding.limits if priced.limit.is_like(limit)), None)
        if priced is None:
            return ""
        return " ".join(result.limit_summary.sentences(priced, frame.scene.viewpoint.rows, strong))

    def _set_confidence(self, confidence: float | None) -> None:
        """Set the confidence with which the limits are kept. With None they are kept on average."""
        self._session.edit("confidence", lambda old: replace(old, confidence=confidence))

    def _remove_limit(self, limit: Limit) -> None:
        """Remove a limit from the experiment."""
        self._session.edit("remove limit", lambda old: old.with_limit(old.place_of(limit), None))


class _LimitLine(QWidget):
    """Shows one limit as a link that selects it, with a button that removes it and room for an explanation."""

    def __init__(self, select: Callable[[Limit], None], remove: Callable[[Limit], None]) -> None:
        super().__init__()
        self._limit: Limit
        self.title = label(wrap=True, rich=True)
        self.text = label(wrap=True, rich=True)
        self.remove = tool("close", "Remove this limit", lambda: remove(self._limit))
        self.title.linkActivated.connect(lambda: select(self._limit))
        title_row = row(self.title, self.remove)
        title_row.setStretch(0, 1)
        self.setLayout(column(title_row, self.text, spacing=0))

    def show_limit(self, limit: Limit, explanation: str, *, is_selected: bool, colour: str) -> None:
        """Show a limit, in bold if it is the selected one."""
        self._limit = limit
        title = heading(limit, lambda name: html.escape(whole_name(name)))
        weight = 600 if is_selected else 400
        css = f"color:{colour}; text-decoration:none; font-weight:{weight}"
        self.title.setText(f'<a href="select" style="{css}">{title}</a>')
        set_optional_text(self.text, explanation)
