"""Why a function does not compile: every obstacle at once, each with what to write instead.

Numba stops at the first name that it cannot type, so the source is read for those. The rest come
from Numba's own refusals.
"""

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from types import FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from games.base.errors import RulesError
from solver.binding.faults import SourceLine, definition, refusal
from solver.jit.origins import functions_reached, is_pythons, is_users_object, library_name
from solver.jit.scopes import outer_values
from solver.jit.semantics.inference import REFUSALS
from solver.jit.sources import definition_of, dotted_name

_OBJECTS = "keep numbers in tuples and arrays, in place of the {}"
_READ_ONLY = "keep what changes in the state, and not outside the function"
_STATEMENTS = {
    (ast.Import, ast.ImportFrom): "import at the top of the file",
    (ast.Global,): _READ_ONLY,
    (ast.ClassDef,): _OBJECTS.format("class"),
    (ast.With,): "do without `with`",
    (ast.JoinedStr,): "use integers in place of strings",
}
_CHANGING = {"add", "append", "clear", "extend", "insert", "pop", "remove", "setdefault", "update"}


class Obstacle(NamedTuple):
    remedy: str
    source: SourceLine = SourceLine()


def obstacles_in(function: Callable[..., Any], error: Exception) -> list[Obstacle]:
    """``error`` is what compiling the function raised."""
    reached = functions_reached(function)
    found = {each: None for helper in reached for each in _read(helper)}
    if isinstance(error, RulesError):
        return [*found] or [Obstacle(str(error), definition(function))]
    others = (each for helper in reached for each in REFUSALS.get(helper.__code__, ()))
    for source, reason in map(refusal, (error, *others)):
        if all(_place(source) != _place(each.source) for each in found) and (source or not found):
            found[Obstacle(reason, source or definition(function))] = None
    return [*found]


def _place(source: SourceLine | None) -> tuple[str, int | None]:
    """Numba spells a file's path in its own way."""
    file, line = source or SourceLine()
    return Path(file or "").name, line


def _read(function: FunctionType | MethodType) -> Iterator[Obstacle]:
    tree, scope = definition_of(function), outer_values(function)
    for node in _nodes(tree) if tree else ():
        if remedy := _remedy(node, scope):
            yield Obstacle(remedy, SourceLine(function.__code__.co_filename, vars(node)["lineno"]))


def _nodes(parent: ast.AST) -> Iterator[ast.AST]:
    """Those that run in the ordinary way: no error's message, annotation or decorator."""
    for field, value in ast.iter_fields(parent):
        is_idle = field in ("annotation", "returns", "decorator_list", "exc", "msg")
        for node in () if is_idle else value if isinstance(value, list) else [value]:
            if isinstance(node, ast.AST):
                yield from (node, *_nodes(node))


def _remedy(node: ast.AST, scope: Mapping[str, Any]) -> str | None:
    def outer(expression: ast.expr) -> Any:
        first, *attributes = dotted_name(expression) or [""]
        value = scope.get(first)
        for name in attributes:
            value = getattr(value, name, None)
        return value

    match node:
        case ast.Subscript(owner, ctx=ast.Store()) if outer(owner) is not None:
            return _READ_ONLY
        case ast.Call(ast.Attribute(owner, name)) if name in _CHANGING and isinstance(
            outer(owner), list | dict | set
        ):
            return _READ_ONLY
        case ast.Call(ast.Attribute(ast.Constant(str()))):
            return _STATEMENTS[ast.JoinedStr,]
        case ast.Call(callee) if (value := outer(callee)) is not None:
            return _remedy_for_calling(value, ast.unparse(callee))
        case ast.Name(name) if is_users_object(value := scope.get(name)):
            is_indexed = hasattr(type(value), "__getitem__") and not isinstance(value, type)
            return _OBJECTS.format(f"object {name}") if is_indexed else None
    return next((text for kinds, text in _STATEMENTS.items() if isinstance(node, kinds)), None)


def _remedy_for_calling(value: Any, name: str) -> str | None:
    if isinstance(value, type) and is_users_object(value):
        return _OBJECTS.format(f"class {name}")
    if hasattr(value, "cache_info"):
        return f"take the cache off {name}"
    is_known = library_name(value) or isinstance(value, type | ModuleType | np.ufunc)
    owner = getattr(value, "__self__", None)
    if is_known or hasattr(value, "py_func") or isinstance(owner, dict | list | tuple | np.ndarray):
        return None
    is_plain = isinstance(value, FunctionType | MethodType) and not is_pythons(value)
    return None if is_plain else f"write a plain function in place of {name}"


def in_one_line(obstacles: Mapping[str, Sequence[Obstacle]]) -> str:
    """The notice for these functions, by name."""
    lines = defaultdict[tuple[str, str], set[int]](set)
    for remedy, source in (each for found in obstacles.values() for each in found):
        file, line = _place(source)
        lines[file, remedy].update([line] if line else [])
    remedies = []
    for (file, remedy), numbers in sorted(lines.items(), key=lambda item: sorted(item[1])):
        listed = f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, sorted(numbers)))}"
        remedies.append(f"{file}, {listed}: {remedy}" if numbers else remedy)
    *others, last = obstacles
    subject = f"{', '.join(others)} and {last} run" if others else f"{last} runs"
    return f"{subject} as Python, which is exact but far slower. {'. '.join(remedies)}"
