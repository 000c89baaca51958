"""Tools for making and changing syntax trees, and the names that a changed tree may use."""

import ast
import builtins
import copy
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from types import ModuleType
from typing import Any, TypeVar

from solver.jit.sources import dotted_name

Tree = TypeVar("Tree", bound=ast.AST)
Block = list[ast.stmt]

UNKNOWN = object()
"""The value of an expression that is no name from outside the function."""

_numbers = itertools.count()


class Scope:
    """What the names from outside a function stand for."""

    def __init__(self, outer: Mapping[str, Any], own: Iterable[str] = ()) -> None:
        self._values = vars(builtins) | dict(outer)
        for name in own:
            self._values.pop(name, None)
        self.added: dict[str, Any] = {}

    def value_of(self, node: ast.AST) -> Any:
        """That of a name, or of a module's attribute."""
        first, *attributes = dotted_name(node) or [""]
        value = self._values.get(first, UNKNOWN)
        for name in attributes:
            value = getattr(value, name, UNKNOWN) if isinstance(value, ModuleType) else UNKNOWN
        return value

    def name_for(self, value: Any) -> ast.expr:
        """An expression for a value, which no variable of the user's can hide."""
        if isinstance(value, int):
            return ast.Constant(value)
        name = new_name()
        self._values[name.id] = self.added[name.id] = value
        return name

    def call(self, function: Any, argument: ast.expr) -> ast.expr:
        return ast.copy_location(ast.Call(self.name_for(function), [argument], []), argument)


def new_name(like: str = "") -> ast.Name:
    return ast.Name(f"{like}__{next(_numbers)}", ast.Load())


def statements(text: str, at: ast.AST, **parts: ast.expr) -> list[Any]:
    """They count as being at a node's line, and have the parts in place of those names."""
    return substituted(located(ast.parse(text), at), parts.get).body


def expression(text: str, at: ast.AST, **parts: ast.expr) -> Any:
    return statements(text, at, **parts)[0].value


def assignment(name: ast.expr, value: ast.expr) -> Block:
    return statements("name = value", value, name=name, value=value)


def located(tree: Tree, at: ast.AST) -> Tree:
    for node in ast.walk(tree):
        ast.copy_location(node, at)
    return tree


def substituted(tree: Tree, replacement: Callable[[str], ast.expr | None]) -> Tree:
    """A copy in which each name is what ``replacement`` gives, if it gives anything."""

    class Substituter(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            new = replacement(node.id) or node
            if isinstance(new, ast.Name):
                return ast.copy_location(ast.Name(new.id, node.ctx), node)
            return copy.deepcopy(new)

        def visit_arg(self, node: ast.arg) -> ast.arg:
            node.arg = getattr(replacement(node.arg), "id", node.arg)
            return node

    result: Tree = Substituter().visit(copy.deepcopy(tree))
    return result


def replace(parent: ast.AST, old: ast.AST, new: ast.AST) -> None:
    for field, value in ast.iter_fields(parent):
        if value is old:
            setattr(parent, field, new)
        elif isinstance(value, list) and old in value:
            value[value.index(old)] = new


def parents_in(tree: ast.AST) -> dict[Any, Any]:
    return {child: node for node in ast.walk(tree) for child in ast.iter_child_nodes(node)}


def own_nodes(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """These and all that is in them, but not what is in an inner function."""
    for node in nodes:
        yield node
        if not isinstance(node, ast.FunctionDef | ast.Lambda):
            yield from own_nodes(ast.iter_child_nodes(node))


def yields(function: ast.FunctionDef) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in own_nodes(function.body))


def names_bound(tree: ast.AST) -> set[str]:
    """In the tree's own scope or any inside it."""
    names = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.arg | ast.alias | ast.FunctionDef | ast.ClassDef):
            names.add(vars(node).get("arg") or vars(node).get("asname") or vars(node)["name"])
    return names


def items_of(node: ast.AST) -> list[ast.expr] | None:
    """Those of a list or a tuple that is written out in full."""
    if not isinstance(node, ast.List | ast.Tuple):
        return None
    return None if any(isinstance(each, ast.Starred) for each in node.elts) else node.elts


def operands(node: ast.AST) -> Iterator[tuple[Any, Any]]:
    """Where the expressions are that a node always works out, each as a container and its key."""
    for field, value in ast.iter_fields(node):
        for key, part in enumerate(value) if isinstance(value, list) else [(field, value)]:
            is_method = field == "func" and isinstance(part, ast.Attribute)
            is_index = field == "slice" and isinstance(part, ast.Tuple)
            if is_method or is_index or isinstance(part, ast.Slice | ast.Starred | ast.keyword):
                yield from operands(part)
            elif isinstance(part, ast.expr) and not (field == "comparators" and key):
                yield value if isinstance(value, list) else vars(node), key
