"""What the window does with a data file when the person accepts every default."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox

from csviz.gui.dialogs.import_dialog import ImportDialog
from tests.evaluation.evidence_files import noise, written


def table(path, n_features):
    random = np.random.default_rng(0)
    sick = random.random(120) < 0.4
    columns = {f"f{at}": (random.normal(size=120) + sick).round(3) for at in range(n_features)}
    return written(path, **columns, y=np.where(sick, "sick", "well"))


def open_through_preview(app, path, change=lambda dialog: None):
    app.window.opener.open(str(path))
    app.qtbot.waitUntil(lambda: app.window.findChild(ImportDialog) is not None, timeout=30_000)
    dialog = app.window.findChild(ImportDialog)
    app.qtbot.waitUntil(lambda: not dialog.worker.busy, timeout=30_000)
    change(dialog)
    with app.qtbot.waitSignal(dialog.accepted, timeout=30_000):
        app.qtbot.keyClick(dialog, Qt.Key.Key_Return)
    app.settle()


def test_two_columns_keep_the_picked_model(app, tmp_path, answer):
    answer(choice=1)  # do not save
    picker = app.window.findChild(QComboBox, "modelPicker")
    app.choose(picker, "gmm-baseline")
    open_through_preview(app, table(tmp_path / "two.csv", 2))
    assert (app.trainer.result.data.name, picker.currentData()) == ("two.csv", "gmm-baseline")


def test_more_columns_get_the_blend(launch, tmp_path):
    assert launch(table(tmp_path / "three.csv", 3)).trainer.result.model.name == "blend"


def test_copies_stay_on_one_side(launch, tmp_path):
    result = launch(noise(tmp_path / "noise.csv")).trainer.result
    values = result.data.column("a").values
    assert not set(values[result.train.rows]) & set(values[result.test.rows])


def test_a_weight_is_chosen_in_the_preview_and_the_confusion_counts_cases(app, tmp_path):
    x = np.repeat(np.arange(6), 2)
    path = written(tmp_path / "counts.csv", x=x, z=x % 2, n=[10, 90] * 3 + [70, 30] * 3, y=["bad", "good"] * 6)
    open_through_preview(app, path, lambda dialog: app.qtbot.keyClick(dialog.table.pickers[2], "w"))
    assert app.session.experiment.features == ("x", "z")
    assert app.counts.sum(axis=0).tolist() == [72, 108]  # 30% of 240 and of 360
