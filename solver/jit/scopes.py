"""What a function can see outside itself, which is what a snapshot has to copy."""

import dis
import hashlib
from collections.abc import Iterator
from functools import lru_cache
from types import CellType, CodeType, MethodType
from typing import Any

DottedName = tuple[str, ...]


def outer_values(function: Any) -> dict[str, Any]:
    """The globals and the closure's variables that a function reads, and a method's object."""
    if isinstance(function, MethodType):
        own_name = function.__code__.co_varnames[0]
        return outer_values(function.__func__) | {own_name: function.__self__}
    code, scope = function.__code__, function.__globals__
    values = {name: scope[name] for name in read_code(code)[0] if name in scope}
    cells = map(_contents, function.__closure__ or ())
    return values | dict(zip(code.co_freevars, cells, strict=True))


def _contents(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # Never assigned: the compiler complains if it matters.
        return None


@lru_cache(maxsize=4096)
def read_code(code: CodeType) -> tuple[list[str], frozenset[DottedName], str]:
    """The globals that code loads, the dotted names that it reads, and a digest of it."""
    blocks = list(_blocks(code))
    steps = [step for block in blocks for step in dis.get_instructions(block)]
    loaded = sorted({step.argval for step in steps if step.opname == "LOAD_GLOBAL"})
    behaviour = [
        (
            (block.co_code, block.co_exceptiontable, block.co_argcount, block.co_flags),
            (block.co_names, block.co_varnames, block.co_freevars),
            [_constant_text(constant) for constant in block.co_consts],
        )
        for block in blocks
    ]
    return loaded, _dotted_names(steps), hashlib.sha256(repr(behaviour).encode()).hexdigest()


def _dotted_names(steps: list[dis.Instruction]) -> frozenset[DottedName]:
    """Such as ``("solver", "bits", "bit")``.

    An outer name that is read whole may be given an alias, as in ``b = solver.bits``. So whatever
    is read from a local variable counts as read from each outer name too.
    """
    outer, local, chain = list[list[str]](), list[list[str]](), list[str]()
    for step in steps:
        if step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            chain.append(step.argval)
        elif step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
            outer.append(chain := [step.argval])
        elif "LOAD_FAST" in step.opname:  # Newer Pythons load two names in one step.
            local.append(
                chain := [step.argval[-1] if isinstance(step.argval, tuple) else step.argval]
            )
        elif step.opname != "EXTENDED_ARG":
            chain = []
    endings = {(), *(tuple(name[1:]) for name in local)}
    return frozenset([*map(tuple, local), *((*name, *end) for name in outer for end in endings)])


def _blocks(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _blocks(constant)


def _constant_text(constant: object) -> str:
    """The same text in every process, which a code object's or a set's ``repr`` is not."""
    if isinstance(constant, frozenset):
        return repr(sorted(map(repr, constant)))
    return "code" if isinstance(constant, CodeType) else repr(constant)
