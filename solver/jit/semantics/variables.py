"""What becomes of each variable in a function: who reads it, and whether it may be unassigned."""

import functools
import operator
from collections import defaultdict
from typing import Any

from numba import types
from numba.core import analysis, ir

from games.base import bits
from solver.jit.semantics.classes import Analysis
from solver.jit.semantics.numbers import MODULAR


class Uses:
    def __init__(self, found: Analysis) -> None:
        self._found = found

    @functools.cached_property
    def _readers(self) -> dict[str, list[Any]]:
        readers = defaultdict(list)
        for statement in self._found.statements:
            for variable in reads(statement):
                readers[variable.name].append(statement)
        return readers

    @functools.cached_property
    def stored(self) -> set[str]:
        stores = ir.SetItem | ir.StaticSetItem
        return {n for n, all_ in self._readers.items() if any(isinstance(s, stores) for s in all_)}

    @functools.cached_property
    def masked(self) -> set[str]:
        """The variables of which only the low bits matter, as ``x * y`` in ``x * y & 0xFFFF``."""
        masked = {
            name for name in self._readers if isinstance(self._found.types[name], types.Integer)
        }
        while whole := {
            name
            for name in masked
            if not all(self._masks(reader, name, masked) for reader in self._readers[name])
        }:
            masked -= whole
        return masked

    def _masks(self, statement: Any, name: str, masked: set[str]) -> bool:
        value = statement.value if isinstance(statement, ir.Assign) else None
        if not isinstance(value, ir.Expr):
            return isinstance(value, ir.Var) and statement.target.name in masked
        if value.op == "call" and self._found.function_of(value) is bits.word:
            return True
        function, operands = self._found.operation(value) or (None, ())
        if function is None or not all(
            is_integer(self._found.types[each.name]) for each in operands
        ):
            return False
        others = [self._found.classes(each) for each in operands if each.name != name]
        constants = [each for classes in others for each in classes]
        if constants and all(isinstance(each, int) and each >= 0 for each in constants):
            is_power = operands[0].name == name and all(c.bit_count() == 1 for c in constants)
            if function is operator.and_ or (function is operator.mod and is_power):
                return True
        is_count = function is operator.lshift and operands[1].name == name
        return function in MODULAR and not is_count and statement.target.name in masked


def reads(step: Any) -> list[Any]:
    """The variables that a statement or an expression reads."""
    step = step.value if isinstance(step, ir.Assign) else step
    if isinstance(step, ir.Var):
        return [step]
    return [*step.list_vars()] if isinstance(step, ir.Inst) else []


def is_nothing(value: Any) -> bool:
    return isinstance(value, ir.Expr) and value.op in ("null", "undef")


def maybe_unassigned(function: Any) -> set[str]:
    """Those that some path leaves unassigned, and any that are copied from one."""
    blocks = function.blocks
    uses = analysis.compute_use_defs(blocks)
    graph = analysis.compute_cfg_from_blocks(blocks)
    names = {*analysis.compute_live_map(graph, blocks, uses.usemap, uses.defmap)[min(blocks)]}
    assignments = [each for block in blocks.values() for each in block.find_insts(ir.Assign)]
    while more := {
        each.target.name
        for each in assignments
        if is_nothing(each.value) or (isinstance(each.value, ir.Var) and each.value.name in names)
    }.difference(names):
        names |= more
    return names


def is_integer(kind: Any) -> bool:
    kind = kind.type if isinstance(kind, types.Optional) else kind
    return isinstance(kind, types.Integer | types.Boolean | types.IntEnumMember)
