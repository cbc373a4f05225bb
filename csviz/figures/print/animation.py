"""A cost sweep, or training, as a GIF or as numbered pictures. Every frame is a model that was really trained."""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from csviz.common.errors import InputError
from csviz.common.files import PathLike, atomic_write
from csviz.common.progress import quietly, report
from csviz.costs.presets import cell_stops
from csviz.experiment.result import Result
from csviz.experiment.run import run
from csviz.figures.print.files import FigureOptions, render
from csviz.figures.print.panels import complete_scene, dearest_cell, draw_panels
from csviz.figures.scene import Scene

DEFAULT_FRAMES, MAX_FRAMES = 24, 200
_MOST_GIF_PIXELS = 400_000_000  # over all its frames, which are held in memory
_FRAME_MS, _END_MS = 200, 1200

Frames = Iterator[tuple[Scene, str]]  # each with its caption


def _cost_frames(scene: Scene, count: int) -> Frames:
    result = scene.final or scene.result
    experiment, cell = result.experiment, scene.cell or dearest_cell(result)
    stops = sorted(cell_stops(experiment.costs, *cell))  # they lie closer where a change matters more
    for factor in np.interp(np.linspace(0, len(stops) - 1, count), range(len(stops)), stops):
        costs = experiment.costs.with_factor(cell, float(f"{factor:.3g}"))
        with quietly():
            moved = run(experiment.with_costs(costs), result.stages, isolate=True)
        viewpoint = replace(scene.viewpoint, cell=cell, step=None)
        yield (
            replace(scene, result=moved, final=moved, viewpoint=viewpoint, mixtures=None, bayes=None),
            costs.sentence(*cell),
        )


def _training_frames(scene: Scene, count: int) -> Frames:
    result = scene.final or scene.result
    last = len(result.history) - 1
    # Most of the movement is in the first steps.
    for step in sorted({round(share**2 * last) for share in np.linspace(0, 1, count)}):
        viewpoint = replace(scene.viewpoint, step=step)
        caption = f"Training: step {result.history[step].iteration} of {result.history[-1].iteration}."
        yield replace(scene, result=result.at_step(step), final=result, viewpoint=viewpoint), caption


@dataclass(frozen=True)
class Animation:
    title: str
    frames: Callable[[Scene, int], Frames]
    usual_views: tuple[str, ...]
    applies: Callable[[Result], bool] = lambda result: True


ANIMATIONS = {
    "cost": Animation("The selected cost rising", _cost_frames, ("predictor", "confusion")),
    "training": Animation("Training", _training_frames, ("predictor", "training"), lambda one: len(one.history) > 1),
}


def check_animation(path: PathLike, count: int) -> None:
    if Path(path).suffix.lower() not in (".gif", ".png"):
        raise InputError(f"An animation's name must end in .gif, or .png for numbered frames; got {Path(path).name!r}.")
    if not 2 <= count <= MAX_FRAMES:
        raise InputError(f"An animation has from 2 to {MAX_FRAMES} frames; got {count}.")


def save_animation(
    scene: Scene,
    name: str,
    views: Sequence[str],
    path: PathLike,
    options: FigureOptions,
    count: int = DEFAULT_FRAMES,
) -> list[Path]:
    """Write an animation and return its files. Training may have fewer steps than the `count` of frames."""
    check_animation(path, count)
    path, is_gif = Path(path), Path(path).suffix.lower() == ".gif"
    if not ANIMATIONS[name].applies(scene.final or scene.result):
        raise InputError("This model is not trained in steps. The adversarial model and the cost-trained mixture are.")
    if is_gif and np.prod(options.size(len(views))) * options.dpi**2 * count > _MOST_GIF_PIXELS:
        raise InputError("That GIF would be too large. Lower the resolution, or the number of frames.")
    pictures = list(_pictures(scene, name, views, options, count))
    contents = [_gif(pictures)] if is_gif else pictures
    targets = animation_files(path, len(pictures))
    for target, content in zip(targets, contents, strict=True):
        with atomic_write(target) as stream:
            stream.write(content)
    return targets


def animation_files(path: PathLike, count: int) -> list[Path]:
    """Return the files of an animation of `count` frames: `x.gif`, or for `x.png` the frames `x-001.png` onwards."""
    path = Path(path)
    if path.suffix.lower() == ".gif":
        return [path]
    return [path.with_stem(f"{path.stem}-{number:03}") for number in range(1, count + 1)]


def written_phrase(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else f"{len(names)} frames, {names[0]} to {names[-1]}"


def _pictures(scene: Scene, name: str, views: Sequence[str], options: FigureOptions, count: int) -> Iterator[bytes]:
    start = complete_scene(replace(scene, before=None), views, isolate=True)  # a sweep serves every frame
    for number, (frame, caption) in enumerate(ANIMATIONS[name].frames(start, count)):
        report("Drawing the frames", number / count)
        with quietly():
            panels = draw_panels(frame, views, options)
        yield render(panels, replace(options, heading=caption), scene.style)


def _gif(pictures: Sequence[bytes]) -> bytes:
    from PIL import Image

    first, *rest = (Image.open(io.BytesIO(picture)).convert("RGB").quantize() for picture in pictures)
    durations, stream = [_END_MS, *[_FRAME_MS] * (len(rest) - 1), _END_MS], io.BytesIO()
    first.save(stream, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return stream.getvalue()
