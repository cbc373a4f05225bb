"""The window's speed against commit 046bca8, in one run.

    git worktree add ../csviz-046bca8 046bca8
    xvfb-run -s "-screen 0 1600x1000x24" python -m tests.benchmarks.frames ../csviz-046bca8 [opening file pan start]

That commit needs pyqtgraph, which the `dev` extra brings. The real file is German credit, from CSVIZ_TEST_DATA.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parents[2]
SAVE_EXAMPLES = """
import sys
from dataclasses import replace
from csviz.storage.experiment_file import Document, save_experiment
from csviz.studies.examples import EXAMPLES
small = EXAMPLES["opening"]
large = replace(small, recipe=replace(small.recipe, rows_per_class=50_000))
for example, name in ((small, "opening"), (large, "large")):
    save_experiment(Document(example.experiment(), example.view), f"{sys.argv[1]}/{name}.csviz")
"""


def python(tree, *arguments):
    settled = ("PYTHONDONTWRITEBYTECODE", "QT_QPA_PLATFORM", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
    with tempfile.TemporaryDirectory() as home:
        environment = {name: value for name, value in os.environ.items() if name not in settled}
        environment |= {"PYTHONPATH": str(tree), "CSVIZ_HOME": home, "PYTHONSAFEPATH": "1"}
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(command, cwd=tree, env=environment, capture_output=True, text=True, timeout=600)
    if done.returncode or "Traceback" in done.stderr:
        sys.exit(done.stderr)
    return done.stdout


def timed(tree, tasks, *file):
    began = time.time()
    found = json.loads(python(tree, Path(__file__).with_name("timed_window.py"), tasks, *file))
    return found | {"picture": found["picture"] - began}


def row(work, old, new, unit, target="", more_is_better=False, digits=0):
    ratio = f"{new / old if more_is_better else old / new:.2f}×" if old and new else ""
    old, new = ("–" if value is None else f"{value:.{digits}f} {unit}".strip() for value in (old, new))
    print(f"| {work} | {old} | {new} | {ratio} | {target} |", flush=True)


def gesture(work, old, new, target):
    row(f"frames a second, {work}", old and old["rate"], new["rate"], "", target, more_is_better=True)
    row("… processor time a frame", old and old["cpu"], new["cpu"], "ms")
    row("… mean pause of the GUI thread", old and old["mean"], new["mean"], "ms")
    row("… longest pause", old and old["longest"], new["longest"], "ms")


def opening(release, folder):
    tasks = "memory drag:adversarial edit:adversarial drag:gmm edit:gmm"
    old, new = (timed(tree, tasks, folder / "opening.csviz") for tree in (release, HERE))
    for model in ("adversarial", "gmm"):
        gesture(f"dragging a cost, `{model}`", old[f"drag:{model}"], new[f"drag:{model}"], "3×")
    for model in ("adversarial", "gmm"):
        times = (side[f"edit:{model}"]["ms"] for side in (old, new))
        row(f"typed edit to the full-quality frame, `{model}`", *times, "ms", "2×")
    row("memory on the opening example", old["memory"]["MB"], new["memory"]["MB"], "MB", "1×")


def file(release, folder):
    if "CSVIZ_TEST_DATA" not in os.environ:
        print("| dragging a cost on German credit: set CSVIZ_TEST_DATA | | | | |")
        return
    data, saved, found = Path(os.environ["CSVIZ_TEST_DATA"]).resolve() / "costs", folder / "credit.csviz", []
    for tree, tasks in ((release, "drag:default"), (HERE, "drag:default drag:blend")):
        costs = ("--costs", data / "german_credit_costs.csv")
        python(tree, "-m", "csviz", "train", data / "german_credit.csv", *costs, "--save-experiment", saved)
        found.append(timed(tree, tasks, saved))
    for model, name in (("default", "the default model"), ("blend", "`blend`")):
        old, new = (side.get(f"drag:{model}") for side in found)
        gesture(f"dragging a cost on German credit, {name}", old, new, "as the opening example")


def pan(release, folder):
    old, new = (timed(tree, "pan:drag pan:wheel", folder / "large.csviz") for tree in (release, HERE))
    for task, work in (("pan:drag", "panning"), ("pan:wheel", "zooming")):
        gesture(f"{work} over 100,000 points", old[task], new[task], "3×")


def start(release, folder):
    sides = ((release,), (HERE, folder / "opening.csviz"), (HERE,))
    runs = [[timed(tree, "", *opened)["picture"] for tree, *opened in sides] for _ in range(5)]
    old, same, own = map(median, zip(*runs, strict=True))
    row("start to the first trained picture", old, same, "s", "1.6×", digits=2)
    row("… on today's opening example", old, own, "s", digits=2)


def main(release, *wanted):
    release, parts = Path(release).resolve(), {part.__name__: part for part in (opening, file, pan, start)}
    with tempfile.TemporaryDirectory() as folder:
        python(release, "-c", SAVE_EXAMPLES, folder)
        print("| work | 046bca8 | now | gain | target |\n| --- | ---: | ---: | ---: | --- |")
        for name in wanted or parts:
            parts[name](release, Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] else sys.exit(__doc__)
