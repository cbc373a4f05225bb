"""Choosing the plane that the maps show, where the data has more than two features."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QLineEdit, QWidget

from csviz.common.arrays import spread_sample
from csviz.common.text import format_number, shortened
from csviz.data.dataset import Column
from csviz.gui.state.notice import Notice
from csviz.gui.widgets.controls import Choice, Slider, button, column, empty, label, named, row, scrolled
from csviz.gui.widgets.grey import grey_out
from csviz.gui.work.renderer import Renderer

_MOST_SLIDERS = 30
_MOST_CHOICES = 200


class AxesBar(QWidget):
    def __init__(self, renderer: Renderer, sliders: QWidget) -> None:
        super().__init__()
        self._renderer, self._session, self._sliders = renderer, renderer.session, sliders
        self.across, self.up = Choice("Feature across", letters=10), Choice("Feature up", letters=10)
        self.only = button("Use only these two", "Train on the two plotted columns alone", self._use_only)
        self.slice = button(
            "Slice", "Set the other features. Or click a point to slice through it", self._follow, "sliders"
        )
        self.slice.setCheckable(True)
        self.setLayout(row(label("Axes", "muted"), self.across, self.up, self.only, None, self.slice))
        self.across.chosen.connect(partial(self._choose, 0))
        self.up.chosen.connect(partial(self._choose, 1))
        renderer.frame_ready.connect(self._follow)
        self.hide()

    def _choose(self, which: int, name: str | None) -> None:
        if (frame := self._renderer.frame) is None:
            return
        anew = {"region": None, "probe": None, "probe_pinned": False}
        if name is None:
            self._session.change_view(principal=True, **anew)
            return
        axes = list(frame.plane.axes or frame.scene.result.data.features[:2])
        if axes[1 - which] == name:
            axes.reverse()
        axes[which] = name
        self._session.change_view(axes=tuple(axes), principal=False, **anew)

    def _use_only(self) -> None:
        session, frame = self._session, self._renderer.frame
        if frame and (axes := frame.plane.axes):
            everything = session.experiment.data.features

            def use(names: tuple[str, ...]) -> bool:
                return session.edit("columns", lambda old: old.with_data(old.data.with_features(names)))

            if use(axes):
                session.notify(
                    Notice("The model now sees two columns only.", offers={"Use all again": lambda: use(everything)})
                )

    def _follow(self) -> None:
        frame = self._renderer.frame
        features = frame.scene.result.data.features if frame else ()
        has_slice = bool(frame and frame.plane.held)
        self.setVisible(has_slice or len(features) > 2)
        self._sliders.setVisible(has_slice and self.slice.isChecked())
        if frame is None or self.isHidden():
            return
        options: dict[str | None, str] = {None: "Principal plane", **{name: name for name in features}}
        for choice, name in zip((self.across, self.up), frame.plane.axes or (None, None), strict=False):
            choice.show_value(name, options)
        grey_out(self.across, "" if len(features) > 1 else "There is only one feature.")
        self.up.setVisible(len(features) > 1)
        self.only.setVisible(len(features) > 2 and not self._session.state.opened)
        grey_out(
            self.only, "" if frame.plane.axes else "This plane mixes all the columns. Choose two as the axes first."
        )
        grey_out(
            self.slice, "" if has_slice else "No feature is held still on this plane. Choose two as the axes first."
        )


class SliceSliders(QWidget):
    """A control for each feature that is held still."""

    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        self._renderer, self._session = renderer, renderer.session
        self._built_for: object = None
        self.controls: dict[str, Choice | Slider] = {}
        self._readouts: dict = {}
        self._find = named(QLineEdit(placeholderText="Find a feature"), "Find a feature")
        self._find.textChanged.connect(self._follow)
        self._list = column(spacing=2)
        inside = column(self._list, None)
        inside.setContentsMargins(6, 4, 6, 4)
        typical = button(
            "Typical values", "Slice through the middle of the data", lambda: self._session.change_view(held={})
        )
        self.setLayout(column(self._find, scrolled(inside), typical))
        self.setFixedWidth(170)
        renderer.frame_ready.connect(self._follow)
        self.hide()

    def showEvent(self, event: object) -> None:
        self._follow()

    def _set_held(self, name: str, value: float | None) -> None:
        held = {**self._session.viewpoint.held, name: None if value is None else float(value)}
        self._session.change_view(held=held)

    def _follow(self, *ignored: object) -> None:
        frame = self._renderer.frame
        if frame is None or self.isHidden():
            return
        data, held = frame.scene.result.data, frame.plane.held
        self._find.setVisible(len(held) > _MOST_SLIDERS / 3)
        names = [name for name in held if self._find.text().lower() in name.lower()][:_MOST_SLIDERS]
        if (wanted := (data.columns, names)) != self._built_for:
            self._built_for = wanted
            empty(self._list)
            self.controls = {name: self._add(data.column(name)) for name in names}
        for name, control in self.controls.items():
            value = None if np.isnan(held[name]) else held[name]
            if isinstance(control, Choice):
                control.show_value(value, _options(data.column(name), value))
            elif value is None:
                self._readouts[name].setText("blank")
            else:
                control.show_value(value)
                self._readouts[name].setText(format_number(value))

    def _add(self, feature: Column) -> Choice | Slider:
        control: Choice | Slider
        if feature.categories is None:
            known = feature.values[spread_sample(len(feature.values), 10_000)]
            known = known[np.isfinite(known)]
            low, high = np.quantile(known, [0.001, 0.999], method="nearest") if len(known) else (0, 1)
            control = Slider(feature.name, (float(low), float(high)))
        else:
            control = Choice(feature.name)
        control.chosen.connect(partial(self._set_held, feature.name))
        self._readouts[feature.name] = label(role="muted")
        self._list.addLayout(row(label(shortened(feature.name, 16)), None, self._readouts[feature.name]))
        self._list.addWidget(control)
        return control


def _options(feature: Column, held: float | None) -> dict[float | None, str]:
    """Return the categories to offer for a slice: the first ones, a blank, and the one that is held."""
    assert feature.categories is not None
    options: dict[float | None, str] = dict(enumerate(feature.categories[:_MOST_CHOICES]))
    options[None] = "(blank)"
    if held is not None:
        options[held] = feature.categories[int(held)]
    return options
