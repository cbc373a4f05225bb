"""The controls of the slice that the maps show where the data has more than two features.

`AxesBar` chooses the two features that are plotted, and `SliceSliders` sets the values at which the others are held.
"""

from functools import partial

import numpy as np
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLabel, QLineEdit, QWidget

from csviz.common.arrays import spread_sample
from csviz.common.text import format_number, shortened
from csviz.data.dataset import Column
from csviz.gui.state.session import Notice
from csviz.gui.widgets.controls import (
    button,
    clear_layout,
    column,
    grey_out,
    label,
    row,
    scrolled,
    with_accessible_name,
)
from csviz.gui.widgets.inputs import Choice, Slider
from csviz.gui.work.renderer import Renderer

_MAX_SLIDERS = 30
_MAX_SLIDERS_WITHOUT_SEARCH = 10
_MAX_CATEGORIES = 200
_MAX_ROWS_FOR_RANGE = 10_000  # a slider's range comes from a sample of this many rows


class AxesBar(QWidget):
    """Chooses the two features that the maps plot, and shows or hides the sliders for the others."""

    def __init__(self, renderer: Renderer, sliders: QWidget) -> None:
        super().__init__()
        self._renderer = renderer
        self._session = renderer.session
        self._sliders = sliders

        self.x_choice = Choice("Feature across", letters=10)
        self.y_choice = Choice("Feature up", letters=10)
        self.only_these_button = button(
            "Use only these two", "Train on the two plotted columns alone", self._use_only_plotted
        )
        self.slice_button = button(
            "Slice", "Set the other features. Or click a point to slice through it", self._refresh, "sliders"
        )
        self.slice_button.setCheckable(True)
        self.setLayout(
            row(label("Axes", "muted"), self.x_choice, self.y_choice, self.only_these_button, None, self.slice_button)
        )

        self.x_choice.chosen.connect(partial(self._choose_feature, 0))
        self.y_choice.chosen.connect(partial(self._choose_feature, 1))
        renderer.frame_ready.connect(self._refresh)
        self.hide()

    def _choose_feature(self, axis: int, name: str | None) -> None:
        """Plot a feature on axis 0 (x) or 1 (y), or with None show the plane of the first two principal components."""
        frame = self._renderer.frame
        if frame is None:
            return
        reset = {"region": None, "probe": None, "probe_pinned": False, "section": None}
        if name is None:
            self._session.change_view(principal=True, **reset)
            return
        axes = list(frame.plane.axes or frame.scene.result.data.features[:2])
        if axes[1 - axis] == name:  # it is on the other axis, so the two swap
            axes.reverse()
        axes[axis] = name
        self._session.change_view(axes=tuple(axes), principal=False, **reset)

    def _use_only_plotted(self) -> None:
        """Train on the two plotted features alone, and offer to go back to all of them."""
        frame = self._renderer.frame
        if frame is None or not frame.plane.axes:
            return
        all_features = self._session.experiment.data.features
        if self._set_features(frame.plane.axes):
            offers = {"Use all again": lambda: self._set_features(all_features)}
            self._session.notify(Notice("The model now sees two columns only.", offers=offers))

    def _set_features(self, names: tuple[str, ...]) -> bool:
        """Make these columns the features. Return whether the edit was accepted."""
        return self._session.edit("columns", lambda old: old.with_data(old.data.with_features(names)))

    def _refresh(self) -> None:
        """Update the bar from the newest frame. It is hidden while the maps show every feature."""
        frame = self._renderer.frame
        features = frame.scene.result.data.features if frame else ()
        has_slice = bool(frame and frame.plane.held)
        self.setVisible(has_slice or len(features) > 2)
        self._sliders.setVisible(has_slice and self.slice_button.isChecked())
        if frame is None or self.isHidden():
            return
        axes = frame.plane.axes
        options: dict[str | None, str] = {None: "Principal plane", **{name: name for name in features}}
        for choice, name in zip((self.x_choice, self.y_choice), axes or (None, None), strict=False):
            choice.show_value(name, options)
        grey_out(self.x_choice, "" if len(features) > 1 else "There is only one feature.")
        self.y_choice.setVisible(len(features) > 1)
        self.only_these_button.setVisible(len(features) > 2 and not self._session.state.opened)
        advice = "Choose two as the axes first."
        grey_out(self.only_these_button, "" if axes else f"This plane mixes all the columns. {advice}")
        grey_out(self.slice_button, "" if has_slice else f"No feature is held still on this plane. {advice}")


class SliceSliders(QWidget):
    """Shows a control for each feature that the slice holds still: a slider for numbers, and a list for categories."""

    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        self._renderer = renderer
        self._session = renderer.session
        self._controls_key: object = None  # the columns and names that the controls were built for
        self.controls: dict[str, Choice | Slider] = {}
        self._value_labels: dict[str, QLabel] = {}
        self._build_widgets()

        self._search.textChanged.connect(self._refresh)
        renderer.frame_ready.connect(self._refresh)
        self.hide()

    def _build_widgets(self) -> None:
        """Create the search box, the empty list of controls and the button that resets them."""
        self._search = with_accessible_name(QLineEdit(placeholderText="Find a feature"), "Find a feature")
        self._controls_layout = column(spacing=2)
        scrolling_part = column(self._controls_layout, None)
        scrolling_part.setContentsMargins(6, 4, 6, 4)
        reset_button = button(
            "Typical values", "Slice through the middle of the data", lambda: self._session.change_view(held={})
        )
        self.setLayout(column(self._search, scrolled(scrolling_part), reset_button))
        self.setFixedWidth(170)

    def showEvent(self, event: QShowEvent) -> None:
        """Catch up with the frames that came while it was hidden."""
        self._refresh()

    def _hold_feature(self, name: str, value: float | None) -> None:
        """Hold a feature at a number or at the index of a category, or with None as a blank."""
        held = {**self._session.viewpoint.held, name: None if value is None else float(value)}
        self._session.change_view(held=held)

    def _refresh(self, *ignored: object) -> None:
        """Show the value of each held feature that matches the search, building new controls if those have changed."""
        frame = self._renderer.frame
        if frame is None or self.isHidden():
            return
        data = frame.scene.result.data
        held = frame.plane.held
        self._search.setVisible(len(held) > _MAX_SLIDERS_WITHOUT_SEARCH)
        query = self._search.text().lower()
        names = [name for name in held if query in name.lower()][:_MAX_SLIDERS]
        key = (data.columns, names)
        if key != self._controls_key:
            self._controls_key = key
            clear_layout(self._controls_layout)
            self.controls = {name: self._add_control(data.column(name)) for name in names}
        for name, control in self.controls.items():
            value = None if np.isnan(held[name]) else held[name]
            if isinstance(control, Choice):
                control.show_value(value, _category_options(data.column(name), value))
            elif value is None:
                self._value_labels[name].setText("blank")
            else:
                control.show_value(value)
                self._value_labels[name].setText(format_number(value))

    def _add_control(self, feature: Column) -> Choice | Slider:
        """Add a feature's name and control to the list, and return the control."""
        control = Slider(feature.name, _slider_range(feature)) if feature.categories is None else Choice(feature.name)
        control.chosen.connect(partial(self._hold_feature, feature.name))
        value_label = label(role="muted")
        self._value_labels[feature.name] = value_label
        self._controls_layout.addLayout(row(label(shortened(feature.name, 16)), None, value_label))
        self._controls_layout.addWidget(control)
        return control


def _slider_range(feature: Column) -> tuple[float, float]:
    """Return the range of a numeric feature, without its most extreme values."""
    values = feature.values[spread_sample(len(feature.values), _MAX_ROWS_FOR_RANGE)]
    values = values[np.isfinite(values)]
    if len(values) == 0:
        return 0.0, 1.0
    low, high = np.quantile(values, [0.001, 0.999], method="nearest")
    return float(low), float(high)


def _category_options(feature: Column, held: float | None) -> dict[float | None, str]:
    """Return the categories to offer for a slice: the first ones, a blank, and the one that is held."""
    assert feature.categories is not None
    options: dict[float | None, str] = dict(enumerate(feature.categories[:_MAX_CATEGORIES]))
    options[None] = "(blank)"
    if held is not None:
        options[held] = feature.categories[int(held)]
    return options
