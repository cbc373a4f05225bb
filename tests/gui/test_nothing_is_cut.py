"""Long names and large numbers are shown whole, and the plots get their room."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from csviz.common.text import aligned_numbers
from csviz.data.generators import generate
from csviz.figures.figure import Axis, ColourBar, Figure, Key
from csviz.figures.palette import Palette
from csviz.gui.plots.legend import Legend
from csviz.gui.plots.plot import Plot
from csviz.gui.widgets.inputs import Number

PHRASE = "repaid in full and on schedule predicted as defaulted within twelve months"


def test_a_narrow_plot_wraps_its_title_its_axes_titles_and_its_legend(app, qtbot):
    plot = Plot()
    qtbot.addWidget(plot)
    plot.resize(260, 400)
    plot.show()
    figure = Figure(PHRASE, Axis(PHRASE, (0, 1)), Axis(PHRASE, (0, 1)), [], [Key(PHRASE, "#000000", dash="solid")])
    plot.show_figure(figure, Palette(app.session.style, app.session.experiment.costs))
    app.settle()
    [title] = [label for label in plot.findChildren(QLabel) if label.isVisible()]
    assert title.text().split() == PHRASE.split() and title.sizeHint().width() <= plot.width()
    assert title.sizeHint().height() <= title.height() + 2
    for side in ("bottom", "left"):
        label = plot.area.plotItem.getAxis(side).label
        assert label.toPlainText().split() == PHRASE.split()
        assert plot.area.sceneRect().adjusted(-1, -1, 1, 1).contains(label.sceneBoundingRect())
        assert not label.sceneBoundingRect().intersects(plot.area.box)
    legend = plot.findChild(Legend)
    assert legend.heightForWidth(260) >= 2 * legend.heightForWidth(2000)


def test_a_colour_bars_name_moves_above_it_where_there_is_no_room_beside_it(app, qtbot):
    app.do("asif-fig6Example")
    bar = ColourBar(**{**vars(app.maps[0].figure.colour_bar), "label": PHRASE})
    legend = Legend()
    qtbot.addWidget(legend)
    legend.show_entries([bar])
    assert legend.heightForWidth(260) > legend.heightForWidth(2000) + QFontMetrics(legend.font()).height()


def test_a_projected_cross_section_has_room_and_the_models_are_named_by_their_titles(app):
    app.window.resize(1280, 720)
    app.do("asif-fig6Example")
    app.do("nextStep")
    app.do("projector")
    assert app.surfaces.section.area.box.height() > 70 and not app.surfaces.why.isVisible()
    app.click(app.surfaces.pair_button)
    app.settle(background=True)
    pair = app.surfaces.two_models
    assert not any(picker.isVisible() for picker in pair.pickers)
    assert pair.maps.plots[1].figure.title.startswith("Gaussian mixture (GMM)")
    assert not app.window.tabs.open("Compare").export_button.isVisible()


def test_the_probes_cross_leaves_a_cross_section_clear_until_the_keys_move_it(app):
    plot = app.maps[0]
    app.hover(plot, (0, 0))
    assert not plot._cursor_rect.isNull()
    app.click(app.surfaces.section_button)
    assert plot._cursor_rect.isNull()
    QTest.keyClick(plot.area, Qt.Key.Key_Left)
    app.settle()
    assert not plot._cursor_rect.isNull()


def test_the_seed_of_generated_data_is_shown_and_can_be_typed(app):
    panel = app.window.data_panel
    app.trigger(panel.recipe.action)
    [seed] = [box for box in panel.findChildren(Number) if box.accessibleName() == "Seed of the data"]
    app.trigger(panel.resample)
    assert seed.isVisible() and seed.value() == 1
    seed.setValue(41)
    app.settle()
    data = app.session.experiment.data
    assert data.origin.seed == 41 and (data.X == generate(data.origin).X).all()
    app.do("undo")
    assert seed.value() == 1


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([1.1e9, 850_400_000, 0], ["1,100,000,000", "850,400,000", "0"]),
        ([-2.5e9, 12.5], ["-2,500,000,000", "12.5"]),
        ([1.1e9, 3e12], ["1.1e9", "3e12"]),
        ([0, 0.000464], ["0", "0.000464"]),
    ],
)
def test_numbers_that_stand_together_are_written_alike(values, texts):
    assert aligned_numbers(values) == texts
