"""What a figure for a page can be made from: a scene's views, or a comparison's pictures."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Protocol

from csviz.figures.figure import Figure
from csviz.figures.print.files import FigureOptions
from csviz.figures.print.scenes import complete_scene, draw_panels
from csviz.figures.scene import Scene, Style
from csviz.figures.views.catalog import VIEWS


class Panels(Protocol):
    @property
    def titles(self) -> Mapping[str, str]:
        """Of the panels on offer, by name."""

    def draw(self, names: Sequence[str], options: FigureOptions, style: Style) -> list[Figure]: ...


class ScenePanels:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.titles = {kind.name: kind.title for kind in VIEWS.values() if kind.applies(scene.final or scene.result)}

    def draw(self, names: Sequence[str], options: FigureOptions, style: Style) -> list[Figure]:
        self._scene = scene = complete_scene(self._scene, names, isolate=True)  # kept, so a sweep is run only once
        return draw_panels(replace(scene, style=style), names, options)
