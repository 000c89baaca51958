"""What a function's code does, in terms that outlast a change of Python's version.

Bytecode differs from one version to the next, and a syntax tree does not. But a file may have been
edited since it was loaded, so a tree stands for a function only if it compiles to the very code
that is running. Where there is no such source, the bytecode has to serve.
"""

import __future__

import ast
import dis
import hashlib
import linecache
import sys
import warnings
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType, FunctionType, MethodType
from typing import NamedTuple

Definition = ast.FunctionDef | ast.Lambda

_GLOBAL_LOADS = {"LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"}
_MEMBER_LOADS = {"LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR", "IMPORT_FROM"}
_IDLE_FIELDS = {"annotation", "ctx", "kind", "returns", "type_comment"}


class Uses(NamedTuple):
    """The names by which code reaches outside itself."""

    globals: frozenset[str]
    members: frozenset[str]
    imports: frozenset[str]
    """Modules, each with the leading dots of a relative import."""


@lru_cache(maxsize=4096)
def uses_of(code: CodeType) -> Uses:
    loaded, members, imports = set[str](), set[str](), set[str]()
    steps = [step for block in _blocks(code) for step in _steps(block)]
    for index, step in enumerate(steps):
        if step.opname in _GLOBAL_LOADS:
            loaded.add(step.argval)
        elif step.opname in _MEMBER_LOADS:
            members.add(step.argval)
        elif step.opname == "MATCH_CLASS":
            members.add("__match_args__")
        elif step.opname == "IMPORT_NAME":
            imports.add("." * steps[index - 2].argval + step.argval)
    return Uses(frozenset(loaded), frozenset(members), frozenset(imports))


def source_digest(function: FunctionType) -> str:
    """Layout, comments, docstrings and annotations play no part, nor the function's own name."""
    node = definition_of(function)
    return _tree_digest(node) if node else bytecode_digest(function.__code__)


def definition_of(function: FunctionType | MethodType) -> Definition | None:
    """A function's syntax tree, with the lines where it is in its file now. It is not a copy."""
    code = function.__code__
    linecache.checkcache(code.co_filename)
    source = "".join(linecache.getlines(code.co_filename, getattr(function, "__globals__", None)))
    flags = code.co_flags & __future__.annotations.compiler_flag
    for is_cell in (False, True):
        if twins := _definitions(source, flags, is_cell).get(bytecode_digest(code)):
            # Two functions with different source can have the same bytecode, in some versions of
            # Python and not in others. So prefer the one at this function's own place in the file.
            return max(twins, key=lambda twin: _places(twin[0]) == _places(code))[1]
    return None


def dotted_name(node: ast.AST) -> list[str] | None:
    """The parts of an expression such as ``np.linalg.norm``."""
    if isinstance(node, ast.Attribute):
        return (owner := dotted_name(node.value)) and [*owner, node.attr]
    return [node.id] if isinstance(node, ast.Name) else None


@lru_cache(maxsize=4096)
def bytecode_digest(code: CodeType) -> str:
    """It holds for one version of Python, wherever in its file the code lies."""
    arguments = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags
    names = code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars
    steps = code.co_code, code.co_exceptiontable, [*map(_constant, code.co_consts)]
    return _sha256((sys.version_info[:2], arguments, names, steps))


@lru_cache(maxsize=64)
def _definitions(
    source: str, flags: int, is_cell: bool
) -> dict[str, list[tuple[CodeType, Definition]]]:
    """A text's functions, by the digests of their bytecode.

    A notebook compiles each statement of a cell by itself, which can give other bytecode.
    """
    flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    try:
        # Python gave the file's warnings when it loaded it.
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
            units = [ast.Module([each], []) for each in tree.body] if is_cell else [tree]
            modules = [compile(unit, "", "exec", flags, dont_inherit=True) for unit in units]
    except (SyntaxError, ValueError):
        return {}
    nodes = {_span(node): node for node in ast.walk(tree) if isinstance(node, Definition)}
    found: dict[str, list[tuple[CodeType, Definition]]] = {}
    for parent in (block for module in modules for block in _blocks(module)):
        # The step that loads a function's code has the span of its definition.
        for step in _steps(parent) if any(_children(parent)) else ():
            node = nodes.get(step.positions) if isinstance(step.argval, CodeType) else None
            if node and getattr(node, "name", "<lambda>") == step.argval.co_name:
                found.setdefault(bytecode_digest(step.argval), []).append((step.argval, node))
    return found


def _span(node: Definition) -> dis.Positions | None:
    return dis.Positions(node.lineno, node.end_lineno, node.col_offset, node.end_col_offset)


def _places(code: CodeType) -> list[object]:
    return [*code.co_positions()]


@lru_cache(maxsize=4096)
def _tree_digest(node: Definition) -> str:
    """A digest of a definition, less its defaults and decorators, whose results count instead."""
    given = node.args
    arguments = [given.posonlyargs, given.args, given.vararg, given.kwonlyargs, given.kwarg]
    return _sha256(_plain([arguments, node.body]))


def _plain(part: object) -> object:
    """A tree as lists and tuples. Empty fields are left out, since versions add new ones."""
    if isinstance(part, list):
        return [_plain(each) for each in part if not _is_idle(each)]
    if isinstance(part, ast.Constant):
        return _constant(part.value)
    # Some versions put empty strings between an f-string's fields.
    if isinstance(part, ast.JoinedStr):
        return "f", [_plain(each) for each in part.values if vars(each).get("value") != ""]
    if isinstance(part, ast.AST):
        fields = ((name, each) for name, each in ast.iter_fields(part) if name not in _IDLE_FIELDS)
        kept = {name: _plain(each) for name, each in fields if each not in (None, [])}
        return type(part).__name__, sorted(kept.items())
    return part


def _is_idle(statement: object) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def _constant(value: object) -> str:
    """The same text in every process, which a code object's or a set's ``repr`` is not."""
    if isinstance(value, CodeType):
        return bytecode_digest(value)
    if isinstance(value, frozenset):
        return f"{{{sorted(map(_constant, value))}}}"
    return hex(value) if type(value) is int else ascii(value)


def _steps(code: CodeType) -> list[dis.Instruction]:
    return [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]


def _children(code: CodeType) -> Iterator[CodeType]:
    return (constant for constant in code.co_consts if isinstance(constant, CodeType))


def _blocks(code: CodeType) -> Iterator[CodeType]:
    yield code
    for child in _children(code):
        yield from _blocks(child)


def _sha256(description: object) -> str:
    return hashlib.sha256(ascii(description).encode()).hexdigest()
