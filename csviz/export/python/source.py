"""Copying the code that some classes and functions need, so that an exported model runs the very code that csviz runs.

Only what is reached is copied, methods included. Where a module has `exported_NAME`, that stands in for a `NAME` that
needs more than numpy and the standard library.
"""

import ast
import inspect
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module
from typing import Any

Place = tuple[str, str]  # a module, and a name in it
_STAND_IN = "exported_"


class Source:
    def __init__(self, roots: Iterable[Any], reserved: Iterable[str]) -> None:
        self._imports: set[str] = set()
        self._names: dict[Place, str] = {("", name): name for name in reserved}  # what each is called in the copy
        self._uses: dict[str, dict[str, Place]] = {}  # by module, where each of the names that it uses is defined
        self._attributes: set[str] = set()
        for root in roots:
            self._need(root.__module__, root.__name__)
        size = 0
        while size < (size := len(self._attributes) + len(self._names)):  # a method that is reached may reach more
            for module, name in [place for place in self._names if place[0]]:
                self._scan(module, _top_level(module)[name])

    def name_of(self, definition: Any) -> str:
        return self._names[definition.__module__, definition.__name__]

    @property
    def imports(self) -> list[str]:
        return sorted(self._imports, key=lambda line: ("numpy" in line, line.startswith("from"), line))

    def definitions(self) -> Iterator[str]:
        """Each module's after those that it uses, and in its own order."""
        done: set[str] = set()

        def of(module: str) -> Iterator[str]:
            if module not in done:
                done.add(module)
                for home, _ in self._uses[module].values():
                    yield from of(home)
                yield from (self._text(module, name) for name in _top_level(module) if (module, name) in self._names)

        for module in self._uses:
            yield from of(module)

    def _need(self, module: str, name: str) -> Place | None:
        found, uses = _top_level(module), self._uses.setdefault(module, {})
        own = _STAND_IN + name if _STAND_IN + name in found else name
        node = found.get(own)
        if isinstance(node, ast.Import | ast.ImportFrom):
            origin = node.module or "" if isinstance(node, ast.ImportFrom) else node.names[0].name
            if origin.partition(".")[0] in {"numpy", *sys.stdlib_module_names}:
                self._imports.add(ast.unparse(node))
            elif isinstance(node, ast.Import) or origin.partition(".")[0] in ("scipy", "sklearn", "pandas"):
                raise TypeError(f"{module} cannot be exported, because its rule uses {origin}.")
            elif place := self._need(origin, node.names[0].name):
                uses[name] = place
        elif node is not None:
            uses[name] = uses[own] = (module, own)
            while (module, own) not in self._names:
                if name not in self._names.values():
                    self._names[module, own] = name
                name += "_"
            return module, own
        return uses.get(name)

    def _members(self, node: ast.ClassDef) -> list[ast.stmt]:
        def is_reached(member: ast.stmt) -> bool:
            return not isinstance(member, ast.FunctionDef) or member.name in self._attributes or member.name[:2] == "__"

        return list(filter(is_reached, node.body))

    def _scan(self, module: str, node: ast.stmt) -> None:
        parts = [*node.decorator_list, *node.bases, *self._members(node)] if isinstance(node, ast.ClassDef) else [node]
        for part in parts:
            inner = list(ast.walk(part))
            self._attributes |= {one.attr for one in inner if isinstance(one, ast.Attribute)}
            names = [one for one in inner if isinstance(one, ast.Name)]
            local = {one.arg for one in inner if isinstance(one, ast.arg)}
            local |= {one.id for one in names if isinstance(one.ctx, ast.Store)}
            for name in dict.fromkeys(one.id for one in names if one.id not in local):
                self._need(module, name)

    def _text(self, module: str, name: str) -> str:
        node, lines = _top_level(module)[name], _lines(module)

        def text_of(part: ast.stmt) -> str:
            return "\n".join(lines[_first_line(part) : part.end_lineno])

        text = text_of(node)
        if isinstance(node, ast.ClassDef):
            members = [("\n" * isinstance(one, ast.FunctionDef)) + text_of(one) for one in self._members(node)]
            text = "\n".join([*lines[_first_line(node) : node.lineno], *(members or ["    pass"])])
        renamed = {old: self._names[place] for old, place in self._uses[module].items()}
        return re.sub(r"(?<![\w.])\w+", lambda word: renamed.get(word[0], word[0]), text)


def _first_line(node: ast.stmt) -> int:
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))) - 1


@cache
def _lines(module: str) -> list[str]:
    return inspect.getsource(import_module(module)).splitlines()


@cache
def _top_level(module: str) -> dict[str, ast.stmt]:
    """By name, with each imported name in a statement of its own."""
    found: dict[str, ast.stmt] = {}
    for node in ast.parse("\n".join(_lines(module))).body:
        match node:
            case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.AnnAssign(target=ast.Name(id=name)):
                found[name] = node
            case ast.Assign(targets=[ast.Name(id=name)]):
                found[name] = node
            case ast.Import(names=aliases):
                found |= {alias.asname or alias.name: ast.Import([alias]) for alias in aliases}
            case ast.ImportFrom(module=origin, names=aliases):
                found |= {alias.asname or alias.name: ast.ImportFrom(origin, [alias], 0) for alias in aliases}
    return found
