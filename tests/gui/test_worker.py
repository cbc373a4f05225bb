import pytest
from PySide6.QtCore import QObject

from csviz.common.errors import InputError
from csviz.gui.work.worker import Worker, error_message


@pytest.mark.parametrize(
    ("error", "is_bug"),
    [(InputError("Say so."), False), (OSError("Say so."), False), (ValueError("Say so."), True), (KeyError(1), True)],
)
def test_only_bad_input_is_shown_as_it_is_and_a_bug_keeps_its_traceback(qtbot, error, is_bug):
    def broken():
        raise error

    parent, shown = QObject(), []
    worker = Worker("test", parent)
    with qtbot.captureExceptions() as reported:
        worker.submit(broken, shown.append, lambda error: shown.append(error_message(error)))
        qtbot.waitUntil(lambda: not worker.busy)
    worker.close()
    assert shown == ["This failed because of a fault in csviz." if is_bug else "Say so."]
    assert [raised for _, raised, _ in reported] == [error] * is_bug
    assert "broken" in [entry.name for entry in pytest.ExceptionInfo.from_exception(error).traceback]


@pytest.mark.parametrize("name", ["sweep", "cost_blind"])
def test_a_bug_in_background_work_is_not_swallowed(app, qtbot, monkeypatch, name):
    monkeypatch.setattr(f"csviz.gui.work.background.{name}", lambda *_, **__: int("a bug"))
    with qtbot.captureExceptions() as reported:
        app.trigger(app.surfaces.charts)  # the sweep is run only while its chart is on show
        app.type_cost(1, 2, "3")
        app.settle(background=True)
    assert {kind for kind, _, _ in reported} == {ValueError}
