"""What every format of scored rows does."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import BinaryIO

from csviz.common.arrays import Floats
from csviz.readers.formats.table import Texts

Columns = Sequence[Floats | Texts]


@dataclass(frozen=True)
class Layout:
    """What is known of the input."""

    width: int  # its columns come first, always as text
    separator: str | None
    decimal: str
    numbers: Mapping[int, str]  # the columns that the model reads as numbers, with the decimal mark that it uses
    names: Collection[int]  # and as categories or as the label
    for_spreadsheet: bool


def loses_digits(text: str) -> bool:
    """Return whether a cell is a whole number with more digits than a double is sure to keep, such as an id."""
    digits = text.strip().lstrip("+-")
    return digits.isdigit() and len(digits) > 15


class Writer(ABC):
    def __init__(self, stream: BinaryIO, layout: Layout) -> None:
        self.stream, self.layout = stream, layout

    @abstractmethod
    def begin(self, header: list[str]) -> None: ...

    @abstractmethod
    def write(self, columns: Columns) -> None: ...

    @abstractmethod
    def finish(self) -> list[str]:
        """Complete the file, and give notes on what had to change."""

    def close(self) -> None:  # noqa: B027
        """Let go of what is held, whether or not the file was finished."""
