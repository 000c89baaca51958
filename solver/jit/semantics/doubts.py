"""How a rule's machine code gives up on a call, and the tests that it makes first."""

import contextlib
import linecache
from typing import Any

from llvmlite import ir as llvm
from numba import types
from numba.core import (
    callconv,
    cgutils,
)

from solver.jit.checked import CheckedLower
from solver.jit.semantics import library
from solver.jit.semantics.arithmetic import Arithmetic, Number
from solver.jit.semantics.classes import (
    Analysis,
)
from solver.jit.semantics.numbers import (
    EXACT_FLOATS,
    Span,
    is_unsigned,
)
from solver.jit.semantics.variables import Uses

TRUE = llvm.IntType(1)(1)
ROUNDED = "a large integer passes through a float; keep the variable to one type"
_CUT_SHORT = "an integer is put where its sign or size does not fit; use int64 throughout"
UNSURE = "Numba's version of this may differ from Python's; write it with a loop and integers"


class Doubt(Exception):
    """The machine code cannot be sure of doing what Python would."""

    def __init__(self, function: str, code: str, reason: str) -> None:
        super().__init__(f"in {function}, at `{code}`, {reason}")
        self.code, self.reason = code, reason


class DoubtingLower(CheckedLower):
    """Advice, such as a heuristic, never doubts Numba's library."""

    def __init__(self, found: Analysis, is_advice: bool, *arguments: Any) -> None:
        self._found, self._uses, self._is_advice = found, Uses(found), is_advice
        super().__init__(*arguments, {})
        self._exit: Any = None

    def _find_singly_assigned_variable(self) -> None:
        """Whatever holds memory gets a place on the stack, where the way out can find it."""
        super()._find_singly_assigned_variable()
        names: set[str] = self._singly_assigned_vars
        names.intersection_update([*filter(self._holds_no_memory, names)])

    def _holds_no_memory(self, name: str) -> bool:
        return not self.context.data_model_manager[self.typeof(name)].contains_nrt_meminfo()

    def _leave(self) -> None:
        """Numba frees nothing when it raises, and a doubt may come millions of times."""
        self._exit = self._exit or self.function.append_basic_block("doubt")
        self.builder.branch(self._exit)

    def post_lower(self) -> None:
        with self.builder.goto_block(self._exit) if self._exit else contextlib.nullcontext():
            for name in [*self.varmap] if self._exit else ():
                if not self._holds_no_memory(name):
                    self.decref(self.typeof(name), self.loadvar(name))
            if self._exit:
                self.builder.ret(callconv.RETCODE_USEREXC)
        super().post_lower()

    def _doubt_if(self, condition: Any, reason: str) -> None:
        if not (isinstance(condition, llvm.Constant) and not condition.constant):
            code = linecache.getline(self.loc.filename, self.loc.line or 0).strip()
            details = self.func_ir.func_id.func.__name__, code, reason
            with cgutils.if_unlikely(self.builder, condition):
                self.call_conv.set_static_user_exc(self.builder, Doubt, details)
                self._leave()

    def _doubt_unless(self, condition: library.Condition | None, *variables: Any) -> None:
        """For what Numba's library does. A method stands for its object."""
        if condition is None or self._is_advice:
            return
        holds = TRUE.type(0)
        if condition is not library.never:
            signature = types.boolean(*map(self._type_of_object, variables))
            values = [self.loadvar(each.name) for each in variables]
            holds = self.context.compile_internal(self.builder, condition, signature, values)
        self._doubt_if(self.builder.not_(holds), UNSURE)

    def _type_of_object(self, variable: Any) -> Any:
        kind = self.typeof(variable.name)
        return kind.this if isinstance(kind, types.BoundFunction) else kind

    @property
    def _arithmetic(self) -> Arithmetic:
        return Arithmetic(self.context, self.builder, self._doubt_if)

    def _number(self, variable: Any) -> Number:
        word = self.context.cast(
            self.builder, self.loadvar(variable.name), self.typeof(variable.name), types.int64
        )
        return Number(word, is_unsigned(self._found.classes(variable)))

    def _require_numbas_reading(self, variable: Any, kind: Any = None) -> None:
        """Before Numba's code gets an integer, perhaps as another type."""
        own = self.typeof(variable.name)
        if isinstance(own, types.Integer):
            for each in {own, kind} - {None}:
                self._arithmetic.require_within(
                    self._number(variable), span_of_type(each, words=True), _CUT_SHORT
                )

    def _require_float_within(self, value: Any, kind: Any, span: Span) -> None:
        real = self.context.cast(self.builder, value, kind, types.float64)
        least, most = max(span[0], 1 - 2**53), min(span[1], 2**53 - 1)
        is_low = self.builder.fcmp_unordered("<", real, real.type(least))
        is_high = self.builder.fcmp_unordered(">", real, real.type(most))
        self._doubt_if(self.builder.or_(is_low, is_high), ROUNDED)


def span_of_type(kind: Any, *, words: bool) -> Span | None:
    """The integers that a Numba type holds. A whole word has no limit unless ``words`` count."""
    kind = types.unliteral(kind)
    if isinstance(kind, types.Integer):
        return (kind.minval, kind.maxval) if words or kind.bitwidth < 64 else None
    if isinstance(kind, types.Boolean):
        return 0, 1
    return EXACT_FLOATS if isinstance(kind, types.Float) else None
