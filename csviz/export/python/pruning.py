"""Finding the statements of some modules that a model never runs.

A top-level name is needed if needed code mentions it, and a method if its class is needed and needed code mentions an
attribute of that name. This errs only towards keeping too much. A class that is mentioned only in annotations keeps its
fields, so that the annotations can be evaluated, but none of its methods.
"""

import ast
from collections.abc import Collection, Iterable, Iterator


def defined_names(statement: ast.stmt) -> set[str]:
    """Return the names of the functions, classes and variables that a top-level statement defines."""
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        return {node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)}
    return set()


class Needs:
    """What some code needs of the top-level `statements` of a few modules.

    Parameters
    ----------
    entry : str
        The source of the code that uses the modules.
    never_true : collection of str
        The source of conditions that are false, and of sequences that are empty, wherever they stand. A branch or a
        loop that depends on one is not needed.

    Attributes
    ----------
    names : set of str
        Every name that needed code mentions.
    """

    def __init__(self, statements: Iterable[ast.stmt], entry: str, never_true: Collection[str]) -> None:
        self.names: set[str] = set()
        self._never_true = never_true
        self._run_names: set[str] = set()  # those that are mentioned outside annotations
        self._attributes: set[str] = set()
        self._visit(ast.parse(entry), is_run=True)

        top_level = list(statements)
        n_found = 0
        while n_found < self._n_found:
            n_found = self._n_found
            for statement in top_level:
                if self.includes(statement):
                    names = defined_names(statement)
                    self._visit(statement, is_run=not names or not names.isdisjoint(self._run_names))

    @property
    def _n_found(self) -> int:
        """How much has been found so far. The search ends when this stops growing."""
        return len(self.names) + len(self._run_names) + len(self._attributes)

    def includes(self, statement: ast.stmt) -> bool:
        """Return whether a top-level statement is needed. One that defines nothing is there for its effect."""
        names = defined_names(statement)
        return not names or not names.isdisjoint(self.names)

    def unneeded_parts(self, node: ast.AST) -> Iterator[ast.stmt]:
        """Yield the methods, loops and first branches of `if` statements that can be left out of a needed node."""
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.stmt) and self._is_unneeded(child, node):
                yield child
                if isinstance(child, ast.If) and child.orelse:
                    yield from self.unneeded_parts(child.orelse[0])
            else:
                yield from self.unneeded_parts(child)

    def _visit(self, node: ast.AST, is_run: bool) -> None:
        """Note the names and attributes that the needed parts of a node mention."""
        if isinstance(node, ast.Name):
            self.names.add(node.id)
            if is_run:
                self._run_names.add(node.id)
        elif isinstance(node, ast.Attribute):
            self._attributes.add(node.attr)
        annotations = [getattr(node, "annotation", None), getattr(node, "returns", None)]
        for child in ast.iter_child_nodes(node):
            if not self._is_unneeded(child, node):
                is_default = isinstance(node, ast.AnnAssign) and child is node.value
                self._visit(child, (is_run or is_default) and child not in annotations)
            elif isinstance(child, ast.If) and child.orelse:
                self._visit(child.orelse[0], is_run)

    def _is_unneeded(self, node: ast.AST, parent: ast.AST) -> bool:
        """Return whether a node is a method that is never called, or a branch or a loop that is never entered."""
        if [node] in (getattr(parent, "body", None), getattr(parent, "orelse", None)):  # a block cannot be empty
            return False
        if isinstance(node, ast.FunctionDef) and isinstance(parent, ast.ClassDef):
            is_called = node.name in self._attributes or node.name.startswith("__")
            return node is not parent.body[0] and not (is_called and parent.name in self._run_names)
        if isinstance(node, ast.For) and not node.orelse:
            return ast.unparse(node.iter) in self._never_true
        if isinstance(node, ast.If) and (not node.orelse or _has_elif(node)):
            test = node.test
            conditions = test.values if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) else [test]
            return any(ast.unparse(condition) in self._never_true for condition in conditions)
        return False


def _has_elif(branch: ast.If) -> bool:
    """Return whether a branch is followed by `elif`."""
    following = branch.orelse[0] if branch.orelse else None
    return isinstance(following, ast.If) and following.col_offset == branch.col_offset
