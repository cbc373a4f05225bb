import threading
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from PIL import Image
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from csviz.figures.print.panels import ScenePanels
from csviz.figures.scene import Scene
from csviz.gui.dialogs import questions
from csviz.gui.dialogs.export_dialog import ExportDialog
from csviz.storage.outputs import ProtectedFile
from tests.figures.examples import trained


@pytest.fixture
def dialog(qtbot, tmp_path):
    (tmp_path / "input.svg").write_text("mine")
    made = ExportDialog(
        ScenePanels(Scene(trained())), ["roc", "costs"], None, protected=[ProtectedFile.at(tmp_path / "input.svg")]
    )
    qtbot.addWidget(made)
    made.show()
    yield made
    made.reject()
    assert not [thread for thread in threading.enumerate() if thread.name in ("csviz-preview", "csviz-figure")]


@pytest.fixture
def settle(qtbot, dialog):
    return lambda: qtbot.waitUntil(lambda: not dialog.busy, timeout=60_000)


def click(widget):
    QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=QPoint(8, widget.height() // 2))


def enter(number, text):
    number.selectAll()
    QTest.keyClicks(number, text)
    QTest.keyClick(number, Qt.Key.Key_Return)


def test_the_preview_and_the_file_follow_the_controls(dialog, settle, tmp_path, monkeypatch, qtbot):
    assert dialog.views == ["costs"] and "roc" not in dialog.ticks
    click(dialog.ticks["predictor"])
    QTest.keyClick(dialog.unit, Qt.Key.Key_Down)
    enter(dialog.sides["width"], "25.4")
    enter(dialog.sides["height"], "12.7")
    QTest.keyClick(dialog.style_choice, Qt.Key.Key_Down)
    settle()
    shown = dialog.preview.picture
    assert shown.width() / shown.height() == pytest.approx(2, abs=0.02)
    assert shown.pixelColor(1, 1).name() == "#1b1d23"

    monkeypatch.setattr(questions, "ask_save_path", lambda *asked: str(tmp_path / "out.svg"))
    with qtbot.waitSignal(dialog.saved, timeout=60_000):
        click(dialog.save_button)
    root = ElementTree.parse(tmp_path / "out.svg").getroot()
    texts = [element.text for element in root.findall(".//{*}text")]
    assert (root.get("width"), root.get("height")) == ("720pt", "360pt")
    assert texts.index("Costs") < texts.index("Predictor: what it would choose")

    assert dialog.isVisible()
    dialog.reject()
    again = ExportDialog(ScenePanels(Scene(trained())), ["costs"])
    assert (again.options, again.style_choice.value) == (
        replace(dialog.options, columns=None),
        dialog.style_choice.value,
    )
    again.reject()


def test_copying_gives_the_full_resolution(dialog, settle):
    for number, text in ((dialog.sides["width"], "4"), (dialog.sides["height"], "3"), (dialog.dpi, "250")):
        enter(number, text)
    settle()
    click(dialog.copy_button)
    settle()
    copied = QImage(QApplication.clipboard().image())
    QApplication.clipboard().clear()
    assert (copied.width(), copied.height()) == (1000, 750)


def test_an_input_is_never_overwritten(dialog, settle, tmp_path, monkeypatch):
    settle()
    monkeypatch.setattr(questions, "ask_save_path", lambda *asked: str(tmp_path / "input.svg"))
    click(dialog.save_button)
    settle()
    assert (tmp_path / "input.svg").read_text() == "mine"
    assert "also an input" in dialog.problem.notice.text
    assert dialog.isVisible() and dialog.save_button.isEnabled()


def test_a_page_that_cannot_be_drawn_says_why_and_recovers(dialog, settle):
    click(dialog.ticks["costs"])
    settle()
    assert "at least one view" in dialog.problem.notice.text and not dialog.save_button.isEnabled()
    click(dialog.ticks["costs"])
    enter(dialog.sides["width"], "99")
    settle()
    assert "million pixels" in dialog.problem.notice.text and not dialog.save_button.isEnabled()
    enter(dialog.sides["width"], "5")
    settle()
    assert dialog.problem.notice is None and dialog.save_button.isEnabled()


def test_closing_in_the_middle_of_a_sweep_draws_nothing(dialog, qtbot):
    click(dialog.ticks["sweep"])
    qtbot.waitUntil(lambda: bool(dialog.status.text()))
    QTest.keyClick(dialog, Qt.Key.Key_Escape)
    assert not dialog.busy and not dialog.isVisible() and dialog.preview.picture.isNull()


def test_the_panels_can_be_saved_as_an_animation(dialog, settle, tmp_path, monkeypatch):
    monkeypatch.setattr(questions, "ask_save_path", lambda *_: str(tmp_path / "sweep.gif"))
    enter(dialog.dpi, "30")
    QTest.keyClick(dialog.animation, Qt.Key.Key_Down)
    click(dialog.save_button)
    settle()
    with Image.open(tmp_path / "sweep.gif") as picture:
        assert picture.n_frames > 10 and dialog.status.text() == "Saved sweep.gif."
