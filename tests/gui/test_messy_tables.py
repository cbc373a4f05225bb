"""A table with blanks, many branches and dates, from the preview to a row's reasons."""

import pytest
from PySide6.QtCore import Qt

from csviz.gui.dialogs.import_dialog import ImportDialog
from tests.cli.calling import succeeds
from tests.experiment.test_messy_tables import with_everything


@pytest.fixture
def table_file(tmp_path):
    with_everything().to_csv(tmp_path / "table.csv", index=False)
    return tmp_path / "table.csv"


def test_only_a_column_of_dates_has_the_role_date_and_can_return_to_it(qtbot, table_file):
    dialog = ImportDialog(None, text=table_file.read_text())
    qtbot.addWidget(dialog)
    dialog.show()
    qtbot.waitUntil(lambda: not dialog.worker.busy, timeout=30_000)
    branch = dialog.table.pickers[2]
    opened = dialog.table.pickers[3]
    assert (opened.currentText(), branch.findText("Date")) == ("Date", -1)

    for key, role in ((Qt.Key.Key_Up, "category"), (Qt.Key.Key_Down, "date")):
        qtbot.keyClick(opened, key)
        qtbot.waitUntil(lambda: not dialog.worker.busy, timeout=30_000)
        assert dialog.preview.uses["opened"].role == role


def test_a_sunday_is_a_reason_under_the_dates_own_name(launch, table_file):
    experiment = table_file.with_suffix(".csviz")
    succeeds("train", table_file, "--model=logistic", "--save-experiment", experiment)
    app = launch(experiment)
    table = with_everything().iloc[app.renderer.frame.scene.outcome.rows]
    is_sunday = table["opened"].astype("datetime64[s]").dt.day_of_week == 6
    is_otherwise_good = table.notna().all(axis=1) & (table["branch"].str[1:].astype(int) % 5 != 0)
    row = table.index[is_sunday & is_otherwise_good][0]
    app.click_plot(app.maps[0], tuple(app.renderer.frame.plane.points[row]))
    assert f"most for: opened = {table['opened'][row]}" in app.surfaces.why.text.text()
