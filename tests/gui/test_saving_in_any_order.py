"""Editing, saving, opening, undoing and quitting in any order, judged by reading the files themselves."""

from itertools import count
from threading import Event

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from csviz.data.dataset import Recipe
from csviz.data.generators import generate
from csviz.experiment.experiment import Experiment
from csviz.gui.dialogs import questions
from csviz.gui.files import saving
from csviz.storage.experiment_file import Document, load_experiment, save_experiment

NAMES = st.sampled_from(["a.csviz", "b.csviz"])
COSTS = st.sampled_from([1, 2, 3])
CANCEL, SAVE, DISCARD = ANSWERS = (None, 0, 1)


def cost_in(path):
    return load_experiment(path).experiment.costs.factors[0, 1]


def test_no_order_of_saving_opening_undoing_and_quitting_loses_work(app, monkeypatch, tmp_path):
    window, session, saver, runs = app.window, app.session, app.window.saver, count()
    start = Experiment.start(generate(Recipe("moons", 10, 2)))
    app.trainer.worker.close()  # results play no part here

    class Person(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.folder = tmp_path / str(next(runs))
            self.folder.mkdir()
            self.answer, self.asked, self.quits = DISCARD, 0, 0
            self.held_cost = None  # a write of this cost waits for `may_write`
            self.may_write = Event()
            for name in ("a.csviz", "b.csviz"):
                save_experiment(Document(start), self.folder / name)
            monkeypatch.setattr(questions, "ask", self.reply)
            monkeypatch.setattr(saving, "save_experiment", self.write)
            window.close = self.close
            window.opener.open(str(self.folder / "a.csviz"))
            self.wait()
            session.begin(session.state, session.viewpoint)

        def reply(self, *question):
            self.asked += 1
            return self.answer

        def write(self, document, path):
            if document.experiment.costs.factors[0, 1] == self.held_cost:
                self.may_write.wait(60)
            save_experiment(document, path)

        def close(self):
            self.quits += 1

        def wait(self):
            app.qtbot.waitUntil(lambda: not window.jobs.busy, timeout=60_000)

        def is_unsaved(self):
            return app.cost(0, 1) != cost_in(saver.path)

        @rule(cost=COSTS)
        def edit(self, cost):
            app.costs.model().setData(app.costs.model().index(0, 1), cost)

        @rule(steps=st.sampled_from([1, 2, 3, -1, -2]))
        def undo(self, steps):
            session.undo(steps)

        @rule(costs=st.lists(COSTS, min_size=1, max_size=3), name=NAMES, ask=st.booleans())
        def edit_and_save_without_waiting(self, costs, name, ask):
            path = str(self.folder / name) if ask else saver.path
            monkeypatch.setattr(questions, "ask_save_path", lambda *_: path)
            self.held_cost = costs[0]
            self.may_write.clear()
            for cost in costs:
                self.edit(cost)
                saver.save(ask=ask)
            if len(costs) > 1:  # give the later saves their chance to overtake the first
                app.qtbot.waitUntil(lambda: all(worker.is_slow for worker in window.jobs.workers if worker.busy))
            self.may_write.set()
            self.wait()
            assert (saver.path, cost_in(path)) == (path, costs[-1])

        @rule(name=NAMES, answer=st.sampled_from(ANSWERS), meanwhile=st.none() | COSTS)
        def open(self, name, answer, meanwhile):
            self.answer, self.asked = answer, 0
            left, was_unsaved = saver.path, self.is_unsaved()
            window.opener.open(str(self.folder / name))
            if meanwhile and not was_unsaved:
                self.edit(meanwhile)
            cost, is_unsaved = app.cost(0, 1), was_unsaved or self.is_unsaved()
            self.wait()
            assert self.asked == is_unsaved
            if is_unsaved and answer is CANCEL:
                assert (saver.path, app.cost(0, 1)) == (left, cost)
            else:
                assert saver.name == name and not self.is_unsaved()
                assert cost_in(left) == cost or answer == DISCARD

        @rule(answer=st.sampled_from(ANSWERS))
        def quit(self, answer):
            self.answer, self.asked, self.quits = answer, 0, 0
            was_unsaved = self.is_unsaved()
            window.quit()
            self.wait()
            assert self.asked == was_unsaved
            assert self.quits == (not was_unsaved or answer is not CANCEL)
            assert self.is_unsaved() == (was_unsaved and answer != SAVE)

        @invariant()
        def the_title_tells_the_truth(self):
            assert window.isWindowModified() == self.is_unsaved()

    try:
        run_state_machine_as_test(
            Person, settings=settings(max_examples=8, stateful_step_count=20, phases=[Phase.generate])
        )
    finally:
        del window.close
