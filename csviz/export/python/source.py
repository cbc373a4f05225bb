"""Joining the modules that a model needs into the source of one file.

Each module is copied whole, after those that it imports. Only its imports from `csviz.runtime` are left out, because
in one file those names are already defined. This is why no two of the modules may define the same top-level name.
"""

import ast
import inspect
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from importlib import import_module

_RUNTIME_PREFIX = "csviz.runtime."
_ALLOWED_PACKAGES = {"numpy", *sys.stdlib_module_names} - {"__future__"}  # which cannot stand in mid-file
_BANNER = "# " + "=" * 118


@dataclass(frozen=True)
class _Module:
    """A module's text, without its imports from the runtime."""

    name: str
    text: str
    runtime_imports: list[str]  # the modules that those imports were from
    defined_names: set[str]


def join_modules(names: Iterable[str]) -> str:
    """Return the source of the named modules, and of all the runtime's modules that they import, as one text.

    Raises TypeError if a module imports anything else but numpy and the standard library, or two define the same name.
    """
    modules: dict[str, _Module] = {}
    for name in names:
        _add_with_imports(name, modules)
    _check_names_are_unique(modules.values())
    sections = [f"{_BANNER}\n# {module.name}\n{_BANNER}\n{module.text}" for module in modules.values()]
    return "\n\n\n".join(sections)


def _add_with_imports(name: str, modules: dict[str, _Module]) -> None:
    """Add a module to `modules` unless it is there, after the modules that it imports."""
    if name in modules:
        return
    module = _read_module(name)
    for imported in module.runtime_imports:
        _add_with_imports(imported, modules)
    modules[name] = module


def _read_module(name: str) -> _Module:
    """Read a module's source, and take out its imports from the runtime."""
    source = inspect.getsource(import_module(name))
    tree = ast.parse(source)
    runtime_imports = []
    omitted_lines: set[int] = set()
    for node in ast.walk(tree):
        for imported in _imported_modules(node):
            if imported.startswith(_RUNTIME_PREFIX) and _is_plain_from_import(node, tree):
                assert isinstance(node, ast.ImportFrom) and node.end_lineno is not None
                runtime_imports.append(imported)
                omitted_lines.update(range(node.lineno, node.end_lineno + 1))
            elif imported.partition(".")[0] not in _ALLOWED_PACKAGES:
                raise TypeError(f"{name} cannot be exported, because its rule uses {imported}.")
    lines = [line for number, line in enumerate(source.split("\n"), start=1) if number not in omitted_lines]
    return _Module(name, "\n".join(lines).strip(), runtime_imports, _defined_names(tree))


def _imported_modules(node: ast.AST) -> list[str]:
    """Return the names of the modules that a node imports, which are none unless it is an import statement."""
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        return [node.module if node.module and node.level == 0 else "a relative import"]
    return []


def _is_plain_from_import(node: ast.AST, tree: ast.Module) -> bool:
    """Return whether a node is `from module import names` at the top level, with no name changed by `as`."""
    return isinstance(node, ast.ImportFrom) and node in tree.body and all(alias.asname is None for alias in node.names)


def _defined_names(tree: ast.Module) -> set[str]:
    """Return the names of a module's top-level functions, classes and variables."""
    names = set()
    for statement in tree.body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            names.add(statement.name)
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            names.update(node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name))
    return names


def _check_names_are_unique(modules: Iterable[_Module]) -> None:
    """Raise TypeError if two modules define the same name, since in one file the second would replace the first."""
    owners: dict[str, str] = {}
    for module in modules:
        for name in sorted(module.defined_names):
            if name in owners:
                raise TypeError(f"{module.name} cannot be exported, because {owners[name]} also defines {name}.")
            owners[name] = module.name
