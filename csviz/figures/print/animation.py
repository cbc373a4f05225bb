"""These functions animate a rising cost, or training, as a GIF or as numbered PNG files.

Every frame shows a model that was really trained; none is interpolated.
"""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from csviz.common.errors import InputError
from csviz.common.files import PathLike, atomic_write
from csviz.common.progress import quietly, report
from csviz.common.text import round_up
from csviz.costs.presets import cell_stops
from csviz.costs.sheet import CostSheet
from csviz.experiment.result import Result
from csviz.experiment.run import run
from csviz.figures.elements import cell_phrase
from csviz.figures.print.files import FigureOptions, render
from csviz.figures.print.panels import complete_scene, costliest_mistake, draw_panels
from csviz.figures.scene import Scene

Frames = Iterator[tuple[Scene, str]]  # each frame's scene and caption

DEFAULT_FRAMES = 24
MAX_FRAMES = 200

_MAX_GIF_PIXELS = 400_000_000  # over all its frames, which are held in memory
_FRAME_MS = 200
_END_FRAME_MS = 1200  # for the first and the last frame


@dataclass(frozen=True)
class CostPositions:
    """The costs at rising values of one cell or one assumption, with a caption for each."""

    subject: str  # what rises, such as "the cost of D predicted as A"
    cell: tuple[int, int] | None
    sheets: Sequence[CostSheet]
    captions: Sequence[str]
    present_index: int  # of the position that has the costs as they stand


def cost_positions(scene: Scene, n_positions: int, assumption: str = "") -> CostPositions:
    """Return at most so many positions of the named assumption, or of the selected cost or the costliest mistake."""
    result = scene.final or scene.result
    costs = result.experiment.costs
    if assumption:
        return _assumption_positions(costs, assumption, n_positions)
    cell = scene.cell or costliest_mistake(result)
    action, actual = cell
    stops = sorted(cell_stops(costs, *cell))  # they lie closer where a change matters more
    spread = np.interp(np.linspace(0, len(stops) - 1, n_positions), range(len(stops)), stops)
    digits = 2 if n_positions <= DEFAULT_FRAMES else 3
    factors = [float(f"{factor:.{digits}g}") for factor in spread]
    if costs.gains:
        factors.reverse()  # so that the gains rise, as they are shown
    present_index = int(np.abs(np.subtract(factors, costs.cells[action][actual].factor)).argmin())
    sheets = [costs.with_factor(cell, factor) for factor in factors]
    if n_positions > 2:  # the two ends matter more
        sheets[present_index] = costs
    subject = f"the {costs.wording.noun} of {cell_phrase(scene, cell)}"
    return CostPositions(subject, cell, sheets, [sheet.sentence(*cell) for sheet in sheets], present_index)


def _assumption_positions(costs: CostSheet, name: str, n_positions: int) -> CostPositions:
    """Return the positions of an assumption, in round steps over its span. Its own value or range is one of them."""
    own = costs.assumption(name)
    low, high = own.span
    step = round_up((high - low) / (n_positions - 1))
    values = [float(f"{value:.10g}") for value in np.arange(low, high + step / 2, step)]
    assumptions = [own.at(min(value, high)) for value in values]
    present_index = int(np.abs(np.subtract(values, own.value)).argmin())
    assumptions[present_index] = own
    sheets = [costs.with_assumptions([assumption]) for assumption in assumptions]
    meaning = f" ({own.meaning})" if own.meaning else ""
    captions = [f"{name} is {assumption.brief}." for assumption in assumptions]
    return CostPositions(f"{name}{meaning}", None, sheets, captions, present_index)


def retrained_scene(scene: Scene, costs: CostSheet, cell: tuple[int, int] | None) -> Scene:
    """Return the scene of the same experiment trained at other costs, with `cell` selected."""
    result = scene.final or scene.result
    with quietly():
        retrained = run(result.experiment.with_costs(costs), result.stages, isolate=True)
    viewpoint = replace(scene.viewpoint, cell=cell, step=None)
    outdated: dict[str, Any] = dict.fromkeys(("mixtures", "bayes", "draws", "pair"))
    return replace(scene, result=retrained, final=retrained, viewpoint=viewpoint, **outdated)


def _cost_frames(scene: Scene, n_frames: int) -> Frames:
    """Retrain at rising values of the selected cost, or else of the costliest mistake, and yield each as a frame."""
    positions = cost_positions(scene, n_frames)
    for sheet, caption in zip(positions.sheets, positions.captions, strict=True):
        yield retrained_scene(scene, sheet, positions.cell), caption


def _training_frames(scene: Scene, n_frames: int) -> Frames:
    """Yield up to `n_frames` steps of the training history. Early steps are favoured, since they change the most."""
    result = scene.final or scene.result
    history = result.history
    steps = {round(fraction**2 * (len(history) - 1)) for fraction in np.linspace(0, 1, n_frames)}
    for step in sorted(steps):
        viewpoint = replace(scene.viewpoint, step=step)
        frame = replace(scene, result=result.at_step(step), final=result, viewpoint=viewpoint)
        yield frame, f"Training: step {history[step].iteration} of {history[-1].iteration}."


@dataclass(frozen=True)
class Animation:
    """A kind of animation: how its frames are made, which views it shows by default, and when it is possible."""

    title: str
    frames: Callable[[Scene, int], Frames]
    default_views: tuple[str, ...]
    applies: Callable[[Result], bool] = lambda result: True


ANIMATIONS = {
    "cost": Animation("The selected cost rising", _cost_frames, ("predictor", "confusion")),
    "training": Animation(
        "Training", _training_frames, ("predictor", "training"), lambda result: len(result.history) > 1
    ),
}


def check_animation(path: PathLike, n_frames: int) -> None:
    """Raise an `InputError` if the file's suffix, or the number of frames, does not suit an animation."""
    if Path(path).suffix.lower() not in (".gif", ".png"):
        raise InputError(
            "An animation's name must end in .gif, or .png for numbered frames, or .html for a page with a slider; "
            f"got {Path(path).name!r}."
        )
    check_frames(n_frames)


def check_frames(n_frames: int) -> None:
    """Raise an `InputError` if an animation cannot have so many frames."""
    if not 2 <= n_frames <= MAX_FRAMES:
        raise InputError(f"An animation has from 2 to {MAX_FRAMES} frames; got {n_frames}.")


def save_animation(
    scene: Scene,
    name: str,
    views: Sequence[str],
    path: PathLike,
    options: FigureOptions,
    n_frames: int = DEFAULT_FRAMES,
) -> list[Path]:
    """Write the named animation of these views, and return its files. Training may give fewer than `n_frames`."""
    check_animation(path, n_frames)
    animation = ANIMATIONS[name]
    if not animation.applies(scene.final or scene.result):
        raise InputError("This model is not trained in steps. The adversarial model and the cost-trained mixture are.")
    is_gif = Path(path).suffix.lower() == ".gif"
    if is_gif:
        width, height = options.size(len(views))
        if width * height * options.dpi**2 * n_frames > _MAX_GIF_PIXELS:
            raise InputError("That GIF would be too large. Lower the resolution, or the number of frames.")

    pngs = _render_frames(scene, animation, views, options, n_frames)
    contents = [_encode_gif(pngs)] if is_gif else pngs
    paths = animation_files(path, len(pngs))
    for file_path, content in zip(paths, contents, strict=True):
        with atomic_write(file_path) as stream:
            stream.write(content)
    return paths


def animation_files(path: PathLike, n_frames: int) -> list[Path]:
    """Return the files of an animation: `x.gif` itself, or for `x.png` the frames from `x-001.png` onwards."""
    path = Path(path)
    if path.suffix.lower() == ".gif":
        return [path]
    return [path.with_stem(f"{path.stem}-{number:03}") for number in range(1, n_frames + 1)]


def describe_files(names: Sequence[str]) -> str:
    """Describe an animation's files for a message: the only one, or the first and the last of its frames."""
    return names[0] if len(names) == 1 else f"{len(names)} frames, {names[0]} to {names[-1]}"


def _render_frames(
    scene: Scene, animation: Animation, views: Sequence[str], options: FigureOptions, n_frames: int
) -> list[bytes]:
    """Return each frame as the contents of a PNG file, with its caption as the heading."""
    completed = complete_scene(replace(scene, before=None), views, isolate=True)  # one sweep serves every frame
    pngs = []
    for index, (frame, caption) in enumerate(animation.frames(completed, n_frames)):
        report("Drawing the frames", index / n_frames)
        with quietly():
            panels = draw_panels(frame, views, options)
        pngs.append(render(panels, replace(options, heading=caption), scene.style))
    return pngs


def _encode_gif(pngs: Sequence[bytes]) -> bytes:
    """Combine the frames into a looping GIF that pauses at both ends."""
    from PIL import Image

    first, *rest = (Image.open(io.BytesIO(png)).convert("RGB").quantize() for png in pngs)
    durations = [_END_FRAME_MS] + [_FRAME_MS] * (len(rest) - 1) + [_END_FRAME_MS]
    stream = io.BytesIO()
    first.save(stream, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return stream.getvalue()
