import threading

import pytest

from csviz.gui import open_window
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
