import threading

import pytest

from csviz.gui import open_window
from csviz.gui.dialogs import questions
from tests.gui.driver import Driver


@pytest.fixture(autouse=True)
def own_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("CSVIZ_HOME", str(tmp_path / "home"))


@pytest.fixture
def launch(qtbot):
    """Opens windows, and fails the test if one leaves a thread behind."""
    drivers, threads = [], set(threading.enumerate())

    def opened(path=None):
        drivers.append(Driver(open_window(path), qtbot))
        drivers[-1].settle()
        return drivers[-1]

    yield opened
    for driver in drivers:
        driver.window.close()
        driver.window.deleteLater()
    assert [thread for thread in threading.enumerate() if thread not in threads and "csviz" in thread.name] == []


@pytest.fixture
def app(launch):
    return launch()


@pytest.fixture
def answer(monkeypatch):
    """Stands in for the person at the modal boxes, and keeps the asked."""
    asked = []

    def give(opening=None, saving=None, choice=None):
        monkeypatch.setattr(questions, "ask_open_path", lambda *_: str(opening))
        monkeypatch.setattr(questions, "ask_save_path", lambda *_: str(saving))
        monkeypatch.setattr(questions, "ask", lambda parent, title, text, answers: asked.append(text) or choice)
        return asked

    return give
