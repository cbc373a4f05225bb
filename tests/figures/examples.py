"""Small results to draw, and ways to read a figure back."""

from dataclasses import replace
from functools import cache

import numpy as np

from csviz.costs.sheet import Cell, CostSheet
from csviz.data.dataset import Column, Dataset, Recipe
from csviz.data.generators import generate
from csviz.experiment.experiment import Experiment
from csviz.experiment.run import run
from csviz.figures.figure import Image, Line, Text


@cache
def trained(model="adversarial", classes=3, generator="mixtures", refer=None):
    """Predicting the first class when it is the last costs 3."""
    experiment = Experiment.start(generate(Recipe(generator, rows_per_class=80, classes=classes)), model=model)
    costs = experiment.costs.with_cell(0, classes - 1, Cell(3))
    if refer is not None:
        costs = CostSheet.of(np.vstack([costs.factors, np.full(classes, refer)]), costs.classes, ["refer"])
    return run(replace(experiment, costs=costs))


def table_of(y, **columns):
    """A data set; a column given as (values, names) holds categories."""
    made = tuple(
        Column(name, np.asarray(given[0], float), given[1])
        if isinstance(given, tuple)
        else Column(name, np.asarray(given, float))
        for name, given in columns.items()
    )
    classes = tuple(f"c{number:02}" for number in range(max(y) + 1))
    return Dataset("table", made, tuple(columns), "label", classes, np.asarray(y), np.arange(1, len(y) + 1))


def layers(figure, kind):
    return [layer for layer in figure.layers if isinstance(layer, kind)]


def boundary(figure):
    (line,) = [line for line in layers(figure, Line) if line.dash == "solid" and len(line.colour) == 7]  # not hatching
    return np.column_stack([line.x, line.y])


def pixels(figure):
    """The surface's RGBA, and the place of each pixel's centre, both (height, width, …)."""
    (image,) = layers(figure, Image)
    (left, right, bottom, top), (height, width) = image.region, image.rgba.shape[:2]
    x = left + (np.arange(width) + 0.5) / width * (right - left)
    y = bottom + (np.arange(height) + 0.5) / height * (top - bottom)
    return image.rgba.astype(float), np.stack(np.meshgrid(x, y), axis=-1)


def cell_texts(figure):
    """A table's main texts, by the names on the axes beside them."""
    rows, columns = ({int(at): name for at, name in axis.ticks} for axis in (figure.y, figure.x))
    return {(rows[int(text.y)], columns[int(text.x)]): text.text for text in layers(figure, Text)[::-1]}
