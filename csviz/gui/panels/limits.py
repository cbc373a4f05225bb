"""The limits, under the confusion table: a hint while there are none, and then what each implies and costs."""

import html
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QWidget

from csviz.common.text import shortened
from csviz.costs.limit import Limit, percent
from csviz.evaluation.frontier import selected_limit
from csviz.evaluation.limits import heading, limit_sentences, promise_sentence
from csviz.gui.panels.limit_model import LimitModel, select_limit
from csviz.gui.widgets.controls import Choice, boxed, column, label, row, say, strong, tool
from csviz.gui.work.renderer import Renderer

_CONFIDENCES = (0.8, 0.9, 0.95, 0.99)


class LimitsPanel(QWidget):
    def __init__(self, renderer: Renderer, model: LimitModel) -> None:
        super().__init__()
        self._renderer, self._session, self._model = renderer, renderer.session, model
        self.hint = label("Drag a count or a name down to set a limit.", "muted", wrap=True)
        self.hint.setToolTip(
            "Or type a count, or a share such as 5%. csviz finds the costs that keep it.\n"
            "A class's heading limits its misses, and an action's heading its share of the work."
        )
        self.problem = label(role="problem", wrap=True)
        self.confidence = Choice("How surely the limits are kept", letters=13)
        self._heading = boxed(row(label("Limits", "heading"), None, self.confidence))
        self._list = column(spacing=3)
        self.lines: list[_Line] = []
        self.setLayout(column(self.problem, self.hint, self._heading, self._list, spacing=4))
        self.confidence.chosen.connect(
            lambda value: self._session.edit("confidence", lambda old: replace(old, confidence=value))
        )
        model.refused.connect(partial(say, self.problem))
        self._session.experiment_changed.connect(lambda: say(self.problem, ""))
        self.problem.hide()
        self.follow()

    def follow(self) -> None:
        experiment, frame = self._session.experiment, self._renderer.frame
        self.hint.setVisible(not experiment.limits and self._model.takes_limits)
        self._heading.setVisible(bool(experiment.limits))
        if not (experiment.limits or self.lines):
            return
        sure = sorted({*_CONFIDENCES, experiment.confidence or _CONFIDENCES[0]})
        self.confidence.show_value(
            experiment.confidence, {None: "On average"} | {s: f"{percent(s)} sure" for s in sure}
        )
        while len(self.lines) < len(experiment.limits):
            self.lines.append(_Line(self._select, self._remove))
            self._list.addWidget(self.lines[-1])
        result = frame and frame.scene.result
        priced = {_names(one.limit): one for one in result.model.finding.limits} if result else {}
        if result and priced:
            self.confidence.setToolTip(promise_sentence(result))
        selected = selected_limit(experiment, self._session.viewpoint.cell)
        for number, line in enumerate(self.lines):
            line.setVisible(number < len(experiment.limits))
            if number >= len(experiment.limits):
                continue
            limit = experiment.limits[number]
            found, text = priced.get(_names(limit)), ""
            if frame and result and found and number == selected and not self._renderer.trainer.problem:
                text = " ".join(limit_sentences(result, found, frame.scene.viewpoint.rows, strong))
            line.show_limit(limit, text, is_selected=number == selected, colour=self._session.palette.accent)

    def _select(self, limit: Limit) -> None:
        select_limit(self._session, limit)

    def _remove(self, limit: Limit) -> None:
        self._session.edit("remove limit", lambda old: old.with_limit(old.place_of(limit), None))


class _Line(QWidget):
    def __init__(self, select: Callable[[Limit], None], remove: Callable[[Limit], None]) -> None:
        super().__init__()
        self._limit: Limit
        self.title, self.text = label(wrap=True, rich=True), label(wrap=True, rich=True)
        self.remove = tool("close", "Remove this limit", lambda: remove(self._limit))
        self.title.linkActivated.connect(lambda: select(self._limit))
        top = row(self.title, self.remove)
        top.setStretch(0, 1)
        self.setLayout(column(top, self.text, spacing=0))

    def show_limit(self, limit: Limit, text: str, is_selected: bool, colour: str) -> None:
        self._limit = limit
        words = heading(limit, lambda name: html.escape(shortened(name, 30)))
        looks = f"color:{colour}; text-decoration:none; font-weight:{600 if is_selected else 400}"
        self.title.setText(f'<a href="select" style="{looks}">{words}</a>')
        say(self.text, text)


def _names(limit: Limit) -> tuple[object, object]:
    return limit.predicted, limit.actual
