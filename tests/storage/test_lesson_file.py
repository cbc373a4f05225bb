"""A lesson in an experiment file."""

from dataclasses import replace

import pytest

from csviz.common.errors import InputError
from csviz.examples.catalog import EXAMPLES
from csviz.figures.scene import Viewpoint
from csviz.lessons.lesson import Lesson, Step
from csviz.storage import experiment_file
from csviz.storage.container import write_container
from csviz.storage.experiment_file import Document, load_experiment, save_experiment
from csviz.storage.migrations import EXPERIMENT_MIGRATIONS


@pytest.fixture(scope="module")
def document():
    first = EXAMPLES["opening"].experiment()
    other = EXAMPLES["formulas"].experiment()
    steps = (
        Step(first, text="One", exercise="Try €"),
        Step(other, Viewpoint(cell=(1, 0), shows_section=True), "Rows", (first.with_model("gmm"),), text="Two"),
    )
    return Document(other, lesson=Lesson("Mine", steps), step_index=1)


def test_every_step_comes_back_whole(document, tmp_path):
    save_experiment(document, tmp_path / "lesson.csviz")
    loaded = load_experiment(tmp_path / "lesson.csviz")
    assert loaded == document
    assert loaded.lesson.steps[1].is_set_up(loaded.experiment)
    assert not loaded.lesson.steps[1].is_set_up(replace(loaded.experiment, seed=1))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda lesson: lesson.update(step_index=2), "no step at"),
        (lambda lesson: lesson.update(steps=[]), "no step at"),
        (lambda lesson: lesson.update(title="x" * 81), "title"),
        (lambda lesson: lesson["steps"][0].update(text="x" * 401), "400 characters"),
        (lambda lesson: lesson["steps"][0].update(text=3), "text"),
        (lambda lesson: lesson["steps"][1]["experiment"].update(data=9), "data is missing"),
        (lambda lesson: lesson["steps"][1]["view"].update(region=[1, 0, 0, 1]), "region"),
    ],
)
def test_a_spoilt_lesson_is_refused_with_the_cause(document, tmp_path, spoil, cause):
    content = experiment_file._document_content(document)
    spoil(content["lesson"])
    write_container(tmp_path / "bad.csviz", "experiment", EXPERIMENT_MIGRATIONS, content)
    with pytest.raises(InputError, match=cause):
        load_experiment(tmp_path / "bad.csviz")
