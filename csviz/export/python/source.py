"""Joining what a model needs of the runtime's modules into the source of one file.

Each module follows those that it imports. Its statements are copied as they are written, less those that `pruning.py`
finds the model never runs. Its imports from `csviz.runtime` are left out, because in one file those names are already
defined. This is why no two of the modules may define the same top-level name.
"""

import ast
import inspect
import sys
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from importlib import import_module

from csviz.export.python.pruning import Needs, defined_names

_RUNTIME_PREFIX = "csviz.runtime."
_ALLOWED_PACKAGES = {"numpy", *sys.stdlib_module_names} - {"__future__"}
_LINE_WIDTH = 120


@dataclass(frozen=True)
class _Module:
    """A module's source, with its top-level statements sorted by kind."""

    name: str
    lines: list[str]
    statements: list[ast.stmt]  # all but the docstring and the imports
    outside_imports: list[ast.Import | ast.ImportFrom]
    runtime_imports: list[str]  # the names of the modules


def join_modules(names: Iterable[str], entry: str, never_true: Collection[str] = ()) -> str:
    """Return what the source `entry` needs of the named modules, and of the runtime's modules that they import.

    `never_true` is as for `Needs`. Raises TypeError if a module imports anything else but numpy and the standard
    library, or two define the same name.
    """
    modules: dict[str, _Module] = {}
    for name in names:
        _add_with_imports(name, modules)
    _check_names_are_unique(modules.values())
    needs = Needs([statement for module in modules.values() for statement in module.statements], entry, never_true)
    sections = [_needed_imports(modules.values(), needs), *(_section(module, needs) for module in modules.values())]
    return "\n\n\n".join(section for section in sections if section)


def _add_with_imports(name: str, modules: dict[str, _Module]) -> None:
    """Add a module to `modules` unless it is there, after the modules that it imports."""
    if name in modules:
        return
    module = _read_module(name)
    for imported in module.runtime_imports:
        _add_with_imports(imported, modules)
    modules[name] = module


def _read_module(name: str) -> _Module:
    """Read a module's source, and check what it imports."""
    source = inspect.getsource(import_module(name))
    tree = ast.parse(source)
    runtime_imports = []
    outside_imports = []
    for node in ast.walk(tree):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        for imported in _imported_modules(node):
            if imported.startswith(_RUNTIME_PREFIX) and _is_plain_from_import(node, tree):
                runtime_imports.append(imported)
            elif imported.partition(".")[0] not in _ALLOWED_PACKAGES:
                raise TypeError(f"{name} cannot be exported, because its rule uses {imported}.")
            elif node in tree.body:
                outside_imports.append(node)
    body = tree.body if ast.get_docstring(tree) is None else tree.body[1:]
    statements = [statement for statement in body if not isinstance(statement, ast.Import | ast.ImportFrom)]
    return _Module(name, source.split("\n"), statements, outside_imports, runtime_imports)


def _imported_modules(node: ast.Import | ast.ImportFrom) -> list[str]:
    """Return the names of the modules that a statement imports."""
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    return [node.module if node.module and node.level == 0 else "a relative import"]


def _is_plain_from_import(node: ast.AST, tree: ast.Module) -> bool:
    """Return whether a node is `from module import names` at the top level, with no name changed by `as`."""
    return isinstance(node, ast.ImportFrom) and node in tree.body and all(alias.asname is None for alias in node.names)


def _check_names_are_unique(modules: Iterable[_Module]) -> None:
    """Raise TypeError if two modules define the same name, since in one file the second would replace the first."""
    owners: dict[str, str] = {}
    for module in modules:
        for name in sorted({name for statement in module.statements for name in defined_names(statement)}):
            if name in owners:
                raise TypeError(f"{module.name} cannot be exported, because {owners[name]} also defines {name}.")
            owners[name] = module.name


def _needed_imports(modules: Iterable[_Module], needs: Needs) -> str:
    """Return the imports from outside csviz that the needed code uses, each once."""
    plain = set()
    by_source: dict[str, set[str]] = {}
    for statement in (statement for module in modules for statement in module.outside_imports):
        for alias in statement.names:
            if (alias.asname or alias.name.partition(".")[0]) not in needs.names:
                continue
            if isinstance(statement, ast.Import):
                plain.add(f"import {ast.unparse(alias)}")
            else:
                by_source.setdefault(str(statement.module), set()).add(ast.unparse(alias))
    from_imports = [f"from {source} import {', '.join(sorted(names))}" for source, names in sorted(by_source.items())]
    return "\n".join([*sorted(plain), *from_imports])


def _section(module: _Module, needs: Needs) -> str:
    """Return a module's needed statements under its name, or "" if there are none."""
    text = ""
    follows_block = False
    for statement in filter(needs.includes, module.statements):
        is_block = isinstance(statement, ast.FunctionDef | ast.ClassDef)
        text += "\n\n\n" if is_block or follows_block else "\n"
        text += _statement_text(statement, module.lines, needs)
        follows_block = is_block
    return f"# {module.name} ".ljust(_LINE_WIDTH, "=") + text if text else ""


def _statement_text(statement: ast.stmt, source: list[str], needs: Needs) -> str:
    """Return a top-level statement's own lines, less those of its unneeded parts."""
    assert statement.end_lineno is not None
    lines = dict(enumerate(source, start=1))
    for part in needs.unneeded_parts(statement):
        first = _first_line(part, source)
        if isinstance(part, ast.If) and part.orelse:  # the `elif` that follows becomes the `if`
            stop = part.orelse[0].lineno
            lines[stop] = lines[stop].replace("elif", "if", 1)
        else:
            stop = (part.end_lineno or part.lineno) + 1
            if isinstance(part, ast.FunctionDef) and not source[first - 2]:
                first -= 1
        for number in range(first, stop):
            lines.pop(number, None)
    numbers = range(_first_line(statement, source), statement.end_lineno + 1)
    return "\n".join(lines[number] for number in numbers if number in lines)


def _first_line(statement: ast.stmt, source: list[str]) -> int:
    """Return the number of a statement's first line, counting its decorators and the comment above it."""
    number = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", [])])
    while number > 1 and source[number - 2].lstrip().startswith("#"):
        number -= 1
    return number
