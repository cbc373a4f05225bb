from csviz.gui.dialogs.page_dialog import PageDialog
from csviz.report import interactive_page
from tests.cli.calling import SAMPLES


def test_an_example_becomes_a_small_page_with_no_questions(app, answer, tmp_path):
    answer(saving=tmp_path / "lesson.html")
    app.do("page")
    app.qtbot.waitUntil((tmp_path / "lesson.html").exists, timeout=120_000)
    assert (tmp_path / "lesson.html").stat().st_size < 5_000_000
    assert "Drag the cost of D predicted as A" in (tmp_path / "lesson.html").read_text("utf-8")


def test_a_persons_own_rows_are_drawn_only_if_they_tick_the_box(launch, answer, tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(interactive_page, "write_interactive_page", lambda *_, **choices: asked.append(choices))
    app = launch(SAMPLES / "screening.csv")
    answer(saving=tmp_path / "lesson.html")
    app.do("page")
    dialog = app.window.findChild(PageDialog)
    assert dialog.with_rows.isVisible()
    dialog.accept()
    app.qtbot.waitUntil(lambda: asked == [{"assumption": "", "with_rows": False}])
