"""Keeping each finished piece of a study on disk, so that an interrupted study goes on from where it stopped."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import csviz
from csviz.common import progress
from csviz.common.arrays import fingerprint
from csviz.common.files import write_text
from csviz.evaluation.parallel import map_in_parallel

Record = dict[str, Any]


@dataclass(frozen=True)
class Piece:
    title: str
    arguments: tuple[Any, ...]  # numeric arrays and plain values: all that the record depends on

    @property
    def key(self) -> str:
        return fingerprint(csviz.__version__, self.title, *self.arguments)[:20]


def complete(work: Callable[..., Record], pieces: Sequence[Piece], folder: Path, jobs: int) -> list[Record]:
    """`work(*piece.arguments)` for each piece, except those whose record is in `folder` already."""
    paths = [folder / f"{piece.key}.json" for piece in pieces]
    records = [_read(path, piece.title) for path, piece in zip(paths, pieces, strict=True)]
    waiting = [at for at, record in enumerate(records) if record is None]
    results = map_in_parallel(_afresh, [(work, *pieces[at].arguments) for at in waiting], jobs)
    for left, at in zip(range(len(waiting), 0, -1), waiting, strict=True):
        progress.report(pieces[at].title, 1 - left / len(pieces))
        records[at] = next(results)
        write_text(paths[at], json.dumps({"title": pieces[at].title, "record": records[at]}))
    next(results, None)
    return [record for record in records if record is not None]


def _afresh(work: Callable[..., Record], *arguments: Any) -> Record:
    from csviz.common.threads import one_blas_thread

    with progress.quietly(), one_blas_thread():
        return work(*arguments)


def _read(path: Path, title: str) -> Record | None:
    """None if the file is absent or damaged, so that the piece is done again."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        saved = json.loads(path.read_bytes())
        if saved["title"] == title and isinstance(saved["record"], dict):
            return saved["record"]
    return None
