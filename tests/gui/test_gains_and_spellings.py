from PySide6.QtWidgets import QApplication

from tests.readers.tables import joined, saved


def paste_costs(app, text):
    QApplication.clipboard().setText(text)
    app.do("pasteCosts")
    app.settle()


def test_costs_keep_their_classes_apart_and_gains_can_be_flipped(launch, tmp_path):
    rows = [f"{row % 3 + row / 100},{row % 7},{['may', 'May', 'June'][row % 3]}" for row in range(60)]
    app = launch(saved(tmp_path, joined(["x,z,class", *rows])))
    assert len(app.session.experiment.data.classes) == 2
    paste_costs(app, "actual,June,May,may\nJune,5,0,0\nMay,0,5,1\nmay,0,0,5\n")
    data, card = app.session.experiment.data, app.window.outcome_panel.notes.cards[0]
    assert (data.classes, data.class_counts.tolist()) == (("June", "May", "may"), [20, 20, 20])
    assert "the right answer costs more" in card.text.text()
    app.click(card.button)
    app.settle()
    assert app.session.experiment.costs.factors.diagonal().tolist() == [-5, -5, -5]
    assert "right answer" not in app.window.outcome_panel.notes.text()
