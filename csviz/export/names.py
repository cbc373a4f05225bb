"""Keeping the names that an export makes up distinct."""

from collections.abc import Iterable


class UniqueNames:
    """Hands out names that differ from one another, and from those that are `taken`, by more than case."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {name.casefold() for name in taken}
        self._last_numbers: dict[str, int] = {}

    def add(self, wanted: str, separator: str = "_") -> str:
        """Return the wanted name, with a number after it if that is needed, and take it."""
        name = wanted
        while name.casefold() in self._taken:
            self._last_numbers[wanted] = self._last_numbers.get(wanted, 1) + 1
            name = f"{wanted}{separator}{self._last_numbers[wanted]}"
        self._taken.add(name.casefold())
        return name
