import threading

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QLabel

from csviz.data.dataset import ReadOptions
from csviz.gui.dialogs.import_dialog import ImportDialog
from csviz.readers.loading import dataset_from_text
from tests.readers.tables import joined, workbook
from tests.readers.test_parquet import spark_folder

TEXT = joined(["id,x,<b>code</b>,kind", *(f"{row},{row / 4},{row % 3},{'ab'[row % 2]}" for row in range(300))])


@pytest.fixture
def opened(qtbot):
    def open_dialog(wait=True, **source):
        dialog = ImportDialog(None, **source)
        qtbot.addWidget(dialog)
        dialog.show()
        if wait:
            settle(qtbot, dialog)
        return dialog

    return open_dialog


def settle(qtbot, dialog):
    qtbot.waitUntil(lambda: not dialog.worker.busy, timeout=30_000)


def pick(qtbot, dialog, picker, letter):
    qtbot.keyClick(picker, letter)
    settle(qtbot, dialog)


def roles(dialog):
    return [picker.currentText() for picker in dialog.table.pickers.values()]


def test_shows_rows_and_guesses_and_enter_accepts(qtbot, opened):
    dialog = opened(text=TEXT)
    assert roles(dialog) == ["Ignored", "Number", "Number", "Label"]
    assert dialog.table.model().index(1, 1).data() == "0.25"
    assert dialog.summary.text() == "300 rows · 2 features · 2 classes: a (150), b (150)"
    assert {label.textFormat() for label in dialog.findChildren(QLabel)} == {Qt.TextFormat.PlainText}
    qtbot.keyClick(dialog, Qt.Key.Key_Return)
    assert (dialog.result(), dialog.options()) == (QDialog.DialogCode.Accepted, ReadOptions(label="kind"))
    assert "csviz-preview" not in [thread.name for thread in threading.enumerate()]


def test_enter_before_the_preview_arrives_is_not_lost(qtbot, opened):
    dialog = opened(wait=False, text=TEXT)
    with qtbot.waitSignal(dialog.accepted, timeout=30_000):
        qtbot.keyClick(dialog, Qt.Key.Key_Return)
    assert dialog.options().label == "kind"


def test_corrected_roles_reach_the_data(qtbot, opened):
    dialog = opened(text=TEXT, options=ReadOptions(ignore=("2",)))
    pick(qtbot, dialog, dialog.table.pickers[2], "l")
    pick(qtbot, dialog, dialog.table.pickers[1], "n")
    assert roles(dialog) == ["Ignored", "Number", "Label", "Category"]
    data = dataset_from_text(TEXT, dialog.options())
    assert (data.label, data.features) == ("<b>code</b>", ("x", "kind"))


def test_a_label_with_hundreds_of_values_is_refused_in_place(qtbot, opened):
    dialog = opened(text=TEXT)
    pick(qtbot, dialog, dialog.table.pickers[0], "l")
    assert "300 different values" in dialog.problem.text()
    qtbot.keyClick(dialog, Qt.Key.Key_Return)
    assert dialog.isVisible()
    pick(qtbot, dialog, dialog.table.pickers[3], "l")
    assert dialog.open_button.isEnabled()
    assert not dialog.problem.isVisible()


def test_the_separator_and_the_header_row_can_be_changed(qtbot, opened):
    dialog = opened(text=TEXT, options=ReadOptions(separator=";"))
    assert "1 column" in dialog.problem.text()
    pick(qtbot, dialog, dialog.settings.pickers["separator"], "c")
    pick(qtbot, dialog, dialog.settings.pickers["header_row"], "n")
    assert dialog.table.model().index(0, 0).data() == "id"
    assert (dialog.options().separator, dialog.options().header_row) == (",", 0)


def test_another_sheet_can_be_chosen_after_one_that_fails(qtbot, opened, tmp_path):
    path = workbook(tmp_path / "book.xlsx", Blank=[], Data=[["x", "kind"], [1, "a"], [2, "b"]])
    dialog = opened(path=path, options=ReadOptions(sheet="Blank"))
    assert "is empty" in dialog.problem.text()
    assert not dialog.settings.pickers["separator"].isVisible()
    pick(qtbot, dialog, dialog.settings.pickers["sheet"], "d")
    assert dialog.options() == ReadOptions(label="kind", sheet="Data")


def test_a_wide_table_makes_pickers_only_as_they_come_into_view(opened):
    names = [f"x{position}" for position in range(500)]
    dialog = opened(text=joined(",".join(row) for row in ([*names, "class"], ["1.5"] * 500 + ["a"])))
    bar = dialog.table.horizontalScrollBar()
    bar.setValue(bar.maximum())
    assert dialog.table.pickers[500].currentText() == "Label"
    assert not dialog.table.pickers[500].visibleRegion().isEmpty()
    assert len(dialog.table.pickers) < 150


def test_enter_still_accepts_after_the_focus_has_moved_to_a_role(qtbot, opened):
    dialog = opened(text=TEXT)
    dialog.activateWindow()
    qtbot.waitUntil(dialog.open_button.hasFocus)
    picker = list(dialog.table.pickers.values())[1]
    picker.setFocus()
    pick(qtbot, dialog, picker, "i")
    qtbot.keyClick(dialog.focusWidget(), Qt.Key.Key_Return)
    assert dialog.result() == QDialog.DialogCode.Accepted


def test_a_guess_about_spelling_can_be_overruled_where_it_was_made(qtbot, opened):
    dialog = opened(text=joined(["x,kind", *(f"{row / 4},{['up', 'Up', 'down'][row % 3]}" for row in range(30))]))
    ways = dialog.table.way_pickers
    assert [picker.isVisible() for picker in ways.values()] == [False, True]
    qtbot.keyClick(ways[1], Qt.Key.Key_Down)
    settle(qtbot, dialog)
    assert (ways[1].currentText(), ways[1].isVisible()) == ("As written", True)
    assert dialog.preview.class_counts == {"Up": 10, "down": 10, "up": 10}
    assert dialog.options() == ReadOptions(label="kind", as_written=("kind",))


def test_an_undeclared_value_can_be_read_as_written(qtbot, opened):
    dialog = opened(text="@relation r\n@attribute x numeric\n@attribute class {up,down}\n@data\n1,up\n2,down\n3,flat\n")
    assert "'flat' (line 7)" in dialog.preview.problem
    assert dialog.table.way_pickers[1].isVisible()
    pick(qtbot, dialog, dialog.table.way_pickers[1], Qt.Key.Key_Down)
    assert (dialog.preview.problem, dialog.preview.class_counts) == (None, {"down": 1, "flat": 1, "up": 1})


def test_a_label_with_one_class_is_refused_in_place(qtbot, opened):
    dialog = opened(text=joined(["x,class", *(f"{row / 4},up" for row in range(30))]))
    assert "'class' has only one class, 'up'" in dialog.preview.problem
    qtbot.keyClick(dialog, Qt.Key.Key_Return)
    assert dialog.isVisible()


def test_the_label_stays_in_view_among_many_columns(qtbot, opened):
    rows = [f"{'0.5,' * 20}{'ab'[row % 2]}{',1.5' * 20}" for row in range(200)]
    names = [*(f"u{at}" for at in range(20)), "class", *(f"v{at}" for at in range(20))]
    dialog = opened(text=joined([",".join(names), *rows]))
    table = dialog.table
    pinned, bar = table.pinned, table.horizontalScrollBar()
    assert (pinned.isVisible(), pinned.model().index(1, 0).data()) == (True, "b")
    assert pinned.x() > table.width() / 2
    table.verticalScrollBar().setValue(30)
    assert pinned.rowAt(0) == table.rowAt(0) == 30
    bar.setValue(bar.maximum() // 2)
    assert not pinned.isVisible()
    bar.setValue(bar.maximum())
    assert (pinned.isVisible(), pinned.x() < table.width() / 2) == (True, True)


def test_codes_for_missing_are_declared_and_a_guessed_one_is_overruled(qtbot, opened):
    rows = (f"{row if row % 9 else -9999},{row % 7 - 1},{'ab'[row % 2]}" for row in range(90))
    text = joined(["used,years,kind", *rows])
    dialog = opened(text=text)
    assert [picker.isVisible() for picker in dialog.table.way_pickers.values()] == [True, False, False]
    pick(qtbot, dialog, dialog.table.way_pickers[0], Qt.Key.Key_Down)
    assert dialog.table.way_pickers[0].currentText() == "Code: kept"
    qtbot.keyClicks(dialog.codes, "; years=-1")
    with qtbot.waitSignal(dialog.accepted, timeout=30_000):
        qtbot.keyClick(dialog.codes, Qt.Key.Key_Return)
    data = dataset_from_text(text, dialog.options())
    assert (data.column("used").values.min(), data.column("years").text(0)) == (-9999, "")


def test_choosing_one_parquet_part_opens_its_whole_folder(app, qtbot, tmp_path, monkeypatch):
    folder = spark_folder(tmp_path / "rows")
    part = next(folder.rglob("part.4.parquet"))
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(part), ""))
    app.do("open")
    dialog = app.window.findChild(ImportDialog)
    settle(qtbot, dialog)
    assert dialog.summary.text().startswith("120 rows")
    dialog.accept()
    qtbot.waitUntil(lambda: app.session.experiment.data.name == "rows", timeout=30_000)
    assert len(app.session.experiment.data) == 120
