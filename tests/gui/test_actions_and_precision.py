"""Naming the actions, and setting a floor on precision, with real events."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from sklearn.metrics import precision_score, recall_score

from csviz import Limit
from csviz.scripting.request import open_request
from tests.costs.fraud import write_costs, write_payments
from tests.gui.driver import LEFT, PLAIN


@pytest.fixture
def payments(tmp_path):
    return write_payments(tmp_path / "payments.csv")


def opened(launch, tmp_path, **options):
    request = {"data": tmp_path / "payments.csv", "features": ["risk", "noise"], "model": "logistic", **options}
    document, _ = open_request({**request, "settings": {"features": "linear", "C": 100.0}})
    return launch(document.experiment)


def type_into(app, box, text):
    box.setFocus()
    box.selectAll()
    QTest.keyClick(box, Qt.Key.Key_Delete)
    QTest.keyClicks(box, text)
    QTest.keyClick(box, Qt.Key.Key_Return)
    app.settle()


def headings(table, orientation):
    header = table.horizontalHeader() if orientation == Qt.Orientation.Horizontal else table.verticalHeader()
    return [table.model().headerData(section, orientation) for section in range(header.count())]


def test_actions_are_renamed_added_and_removed_while_the_classes_stay(launch, tmp_path, payments):
    app = opened(launch, tmp_path, limits=[Limit(0.3, predicted="legit", actual="fraud")])
    before = app.counts
    section = app.window.cost_panel.actions_section
    assert not section.isVisible()
    QTest.mouseDClick(app.costs.verticalHeader().viewport(), LEFT, PLAIN, QPoint(10, 8))
    actions = section.body
    assert section.isVisible() and actions.lines[0].name.selectedText() == "fraud"
    type_into(app, actions.lines[0].name, "flag")
    type_into(app, actions.lines[1].name, "flag")
    assert "already" in actions.problem.text()
    type_into(app, actions.lines[1].name, "allow")
    for table in (app.costs, app.confusion):
        assert headings(table, Qt.Orientation.Vertical) == ["flag", "allow"]
        assert headings(table, Qt.Orientation.Horizontal) == ["fraud", "legit"]
    assert (app.counts == before).all()
    assert [str(limit) for limit in app.session.experiment.limits] == ["at most 30% of fraud given allow"]
    assert "flag for fraud and allow for legit" in actions.summary.text()
    assert not actions.lines[0].remove.isEnabled()

    app.click(actions.add_button)
    assert app.counts.shape == (3, 2)
    app.click(actions.lines[1].remove)
    assert app.session.experiment.costs.actions == ("flag", "refer") and not app.session.experiment.limits
    assert app.counts.sum(axis=0).tolist() == before.sum(axis=0).tolist()
    app.do("undo")
    assert app.session.experiment.costs.actions == ("flag", "allow", "refer")


def test_fraud_is_flagged_with_a_typed_precision(launch, tmp_path, payments):
    app = opened(launch, tmp_path, costs=write_costs(tmp_path / "costs.csv"))
    panel = app.window.outcome_panel
    flag = 1
    fraud = 0

    def counted_by_hand():
        """Return the test rows' precision and recall, from the model's own decisions on the file."""
        rows = payments.iloc[app.trainer.result.test.rows]
        is_flagged = np.asarray(app.trainer.result.model.predict(rows)) == "flag"
        return [score(rows.label == "fraud", is_flagged) for score in (precision_score, recall_score)]

    def shown():
        return [panel.precision.precisions[flag].text(), panel.precision.recalls[fraud].text()]

    assert not panel.precision.isVisible()
    app.trigger(panel.precision_entry)
    free_precision, free_recall = counted_by_hand()
    assert shown() == [f"{free_precision:.1%}", f"{free_recall:.1%}"] and free_precision < 0.6

    type_into(app, panel.precision.floors[flag], "most")
    assert "not a share" in panel.limits.problem.text() and not panel.precision.floors[flag].text()
    type_into(app, panel.precision.floors[flag], "80")
    assert app.session.experiment.limits == (Limit(precision_at_least=0.8, predicted="flag"),)
    precision, recall = counted_by_hand()
    assert shown() == [f"{precision:.1%}", f"{recall:.1%}"] and precision >= 0.8 and 0 < recall < free_recall
    assert "At least 80% precision for flag" in panel.limits.lines[0].title.text()

    assert panel.precision.floors[flag].text() == "80%" and not panel.precision_entry.isEnabled()
    type_into(app, panel.precision.floors[flag], "")
    app.trigger(panel.precision_entry)
    assert not app.session.experiment.limits and not panel.precision.isVisible()
    app.do("undo")
    assert panel.precision.isVisible() and shown() == [f"{precision:.1%}", f"{recall:.1%}"]


def test_precision_and_recall_are_saved_with_the_view(launch, answer, tmp_path):
    app = launch()
    app.trigger(app.window.outcome_panel.precision_entry)
    answer(saving=tmp_path / "saved.csviz")
    app.do("save")
    panel = launch(tmp_path / "saved.csviz").window.outcome_panel
    assert panel.precision.isVisible() and panel.precision_entry.isChecked()
