"""The passes by which Numba compiles a rule.

The same helper may get Python's integers from one caller and NumPy's from another. So Numba only
types it, and it is lowered to LLVM IR once for each set of facts that ``classes.py`` finds.
"""

import functools
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
from numba import types
from numba.core import compiler_machinery, ir, targetconfig, typed_passes

from solver.jit.checked import CheckedPipeline
from solver.jit.passes import Lower, keeping_ir, roomy_containers
from solver.jit.semantics import classes, library
from solver.jit.semantics.classes import FOLLOWS_PYTHON, Analysis, Call, analyse
from solver.jit.semantics.inference import Inference
from solver.jit.semantics.lowering import PythonLower
from solver.jit.semantics.variables import reads

_IS_ADVICE = "is advice"  # A key in a function's metadata.


class _Typed(Lower):
    """In place of lowering: it keeps the typed function, until a caller says what it passes."""

    call_helper = None

    def lower(self) -> None:
        self.metadata[FOLLOWS_PYTHON] = self
        if self.generator_info is None:
            self.library.write = self._write_for_any_caller
        else:
            self._write_for_any_caller()

    def _write_for_any_caller(self) -> None:
        """A guard passes a rule NumPy's integers. A generator may be given anything."""
        facts = classes.as_either if self.generator_info else classes.as_numpy
        parameters = (
            classes.of_value(kind.value) if isinstance(kind, types.Omitted) else facts(kind)
            for kind in self.fndesc.argtypes
        )
        typed = classes.Typed(self.fndesc, self.func_ir.blocks, self.metadata)
        self.write(analyse(Call(typed, tuple(parameters))), self.library, self.fndesc)

    def write(self, found: Analysis, code: Any, described: Any) -> None:
        with (
            keeping_ir(),
            roomy_containers(),
            targetconfig.ConfigStack().enter(self.flags),
            self.context.push_code_library(code),
        ):
            PythonLower(
                found, _IS_ADVICE in self.metadata, self.context, code, described, self.func_ir
            ).lower()


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _Typing(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "lowering_put_off"
    lowering_class = _Typed


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _FuseWideArrays(typed_passes.NopythonRewrites):  # type: ignore[misc]
    """Fusing an expression of arrays into one loop would hide its steps, where small types wrap."""

    _name = "fuse_wide_arrays"

    def run_pass(self, state: Any) -> bool:
        arrays = (kind for kind in state.typemap.values() if isinstance(kind, types.Array))
        is_wide = all(each.dtype in (types.int64, types.float64, types.boolean) for each in arrays)
        return bool(is_wide and all(_plain_steps(state)) and super().run_pass(state))


def _plain_steps(state: Any) -> Iterator[bool]:
    """For each step that bears on fusing, whether it may be hidden in a loop, or moved."""
    kinds, unread = state.typemap, set[str]()
    for block in state.func_ir.blocks.values():
        for step in block.body:
            operands = [each.name for each in reads(step)]
            unread.difference_update(operands)
            if not isinstance(step, ir.Assign) or not isinstance(value := step.value, ir.Expr):
                continue
            target = step.target.name
            if value.op == "call":  # A helper might change an array before a fused loop reads it.
                yield not (unread and isinstance(kinds[value.func.name], types.Dispatcher))
                yield not isinstance(getattr(kinds[value.func.name], "typing_key", 0), np.ufunc)
            elif value.op in ("binop", "unary") and isinstance(kinds[target], types.Array):
                yield library.is_plain_on_arrays(value.fn, [kinds[name] for name in operands])
                unread.add(target)


class _WordsStayWords:
    """A typing context in which a variable that is sometimes ``uint64`` is not made a float."""

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def unify_pairs(self, first: Any, second: Any) -> Any:
        unified = self._context.unify_pairs(first, second)
        are_integers = isinstance(first, types.Integer) and isinstance(second, types.Integer)
        return types.int64 if are_integers and isinstance(unified, types.Float) else unified

    def unify_types(self, *kinds: Any) -> Any:
        are_integers = all(isinstance(kind, types.Integer) for kind in kinds)
        return (
            functools.reduce(self.unify_pairs, kinds)
            if are_integers
            else self._context.unify_types(*kinds)
        )


class PythonPipeline(CheckedPipeline):
    """Numba's ``pipeline_class`` for a rule, and for the helpers that it calls."""

    replaced: ClassVar = {
        typed_passes.NopythonTypeInference: Inference,
        typed_passes.NativeLowering: _Typing,
        typed_passes.NopythonRewrites: _FuseWideArrays,
    }

    def __init__(self, typing_context: Any, *others: Any) -> None:
        super().__init__(typing_context, *others)
        self.state.typingctx = _WordsStayWords(typing_context)


class AdvicePipeline(PythonPipeline):
    """For a heuristic or a priority. No proof rests on it, so it may use all of Numba's library."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.metadata[_IS_ADVICE] = True
