"""A readable model in the window: its rule takes the Game tab's place, and a click on the chart sets its size."""

from PySide6.QtWidgets import QApplication

from csviz import save_model


def test_picking_a_tree_shows_its_rule_and_a_click_sets_its_size(app, launch, tmp_path):
    window = app.window
    tabs = window.tabs
    app.choose(window.model_panel.picker, "tree")
    app.settle(background=True)
    panel = tabs.built["Game"].rule_panel
    assert tabs.tabText(tabs.currentIndex()) == "Rule" and tabs.views_on_show == ["rule", "size"]
    assert "the blend" in panel.price.text()

    curve = window.renderer.frame.scene.sizes
    app.click_plot(panel.sizes, (3.2, curve.costs[3]))
    app.settle(background=True)
    result = window.renderer.frame.scene.result
    assert panel.rule.figure.title == "Tree of 3 leaves" and result.outcome().mean_cost == curve.costs[3]
    assert window.model_panel.controls["max_leaves"].currentData() == 3
    assert window.renderer.frame.scene.sizes is curve
    app.click(panel.copy)
    assert QApplication.clipboard().text() == result.model.printed_rule()

    app.choose(window.model_panel.picker, "adversarial")
    assert tabs.tabText(tabs.currentIndex()) == "Game" and "payoff" in tabs.views_on_show

    save_model(result.model, tmp_path / "tree.csvizmodel")
    assert launch(tmp_path / "tree.csvizmodel").window.tabs.views_on_show == ["rule"]
