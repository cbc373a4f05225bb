"""The speed of the window, of scoring and of many classes, beside a released version in the same run.

    git worktree add ../released b70c9ef
    xvfb-run -s "-screen 0 1600x1000x24" python -m tests.benchmarks.frames ../released [PART…]

The parts are drag, file, edit, typed, start, pan, memory, scoring and classes, and only when named, large and soak.
The real file is German credit, from CSVIZ_TEST_DATA.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from tests.benchmarks import many_classes
from tests.benchmarks.scoring import loans

HERE = Path(__file__).resolve().parents[2]
MODELS = ("adversarial", "gmm")
ROUNDS = 5
COPY = "import sys, pandas; pandas.read_csv(sys.argv[1]).to_csv(sys.argv[2], index=False)"
SAVE_EXAMPLES = """
import sys
from dataclasses import replace
from csviz.storage.experiment_file import Document, save_experiment
from csviz.examples.catalog import EXAMPLES
small = EXAMPLES["opening"]
large = replace(small, recipe=replace(small.recipe, rows_per_class=50_000, fresh_rows=0))
for example, name in ((small, "opening"), (large, "large")):
    save_experiment(Document(example.experiment(), example.viewpoint), f"{sys.argv[1]}/{name}.csviz")
"""


def python(tree, *arguments):
    settled = ("PYTHONDONTWRITEBYTECODE", "QT_QPA_PLATFORM", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")
    with tempfile.TemporaryDirectory() as home:
        environment = {name: value for name, value in os.environ.items() if name not in settled}
        environment |= {"PYTHONPATH": str(tree), "CSVIZ_HOME": home, "PYTHONSAFEPATH": "1"}
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(command, cwd=tree, env=environment, capture_output=True, text=True, timeout=1800)
    if done.returncode or "Traceback" in done.stderr:
        sys.exit(done.stderr)
    return done.stdout


def timed(tree, tasks, *file):
    began = time.time()
    found = json.loads(python(tree, Path(__file__).with_name("timed_window.py"), tasks, *file))
    return found | {"picture": found["picture"] - began}


def in_turns(release, tasks, file):
    """Each figure's median on either side. They take turns, since a shared machine changes its pace."""
    runs = [[timed(tree, tasks, file) for tree in (release, HERE)] for _ in range(ROUNDS)]
    return [medians(side, tasks) for side in zip(*runs, strict=True)]


def medians(runs, tasks):
    return {task: {key: median(run[task][key] for run in runs) for key in runs[0][task]} for task in tasks.split()}


def row(work, old, new, unit, more_is_better=False, digits=0):
    ratio = f"{new / old if more_is_better else old / new:.2f}×" if old and new else ""
    old, new = ("–" if value is None else f"{value:.{digits}f} {unit}".strip() for value in (old, new))
    print(f"| {work} | {old} | {new} | {ratio} |", flush=True)


def each_model(task):
    return " ".join(f"{task}:{model}" for model in MODELS)


def gesture(work, old, new):
    row(f"frames a second, {work}", old and old["rate"], new["rate"], "", more_is_better=True)
    row("… processor time a frame", old and old["cpu"], new["cpu"], "ms")
    row("… mean pause of the GUI thread", old and old["mean"], new["mean"], "ms")
    row("… longest pause", old and old["longest"], new["longest"], "ms")
    if "differ" in new:
        row("… decisions unlike the exact model's, mean", None, new["differ"], "%", digits=2)
        row("… in the worst frame", None, new["worst"], "%", digits=2)


def drag(release, folder):
    old, new = in_turns(release, each_model("drag"), folder / "opening.csviz")
    for model in MODELS:
        gesture(f"dragging a cost, `{model}`", old[f"drag:{model}"], new[f"drag:{model}"])


def file(release, folder):
    if "CSVIZ_TEST_DATA" not in os.environ:
        print("| dragging a cost on German credit: set CSVIZ_TEST_DATA | | | |")
        return
    data, saved, found = Path(os.environ["CSVIZ_TEST_DATA"]).resolve() / "costs", folder / "credit.csviz", []
    for tree, tasks in ((release, "drag:default drag:blend"), (HERE, "drag:default drag:blend")):
        costs = ("--costs", data / "german_credit_costs.csv")
        python(tree, "-m", "csviz", "train", data / "german_credit.csv", *costs, "--save-experiment", saved)
        found.append(medians([timed(tree, tasks, saved) for _ in range(3)], tasks))
    for model, name in (("default", "the default model"), ("blend", "`blend`")):
        old, new = (side.get(f"drag:{model}") for side in found)
        gesture(f"dragging a cost on German credit, {name}", old, new)


def edit(release, folder):
    sides = in_turns(release, each_model("edit"), folder / "opening.csviz")
    for model in MODELS:
        old, new = (side[f"edit:{model}"] for side in sides)
        row(f"typed edit to the full-quality frame, `{model}`", old["ms"], new["ms"], "ms")
        row("… processor time", old["cpu"], new["cpu"], "ms")


def typed(release, folder):
    """A cost, and then a limit, each typed after a rest. The window's own task times both."""
    runs = [[timed(tree, each_model("limit"), folder / "opening.csviz") for tree in (release, HERE)] for _ in range(3)]
    for model in MODELS:
        for kind in ("cost", "limit"):
            for index, frame in enumerate(("first", "exact")):
                old, new = (
                    median(run[f"limit:{model}"][kind][index] for run in side) for side in zip(*runs, strict=True)
                )
                row(f"typed {kind} to its {frame} frame, `{model}`", old, new, "ms")


def start(release, folder):
    runs = [(timed(release, ""), timed(HERE, "", folder / "opening.csviz"), timed(HERE, "")) for _ in range(ROUNDS)]
    (old, same, own), (old_work, work, _) = (
        [median(found[key] for found in side) for side in zip(*runs, strict=True)] for key in ("picture", "cpu")
    )
    row("start to the first trained picture", old, same, "s", digits=2)
    row("… processor time", old_work, work, "s", digits=2)
    row("… on today's opening example", old, own, "s", digits=2)


def pan(release, folder):
    old, new = in_turns(release, "pan:drag pan:wheel", folder / "large.csviz")
    for task, work in (("pan:drag", "panning"), ("pan:wheel", "zooming")):
        gesture(f"{work} over 100,000 points", old[task], new[task])


def memory(release, folder):
    old, new = (timed(tree, "memory", folder / "opening.csviz")["memory"]["MB"] for tree in (release, HERE))
    row("memory on the opening example", old, new, "MB")


def scoring(release, folder):
    """Whole commands, on the sample of loans over and over: text, money, percentages and costs by row."""
    rows, out, sample = folder / "loans.csv", folder / "scored.csv", HERE / "sample_data" / "loans.csv"
    loans(rows, 1_000_000)

    def seconds(tree, *arguments):
        began = time.perf_counter()
        python(tree, *arguments)
        return time.perf_counter() - began

    old, new = folder / "old.csvizmodel", folder / "new.csvizmodel"
    for tree, model in ((release, old), (HERE, new)):
        python(tree, "-m", "csviz", "train", sample, "--costs", sample.with_stem("loans_costs"), "--out", model)
    sides = ((release, old), (HERE, old), (HERE, new))
    commands = [(tree, "-m", "csviz", "predict", model, rows, "--out", out) for tree, model in sides]
    runs = [[seconds(*command) for command in ((HERE, "-c", COPY, rows, out), *commands)] for _ in range(3)]
    pandas, then, *now = map(median, zip(*runs, strict=True))
    for name, taken in zip(("that commit's model", "today's default model"), now, strict=True):
        row(f"scoring 1,000,000 rows with {name}", then, taken, "s", digits=1)
        row("… over pandas reading and writing them", then / pandas, taken / pandas, "", digits=2)


def classes(release, folder):
    for columns in many_classes.SPREADS:
        many_classes.write_rows(rows := folder / "classes.csv", columns)
        (old, old_cost), (new, new_cost) = (many_classes.train(tree, rows) for tree in (release, HERE))
        row(f"training 3,000 rows of 100 classes, {columns} columns", old, new, "s", digits=1)
        row("… test cost", float(old_cost), float(new_cost), "", digits=3)


def large(release, folder):
    sides = [timed(tree, each_model("large"), folder / "large.csviz") for tree in (release, HERE)]
    for model in MODELS:
        old, new = (side[f"large:{model}"] for side in sides)
        row(f"edit to the first frame, 100,000 training rows, `{model}`", old["first"], new["first"], "ms")
        row("… to the final frame", old["final"], new["final"], "ms")


def soak(release, folder):
    early, late = timed(HERE, "soak", folder / "opening.csviz")["soak"]
    row("memory after 250 mixed edits, with every tab in use", None, early, "MB")
    row("… after 2,000", None, late, "MB")


USUAL = (drag, file, edit, typed, start, pan, memory, scoring, classes)
PARTS = {part.__name__: part for part in (*USUAL, large, soak)}


def main(release, *wanted):
    release = Path(release).resolve()
    with tempfile.TemporaryDirectory() as folder:
        python(release, "-c", SAVE_EXAMPLES, folder)
        print("| work | released | now | gain |\n| --- | ---: | ---: | ---: |")
        for part in [PARTS[name] for name in wanted] or USUAL:
            part(release, Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:] and set(sys.argv[2:]) <= set(PARTS) else sys.exit(__doc__)
