"""Numba's type inference, with a guess at what an empty list or set will hold, and every refusal.

Numba learns that from the first thing that the same function adds. It cannot if the list is passed
to a helper to be filled, or returned empty. Any guess that types is right, since nothing is ever
stored in a list that cannot hold it.
"""

import contextlib
import functools
from collections.abc import Callable, Iterator
from itertools import islice
from types import CodeType
from typing import Any

from numba import types
from numba.core import compiler_machinery, ir, ir_utils, typed_passes
from numba.core.errors import NumbaError
from numba.extending import intrinsic

REFUSALS: dict[CodeType, list[Exception]] = {}
"""All that Numba had against each function that it has failed to type, by its code as written."""

_USUAL_ITEMS = types.int64, types.UniTuple(types.int64, 2)
_MOST_OPTIONS = 16


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class Inference(typed_passes.NopythonTypeInference):  # type: ignore[misc]
    _name = "inference_with_guesses"

    def run_pass(self, state: Any) -> Any:
        function = state.func_id.func
        written = vars(function).get("written", function.__code__)
        REFUSALS.pop(written, None)
        try:
            return super().run_pass(state)
        except NumbaError:
            with contextlib.suppress(NumbaError):
                has_guessed = _guess(state)
                REFUSALS[written] = state.typing_errors or []
                if has_guessed:
                    del REFUSALS[written]
                    return super().run_pass(state)
            raise


def _guess(state: Any) -> bool:
    """Type one empty container after another, each time in the way that leaves least unknown."""
    least, guesses = _untyped(state), 0
    while options := [*islice(_options(state), _MOST_OPTIONS)]:
        scores = []
        for option in options:
            undo = _apply(state, *option)
            scores.append(_untyped(state))
            undo()
        if min(scores) >= least:
            break
        _apply(state, *options[scores.index(min(scores))])
        least, guesses = _untyped(state), guesses + 1
    return _untyped(state) == 0 < guesses


def _untyped(state: Any) -> int:
    """How many variables and steps Numba cannot type, and returned containers it cannot unify."""
    typed_passes.PartialTypeInference().run_pass(state)
    ends = [block.terminator for block in state.func_ir.blocks.values()]
    returned = {state.typemap.get(end.value.name) for end in ends if isinstance(end, ir.Return)}
    items = {kind.dtype for kind in returned if isinstance(kind, types.List | types.Set)}
    unknown = [*state.typemap.values()].count(types.unknown)
    return unknown + len(state.typing_errors or ()) + max(0, len(items) - 1)


def _options(state: Any) -> Iterator[tuple[Any, Any, Any]]:
    """A block, a step in it that makes a container of unknown type, and a type to try."""
    known = state.typemap
    others = [kind.dtype for kind in known.values() if isinstance(kind, types.List | types.Set)]
    for item in dict.fromkeys([*_USUAL_ITEMS, *others]):
        for block in state.func_ir.blocks.values():
            for step in block.find_insts(ir.Assign):
                is_unknown = known.get(step.target.name) is types.unknown
                container = _empty_container(state.func_ir, step.value) if is_unknown else None
                if container is types.List or (container and isinstance(item, types.Hashable)):
                    yield block, step, container(item)


def _apply(state: Any, block: Any, step: Any, kind: Any) -> Callable[[], None]:
    """Have the step make a container of this type. The result undoes that."""
    name, before = block.scope.redefine("$empty", step.loc), step.value
    source = ir.Assign(ir.Global("empty", _maker(kind), step.loc), name, step.loc)
    block.body.insert(block.body.index(step), source)
    step.value = ir.Expr.call(name, [], (), step.loc)
    state.func_ir._definitions[name.name] = [source.value]
    state.typingctx.refresh()

    def undo() -> None:
        block.body.remove(source)
        step.value = before

    return undo


def _empty_container(function: Any, value: Any) -> Any:
    if not isinstance(value, ir.Expr):
        return None
    if value.op == "call" and not value.args and not value.vararg:
        callee = ir_utils.guard(ir_utils.get_definition, function, value.func)
        return types.Set if getattr(callee, "value", None) is set else None
    return types.List if value.op == "build_list" and not value.items else None


@functools.cache
def _maker(kind: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        build = context.build_list if isinstance(kind, types.List) else context.build_set
        return build(builder, kind, [])

    return intrinsic(lambda context: (kind(), lower))
