"""The scheduler alone, on a clock that only the test moves."""

from dataclasses import replace
from random import Random

import pytest

from csviz.gui.work.scheduler import PATIENCE_SECONDS, QUIET_SECONDS, Activity, Phase, Scheduler, Step


class World:
    """Stands in for the window. Its workers are flags, and they finish when the test says so."""

    def __init__(self, is_dragging=False):
        self.now = 100.0
        self.scheduler = Scheduler(lambda: self.now)
        self.activity = Activity(is_dragging=is_dragging)
        self.edit = 0  # the numbers of the newest edit, and of those being trained, trained, being drawn and shown
        self.training = self.trained = self.drawing = self.shown = 0

    def steps(self, **changes):
        self.activity = replace(self.activity, **changes)
        taken = []
        while step := self.scheduler.next_step(self.activity):
            taken.append(step)
            if step is Step.APPLY_MOVE:
                self.scheduler.request(Step.TRAIN)
            elif step in (Step.TRAIN, Step.REFINE):
                self.training = self.edit
                self.activity = replace(self.activity, is_training=True)
            elif step is Step.DRAW:
                assert not self.activity.is_drawing
                self.drawing = self.trained
                self.activity = replace(self.activity, is_drawing=True)
        return taken

    def ask(self, step):
        self.edit += step in (Step.APPLY_MOVE, Step.TRAIN)
        self.scheduler.request(step)
        return self.steps()

    def wait(self, seconds):
        self.now += seconds
        return self.steps()

    def give_result(self, is_last=True):
        self.trained = self.training
        self.scheduler.result_arrived()
        return self.steps(is_training=not is_last)

    def give_frame(self):
        self.shown = self.drawing
        if self.shown == self.trained:
            self.scheduler.frame_arrived()
        return self.steps(is_drawing=False)


MOVE = [Step.APPLY_MOVE, Step.TRAIN]


def test_an_edit_and_its_answer_are_painted_together():
    world = World()
    assert world.ask(Step.TRAIN) == [Step.TRAIN]
    assert world.ask(Step.DRAW) == [], "the old result is not drawn again"
    assert world.scheduler.holds_painting
    assert world.give_result() == [Step.DRAW]
    assert world.scheduler.holds_painting
    assert world.give_frame() == []
    assert world.scheduler.phase is Phase.IDLE
    assert world.scheduler.seconds_to_wait() is None


def test_a_slow_answer_holds_up_neither_painting_nor_panning():
    world = World()
    world.ask(Step.TRAIN)
    assert world.scheduler.seconds_to_wait() == pytest.approx(PATIENCE_SECONDS)
    world.wait(PATIENCE_SECONDS)
    assert not world.scheduler.holds_painting
    assert world.ask(Step.DRAW) == [Step.DRAW]
    assert world.give_result() == [], "one frame at a time"
    assert world.give_frame() == [Step.DRAW]
    world.give_frame()
    assert (world.shown, world.scheduler.phase) == (1, Phase.IDLE)


def test_typed_edits_are_taken_at_once_and_cannot_keep_the_screen_waiting():
    world = World()
    for _ in range(3):
        assert world.ask(Step.TRAIN) == [Step.TRAIN]
        world.wait(0.4 * PATIENCE_SECONDS)
    assert not world.scheduler.holds_painting


def test_an_edit_that_gives_no_result_frees_the_screen():
    world = World()
    world.ask(Step.TRAIN)
    assert world.steps(is_training=False) == [Step.DRAW]
    assert not world.scheduler.holds_painting


@pytest.mark.parametrize("frame_comes_first", [False, True])
def test_a_drag_takes_one_move_when_the_last_is_trained_and_painted(frame_comes_first):
    world = World(is_dragging=True)
    assert world.ask(Step.APPLY_MOVE) == MOVE
    assert [world.ask(Step.APPLY_MOVE) for _ in range(5)] == [[]] * 5
    assert world.give_result(is_last=not frame_comes_first) == [Step.DRAW]
    if frame_comes_first:
        assert world.give_frame() == []
        assert world.steps(is_training=False) == MOVE
    else:
        assert world.give_frame() == MOVE
    assert world.training == 6


def test_the_controls_follow_a_drag_whose_frames_are_slow():
    world = World(is_dragging=True)
    world.ask(Step.APPLY_MOVE)
    for _ in range(3):
        assert world.ask(Step.APPLY_MOVE) == []
        assert world.wait(world.scheduler.seconds_to_wait()) == MOVE
        assert not world.scheduler.holds_painting


def test_a_preview_is_refined_only_after_the_release():
    world = World(is_dragging=True)
    assert world.ask(Step.REFINE) == []
    assert world.steps(is_dragging=False) == [Step.REFINE]


def test_a_guess_is_painted_before_the_work_that_refines_it_begins():
    world = World()
    world.ask(Step.TRAIN)
    assert world.give_result() == [Step.DRAW]
    assert world.ask(Step.REFINE) == []
    assert world.give_frame() == [Step.REFINE]


def test_a_pan_is_painted_with_its_frame_unless_that_is_slow():
    world = World()
    world.scheduler.map_moved()
    assert world.ask(Step.DRAW) == [Step.DRAW] and world.scheduler.holds_painting
    world.give_frame()
    assert not world.scheduler.holds_painting
    world.scheduler.map_moved()
    world.ask(Step.DRAW)
    for _ in range(2):
        world.scheduler.map_moved()
        assert world.scheduler.holds_painting
        world.wait(0.6 * PATIENCE_SECONDS)
    assert not world.scheduler.holds_painting
    world.scheduler.map_moved()
    assert world.scheduler.holds_painting


def test_background_work_waits_for_quiet_after_an_edit_and_after_a_pan():
    world = World()
    world.ask(Step.TRAIN)
    assert world.ask(Step.FILL_IN) == []
    world.give_result()
    assert world.give_frame() == []
    assert world.wait(0.9 * QUIET_SECONDS) == []
    world.scheduler.map_moved()
    assert world.wait(0.9 * QUIET_SECONDS) == []
    assert world.scheduler.is_urgent()
    assert world.wait(world.scheduler.seconds_to_wait()) == [Step.FILL_IN]
    assert not world.scheduler.is_urgent()


@pytest.mark.parametrize("seed", range(50))
def test_in_any_order_of_events_the_newest_edit_is_shown_in_the_end(seed):
    random = Random(seed)
    world = World()
    events = [
        lambda: world.ask(random.choice([Step.APPLY_MOVE, Step.TRAIN, Step.DRAW, Step.FILL_IN])),
        lambda: world.steps(is_dragging=random.random() < 0.7),
        lambda: world.wait(random.random() * PATIENCE_SECONDS),
        lambda: world.activity.is_training and world.give_result(is_last=random.random() < 0.7),
        lambda: world.activity.is_drawing and world.give_frame(),
    ]
    for _ in range(60):
        random.choice(events)()
    for _ in range(10):  # from here on, only the workers and the scheduler's own timer wake it
        if world.activity.is_drawing:
            world.give_frame()
        elif world.activity.is_training:
            world.give_result()
        elif world.scheduler.seconds_to_wait() is not None:
            world.wait(world.scheduler.seconds_to_wait())
    assert world.shown == world.edit
    assert world.scheduler.phase is Phase.IDLE
    assert world.activity.is_dragging or not any(world.scheduler.is_requested(step) for step in Step)
