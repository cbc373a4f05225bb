import numpy as np

from csviz.figures.maps.layers import LAYERS
from csviz.storage.experiment_file import load_experiment
from tests.figures.examples import pixels


def keys(app):
    return {key.label for key in app.surfaces.maps.legend.entries}


def test_the_legend_switches_each_layer_and_the_experiment_keeps_them(app, answer, tmp_path):
    app.choose(app.window.model_panel.picker, "gmm")
    app.session.change_view(layers=())
    app.settle(background=True)
    menu, plain = app.surfaces.maps.layers.menu(), keys(app)
    assert plain == {*app.session.experiment.costs.actions, "boundary", "shares"}
    colours = np.unique(pixels(app.maps[0].figure)[0].reshape(-1, 4), axis=0)
    assert len(colours) <= len(app.session.experiment.costs.actions)  # nothing pales
    for count, name in enumerate(LAYERS, 1):
        menu.aboutToShow.emit()
        menu.switches[name].trigger()
        app.settle()
        assert len(keys(app) - plain) == count, name
    menu.switches["far"].trigger()
    answer(saving=tmp_path / "kept.csviz")
    app.do("saveAs")
    assert "far from data" not in keys(app)
    assert set(load_experiment(tmp_path / "kept.csviz").viewpoint.layers) == set(LAYERS) - {"far"}


def test_a_click_on_a_count_rings_its_rows(app):
    app.session.change_view(layers=())
    app.click(app.confusion.viewport(), app.cell_centre(app.confusion, 0, 0))
    (rings,) = [layer for layer in app.maps[0].figure.layers if getattr(layer, "hollow", False)]
    assert len(rings.x) == app.counts[0, 0] > 0
