"""Experiments and files for the tests of storage and of the command line."""

import csv
import hashlib
import io
import json
import zipfile
from dataclasses import replace

import numpy as np

from csviz.costs.sheet import Cell, CostSheet
from csviz.data.dataset import Column, Dataset
from csviz.experiment.experiment import Experiment

HOSTILE = (
    "=SUM(A1)",
    "<b>bold</b><script>alert(1)</script>",
    "$x_1$ & 50% {\\",
    'it\'s "quoted", \'\'\'and\'\'\' """more"""',
    "$(touch owned) `id`; |",
    "--out",
    "größe 猫",
    "two\nlines",
)


def shop(rows=120, classes=("stay", "leave", "lapse"), names=("age", "spend", "plan")):
    """Numbers with gaps, a column fit to be a cost, and a category. The classes are not in sorted order."""
    rng = np.random.default_rng(1)
    y = np.arange(rows) % len(classes)
    age, spend = 40 + 8 * y + rng.normal(0, 7, rows), rng.uniform(1, 30, rows).round(2)
    plan = np.where(rng.random(rows) < 0.6, y % 3, rng.integers(0, 3, rows)).astype(float)
    age[::17], plan[::23] = np.nan, np.nan
    columns = (Column(names[0], age.round(1)), Column(names[1], spend), Column(names[2], plan, ("1", "basic", "Gold")))
    return Dataset("shop", columns, tuple(names), "outcome", tuple(classes), y, np.arange(1, rows + 1))


def rich_experiment(model="adversarial", data=None, **settings):
    """With an extra action and a cost that differs by row."""
    data = data or shop()
    costs = CostSheet.of([[0, 3, 9], [4, 0, 6], [7, 5, 0]], data.classes).with_action("ask", 2.2)
    costs = replace(costs.with_cell(0, 1, Cell(0.5, data.columns[1].name)), unit="€")
    given = {"features": "quadratic", "alpha": 0.01} if model == "adversarial" else {"n_components": 2}
    return Experiment(data, costs, model=model, settings={model: given | settings})


def raw_columns(data):
    """The cells as a person would hand them over, by name."""
    return {
        column.name: column.values if column.categories is None else [column.text(row) for row in range(len(data))]
        for column in data.columns
    }


def write_csv(data, path):
    with path.open("w", encoding="utf-8", newline="") as stream:
        rows = ([*(c.text(row) for c in data.columns), data.classes[data.y[row]]] for row in range(len(data)))
        csv.writer(stream).writerows([[*(column.name for column in data.columns), data.label], *rows])
    return path


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def write_sealed(path, members):
    """Written from docs/file-formats.md alone, so that a changed file gets past the checksum."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.comment = b"sha256:" + b"0" * 64
        for name, content in members.items():
            archive.writestr(name, content, zipfile.ZIP_DEFLATED if name.startswith("arrays/") else zipfile.ZIP_STORED)
    covered = buffer.getvalue()[:-64]
    path.write_bytes(covered + hashlib.sha256(covered).hexdigest().encode())


def rewrite(path, change):
    members = members_of(path)
    content = json.loads(members["content.json"])
    change(content)
    write_sealed(path, members | {"content.json": json.dumps(content)})
