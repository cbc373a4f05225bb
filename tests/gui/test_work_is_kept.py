import shutil
import threading
from pathlib import Path

import pytest
from PySide6.QtWidgets import QDialog

from csviz.cli import main
from csviz.common.files import bundled
from csviz.gui.files import opening, saving
from csviz.storage.experiment_file import load_experiment

SAMPLES = bundled("sample_data")


@pytest.fixture
def held_up(monkeypatch):
    """Makes the first call of a function wait, where nothing can cancel it, until the test lets it go."""
    entered, go = threading.Event(), threading.Event()

    def hold(module, name):
        function = getattr(module, name)

        def slow(*arguments):
            if not entered.is_set():
                entered.set()
                go.wait(60)
            return function(*arguments)

        monkeypatch.setattr(module, name, slow)
        return entered, go

    yield hold
    go.set()


@pytest.fixture
def saved(app, answer, tmp_path):
    """The file that the window's work is saved in."""
    answer(saving=tmp_path / "work.csviz")
    app.do("save")
    return tmp_path / "work.csviz"


def set_cost(app, cost):
    app.costs.model().setData(app.costs.model().index(0, 1), cost)


def cost_in(path):
    return load_experiment(path).experiment.costs.factors[0, 1]


def test_two_saves_land_in_order_and_quitting_waits_for_them(app, saved, held_up, answer):
    (entered, go), asked = held_up(saving, "save_experiment"), answer()
    for cost in (2, 3):
        set_cost(app, cost)
        app.window.saver.save()
        assert entered.wait(30)
    app.window.quit()
    app.qtbot.waitUntil(lambda: [worker.is_slow for worker in app.window.jobs.workers] == [True, True])
    assert app.window.isVisible()
    go.set()
    app.settle()
    assert (cost_in(saved), asked, app.window.isVisible()) == (3, [], False)


def test_after_a_stopped_save_the_file_is_not_trusted(app, saved, held_up):
    entered, go = held_up(saving, "save_experiment")
    set_cost(app, 2)
    app.window.saver.save()
    assert entered.wait(30)
    app.window.escape()
    go.set()
    app.do("undo")
    assert app.window.isWindowModified()


def test_modified_means_differs_from_the_file(app, saved, answer):
    app.window.opener.open(str(saved))
    app.settle()
    for cost, differs in ((5, True), (1, False), (5, True)):
        app.type_cost(0, 1, str(cost))
        assert app.window.isWindowModified() == differs
    app.do("save")
    app.session.undo(4)  # to before the file was opened again
    assert (app.cost(0, 1), cost_in(saved), app.window.isWindowModified()) == (1, 5, True)
    asked = answer(choice=None)
    app.do("quit")
    assert len(asked) == 1 and app.window.isVisible()


def test_quitting_asks_when_the_file_has_gone(app, saved, answer):
    saved.unlink()
    answer(choice=0)
    app.do("quit")
    assert cost_in(saved) == 1


@pytest.mark.parametrize("choice", [None, 0, 1])
def test_an_edit_made_while_a_file_loads_is_asked_about(app, saved, held_up, answer, tmp_path, choice):
    other = shutil.copy(saved, tmp_path / "other.csviz")
    (_, go), asked = held_up(opening, "load_experiment"), answer(choice=choice)
    app.window.opener.open(str(other))
    set_cost(app, 7)
    go.set()
    app.settle()
    assert asked == ["Save the changes to work.csviz?"]
    assert (app.cost(0, 1), app.window.saver.name) == ((7, saved.name) if choice is None else (1, other.name))
    assert cost_in(saved) == (7 if choice == 0 else 1)


@pytest.mark.parametrize("name", ["work.csviz", "notes.csv", "broken.csv"])
def test_recovery_is_offered_when_starting_on_a_file(app, saved, launch, tmp_path, name):
    (tmp_path / "notes.csv").write_text("x,y,class\n" + "".join(f"{at},{at % 7},{'ab'[at % 2]}\n" for at in range(40)))
    (tmp_path / "broken.csv").write_bytes(b"\x00\x01\x02" * 99)
    app.type_cost(0, 1, "17")
    copy = app.window.opener.recovery.copy
    app.window.opener.recovery.keep()
    app.qtbot.waitUntil(copy.exists, timeout=20_000)
    shutil.copy(copy, copy.with_stem("crashed"))
    after = launch(tmp_path / name)
    assert ("broken.csv" in after.notice) == (name == "broken.csv")
    after.window.notices.notice.offers["Recover it"]()
    after.settle()
    assert after.cost(0, 1) == 17


def test_open_takes_a_cost_file_as_costs_and_only_costs_may_replace_it(launch, answer, tmp_path):
    costs = shutil.copy(SAMPLES / "screening_costs.csv", tmp_path / "costs.csv")
    app = launch(SAMPLES / "screening.csv")
    answer(opening=costs, saving=tmp_path / "work.csviz")
    app.do("open")
    assert (app.session.experiment.data.name, app.cost(0, 2)) == ("screening.csv", 4)
    assert app.window.findChild(QDialog) is None
    app.do("save")

    app = launch(tmp_path / "work.csviz")
    answer(opening=costs, saving=costs)
    app.do("confusionExport")
    assert "overwritten" in app.notice
    app.type_cost(0, 2, "30")
    app.do("saveCosts")
    app.do("undo")
    app.do("open")
    assert app.cost(0, 2) == 30

    answer(opening=SAMPLES / "iris_costs.csv")
    app.do("open")
    assert "has no costs for the label" in app.notice


@pytest.mark.parametrize("command", ["run", "train", "report"])
def test_no_command_overwrites_the_cost_file_that_an_experiment_came_from(tmp_path, monkeypatch, capsys, command):
    shutil.copy(SAMPLES / "screening_costs.csv", tmp_path / "costs.csv")
    monkeypatch.chdir(tmp_path)
    main(["train", str(SAMPLES / "screening.csv"), "--costs", "costs.csv", "--save-experiment", "e.csviz"])
    monkeypatch.chdir(tmp_path.parent)
    assert main([command, str(tmp_path / "e.csviz"), "--out", str(Path(tmp_path.name, "costs.csv"))]) == 2
    assert "overwritten" in capsys.readouterr().err
    assert (tmp_path / "costs.csv").read_bytes() == (SAMPLES / "screening_costs.csv").read_bytes()


def test_a_saved_experiment_reopens_on_its_tab(app, saved, launch):
    app.window.tabs.open("Trade-offs")
    app.do("save")
    tabs = launch(saved).window.tabs
    assert tabs.tabText(tabs.currentIndex()) == "Trade-offs"


def test_saving_an_edit_made_while_its_own_file_loads_shows_what_was_saved(app, saved, answer):
    answer(choice=0)
    app.window.opener.open(str(saved))
    set_cost(app, 7)
    app.settle()
    assert (app.cost(0, 1), cost_in(saved), app.window.isWindowModified()) == (7, 7, False)
