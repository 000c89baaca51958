"""Letting Numba see that ``rules.HAS_KEY`` and its kin are constants.

It drops a dead branch before compiling only if the test is a plain constant. Without this, every
game would wait for the compiler to work through hooks and searches that it does not use.
"""

from types import ModuleType
from typing import Any

from numba.core import ir, ir_utils, rewrites


class FrozenModule(ModuleType):
    """A snapshot's copy of a module, whose attributes never change."""

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenModule, (self.__name__,), vars(self)


@rewrites.register_rewrite("before-inference")
class _FoldFlags(rewrites.Rewrite):  # type: ignore[misc]
    def match(self, function: Any, block: Any, *_: Any) -> bool:
        self._block, self._flags = block, []
        for statement in block.find_insts(ir.Assign):
            if isinstance(statement.value, ir.Expr) and statement.value.op == "getattr":
                owner = ir_utils.guard(ir_utils.get_definition, function, statement.value.value)
                if isinstance(owner, ir.Global) and isinstance(owner.value, FrozenModule):
                    value = getattr(owner.value, statement.value.attr, None)
                    self._flags += [(statement, value)] * isinstance(value, bool)
        return bool(self._flags)

    def apply(self) -> Any:
        for statement, value in self._flags:
            statement.value = ir.Const(value, statement.loc)
        return self._block
