"""The passes by which Numba compiles our own functions. Those for users' build on these.

Each function stays as LLVM IR, and a branch on a flag of a frozen module is dropped beforehand.
"""

import contextlib
import functools
import importlib.util
from collections.abc import Iterator
from types import ModuleType
from typing import Any, ClassVar

from llvmlite import ir
from numba import types
from numba.core import (
    callconv,
    cgutils,
    compiler,
    compiler_machinery,
    ir_utils,
    lowering,
    rewrites,
    targetconfig,
    typed_passes,
    untyped_passes,
)
from numba.core import ir as numba_ir
from numba.core.registry import cpu_target
from numba.extending import register_jitable
from numba.np import arrayobj

from solver.jit.containers import ROOMY
from solver.jit.ir_library import IRLibrary, set_environment
from solver.jit.numba_internals import (
    STACK_BYTES,
    WORD,
    ThreadLocal,
    external,
    load_runtime,
    raise_if,
    stack_pointer,
)
from solver.jit.open_types import TWIN, OpenConstant, OpenRecord, load_constant

_STACK_START, _STACK_FLOOR = ThreadLocal("solver_stack_start"), "stack_floor"


class Lower(lowering.Lower):  # type: ignore[misc]
    """Adds what linking needs (see ``OpenConstant`` and ``TWIN``), and a check on recursion."""

    def lower_expr(self, kind: Any, expression: Any) -> Any:
        if expression.op == "getattr":
            module = getattr(self.typeof(expression.value.name), "pymod", None)
            if isinstance(constant := getattr(module, expression.attr, None), OpenConstant):
                word = load_constant(self.builder, constant.symbol)
                return self.context.cast(self.builder, word, types.int64, kind)
        return super().lower_expr(kind, expression)

    def pre_lower(self) -> None:
        super().pre_lower()
        if any(isinstance(kind, types.RecursiveCall) for kind in self.fndesc.typemap.values()):
            if any(isinstance(kind, OpenRecord) for kind in self.fndesc.argtypes):
                self._go_to_twin()
            if self.context.enable_boundscheck:
                is_full = self._is_stack_full()
                raise_if(self.context, self.builder, is_full, RecursionError, "the stack is full")

    def _go_to_twin(self) -> None:
        builder, function = self.builder, self.function
        pointer = external(self.module, TWIN + function.name, function.type)
        twin = builder.load_atomic(pointer, "monotonic", 8, typ=function.type)
        with cgutils.if_unlikely(builder, cgutils.is_not_null(builder, twin)):
            builder.ret(builder.call(twin, function.args))

    def _is_stack_full(self) -> Any:
        """By an argument's ``stack_floor``, or more slowly by the top that the thread has noted."""
        builder, here = self.builder, stack_pointer(self.builder)
        for kind, value in zip(self.fndesc.argtypes, self.fnargs, strict=True):
            if isinstance(kind, types.Record) and _STACK_FLOOR in kind.fields:
                floor = arrayobj.record_getattr(self.context, builder, kind, value, _STACK_FLOOR)
                return builder.icmp_unsigned("<", here, floor)
        start = _STACK_START.emit_get(builder)
        with builder.if_then(builder.icmp_unsigned(">", here, start)):
            _STACK_START.emit_set(builder, here)
        return builder.icmp_signed(">", builder.sub(start, here), WORD(STACK_BYTES))


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "solver_lowering"
    lowering_class = Lower


class Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    """Numba's ``pipeline_class`` for our functions.

    What a function needs of Numba's own library, such as ``np.sum``, is compiled on the way, and
    so goes into an ``IRLibrary`` too.
    """

    replaced: ClassVar[dict[Any, Any]] = {typed_passes.NativeLowering: _Lowering}
    # Each pass costs time for every function, and ours use nothing that these are for.
    skipped: tuple[Any, ...] = (
        untyped_passes.WithLifting,
        untyped_passes.InlineClosureLikes,
        untyped_passes.RewriteSemanticConstants,
        untyped_passes.RewriteDynamicRaises,
        untyped_passes.MakeFunctionToJitFunction,
        untyped_passes.InlineInlinables,
        untyped_passes.FindLiterallyCalls,
        untyped_passes.LiteralUnroll,
        untyped_passes.LiteralPropagationSubPipelinePass,
        typed_passes.NopythonRewrites,
        typed_passes.NoPythonSupportedFeatureValidation,
    )

    def __init__(self, *arguments: Any) -> None:
        load_compiler()
        super().__init__(*arguments)

    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [
            (self.replaced.get(step, step), description)
            for step, description in pipeline.passes
            if step not in self.skipped
        ]
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        with keeping_ir():
            return super().compile_extra(function)


@contextlib.contextmanager
def keeping_ir() -> Iterator[None]:
    """Whatever Numba compiles within the block goes into an ``IRLibrary``."""
    generator = cpu_target.target_context.codegen()
    with (
        _replaced(generator, _library_class=IRLibrary, set_env=set_environment),
        _replaced(types.Function, get_call_type=_remembered_call_type),
        _replaced(callconv.CPUCallConv, set_dynamic_user_exc=_set_static_exception),
        _replaced(arrayobj, raise_with_shape_context=_raise_misfit),
    ):
        yield


@contextlib.contextmanager
def roomy_containers() -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for owner, attributes in ROOMY.items():
            stack.enter_context(_replaced(owner, **attributes))
        yield


@contextlib.contextmanager
def _replaced(owner: Any, **attributes: Any) -> Iterator[None]:
    usual = {name: vars(owner).get(name) or getattr(owner, name) for name in attributes}
    try:
        for name, value in attributes.items():
            setattr(owner, name, value)
        yield
    finally:
        for name, value in usual.items():
            setattr(owner, name, value)


def _set_static_exception(
    convention: Any, builder: Any, kind: type, arguments: Any, *_: Any, **where: Any
) -> None:
    """A message that is made at run time would tie the machine code to this process."""
    known = tuple("..." if isinstance(each, ir.Value) else each for each in arguments)
    convention.set_static_user_exc(builder, kind, known, **where)


@register_jitable  # type: ignore[untyped-decorator]
def _raise_misfit(source: Any, target: Any) -> None:
    """Numba's own spells out the shapes, which takes longer to compile than most rules do."""
    raise ValueError("a slice is assigned something of another shape")


_call_types: dict[Any, Any] = {}


def _remembered_call_type(function: Any, context: Any, kinds: Any, keywords: Any) -> Any:
    """Numba tries every overload of ``+`` at every ``+``, three times over. Once is enough."""
    flags = targetconfig.ConfigStack.top_or_none()
    key = function, tuple(kinds), tuple(dict(keywords).items()), flags and repr(flags._values)
    if key not in _call_types:
        signature = types.BaseFunction.get_call_type(function, context, kinds, keywords)
        _call_types[key] = signature, function._impl_keys[signature.args]
    signature, function._impl_keys[signature.args] = _call_types[key]
    return signature


@functools.cache
def load_compiler() -> None:
    """Load Numba's library. To see whether it has BLAS, that would import much of SciPy."""
    from numba.np import linalg

    load_runtime()
    with _replaced(linalg, ensure_blas=_ensure_scipy):
        cpu_target.target_context.refresh()


def _ensure_scipy() -> None:
    if importlib.util.find_spec("scipy") is None:
        raise ImportError("scipy is needed for linear algebra")


# Branches on a game's flags.


class FrozenModule(ModuleType):
    """A snapshot's copy of a module, whose attributes never change."""

    def __reduce__(self) -> tuple[Any, ...]:
        return FrozenModule, (self.__name__,), vars(self)


@rewrites.register_rewrite("before-inference")
class _FoldFlags(rewrites.Rewrite):  # type: ignore[misc]
    """Numba drops a dead branch only if its test is a plain constant, as ``rules.HAS_KEY`` is not.

    Without this, every game would wait for hooks and searches that it does not use.
    """

    def match(self, function: Any, block: Any, *_: Any) -> bool:
        self._block, self._flags = block, []
        for statement in block.find_insts(numba_ir.Assign):
            if isinstance(statement.value, numba_ir.Expr) and statement.value.op == "getattr":
                owner = ir_utils.guard(ir_utils.get_definition, function, statement.value.value)
                if isinstance(owner, numba_ir.Global) and isinstance(owner.value, FrozenModule):
                    value = getattr(owner.value, statement.value.attr, None)
                    self._flags += [(statement, value)] * isinstance(value, bool)
        return bool(self._flags)

    def apply(self) -> Any:
        for statement, value in self._flags:
            statement.value = numba_ir.Const(value, statement.loc)
        return self._block
