"""A rule that the held-out rows show to break its limit is replaced by a stricter one."""

import numpy as np

from csviz import run_experiment
from csviz.experiment.stages import Stages
from csviz.scripting.request import open_request
from tests.evaluation.evidence_files import written

OPTIONS = {"scores": {"sick": "score"}, "limits": ["actual=sick,at-most=10%"]}


def with_unlucky_split(path):
    """Write 500 sick and 500 well, in which a third of the sick test rows score as the mildest sick training rows."""
    random = np.random.default_rng(0)
    is_sick = np.arange(1000) % 2 == 0
    score = random.normal(size=1000) + 2 * is_sick
    labels = np.where(is_sick, "sick", "well")
    experiment = open_request({"data": written(path, score=score, y=labels)})[0].experiment
    ((train_rows, test_rows),) = Stages().split(experiment)
    sick_training_scores = np.sort(score[train_rows[is_sick[train_rows]]])
    score[test_rows[is_sick[test_rows]][:50]] = sick_training_scores[22]
    return score, labels, train_rows, test_rows


def test_a_breach_on_random_test_rows_tightens_the_rule_but_a_test_file_does_not(tmp_path):
    score, labels, train_rows, test_rows = with_unlucky_split(tmp_path / "all.csv")
    split = run_experiment(written(tmp_path / "all.csv", score=score, y=labels), **OPTIONS)
    training_file = written(tmp_path / "train.csv", score=score[train_rows], y=labels[train_rows])
    test_file = written(tmp_path / "test.csv", score=score[test_rows], y=labels[test_rows])
    apart = run_experiment(training_file, test=test_file, **OPTIONS)

    assert apart.summary["limits"][0]["kept"] is False
    assert split.summary["limits"][0]["kept"] is True and split.summary["confidence"] == 0.95
    assert sum("a stricter one was found" in note for note in split.notes) == 1
