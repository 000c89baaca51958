"""How Numba compiles the functions that we give it. This uses its private parts.

1. Integer arithmetic wraps. Numba tells LLVM that signed sums and products never overflow, and
   LLVM then folds a hash of a small word to a constant.
2. Helpers stay as LLVM IR, and only an entry point is optimised and turned into machine code.
3. A branch on a constant of a frozen module is dropped before it is compiled.
4. Constants and a record's layout can be left open, for ``linking.py`` to supply.
"""

import contextlib
import ctypes
import functools
import importlib.util
import math
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, ClassVar, NamedTuple

import numpy as np
from llvmlite import binding, ir
from numba import from_dtype, types
from numba.core import (
    cgutils,
    codegen,
    compiler,
    compiler_machinery,
    config,
    imputils,
    ir_utils,
    lowering,
    rewrites,
    targetconfig,
    typed_passes,
    untyped_passes,
)
from numba.core import ir as numba_ir
from numba.core.compiler_lock import global_compiler_lock
from numba.core.environment import Environment
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.runtime import rtsys
from numba.extending import (
    lower_getattr_generic,
    models,
    register_model,
    typeof_impl,
)
from numba.np import arrayobj

from solver.jit.backend import OPEN, Target

WORD, POINTER = ir.IntType(64), ir.PointerType()
compiler_lock, lower_constant = global_compiler_lock, imputils.lower_constant
JIT_IS_OFF = bool(config.DISABLE_JIT)
types.Boolean.bitwidth = 8  # Numba needs this of an array inside a record, and lacks it.


@functools.cache
def target() -> Target:
    """What Numba compiles for, as its settings leave it."""
    name, features = config.CPU_NAME, config.CPU_FEATURES
    return Target(
        binding.get_process_triple(),
        binding.get_host_cpu_name() if name is None else name,
        codegen.get_host_cpu_features() if features is None else features,
    )


def settings() -> tuple[object, ...]:
    """The rest of Numba's settings that shape machine code."""
    return config.BOUNDSCHECK, int(config.OPT)


def has_feature(name: str) -> bool:
    return f"+{name}" in target().features.split(",")


def load_runtime() -> None:
    """Make the C functions that Numba's code may call known to LLVM."""
    rtsys.initialize(cpu_target.target_context)


def type_of_overloaded(function: Callable[..., Any]) -> Any:
    """The Numba type of a function that has just been given an ``overload``."""
    cpu_target.typing_context.refresh()
    return cpu_target.typing_context.resolve_value_type(function)


# For the functions that emit LLVM IR.

for_range, pack_array, variable = cgutils.for_range, cgutils.pack_array, cgutils.alloca_once_value


def item_pointer(builder: Any, array: Any, index: Any, kind: Any = WORD) -> Any:
    """An opaque pointer into an array's memory, taken as items of type ``kind``."""
    start = ir.FormattedConstant(POINTER, array.data.get_reference())  # Numba's own may be typed.
    return builder.gep(start, [index], source_etype=kind)


def call_external(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    """Call one of LLVM's own intrinsics, or a C function of this process."""
    kind = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def raise_if(context: Any, builder: Any, condition: Any, error: type, message: str) -> None:
    with cgutils.if_unlikely(builder, condition):
        context.call_conv.return_user_exc(builder, error, (message,))


def shift(builder: Any, instruction: str, word: Any, places: Any) -> Any:
    """LLVM leaves a shift by the word's width or more undefined. Here every bit is shifted out."""
    last = word.type(word.type.width - 1)
    is_long = builder.icmp_unsigned(">", places, last)
    rest = builder.ashr(word, last) if instruction == "ashr" else word.type(0)
    return builder.select(is_long, rest, getattr(builder, instruction)(word, places))


def unrolling(module: Any) -> Any:
    """LLVM's metadata for the branches back to the top of one loop, which it is to unroll."""
    loop = ir.MDValue(module, [], str(len(module.metadata)))
    loop.operands = loop, module.add_metadata(["llvm.loop.unroll.full"])
    return loop


class ThreadLocal:
    """A word for each thread, in Python's thread-specific storage, which needs no GIL."""

    def __init__(self, symbol: str) -> None:
        address = ctypes.c_size_t
        allocate = ctypes.PYFUNCTYPE(address)(("PyThread_tss_alloc", ctypes.pythonapi))
        create = ctypes.PYFUNCTYPE(ctypes.c_int, address)(("PyThread_tss_create", ctypes.pythonapi))
        get = ctypes.PYFUNCTYPE(address, address)(("PyThread_tss_get", ctypes.pythonapi))
        put = ctypes.PYFUNCTYPE(ctypes.c_int, address, address)(
            ("PyThread_tss_set", ctypes.pythonapi)
        )
        create(key := allocate())
        binding.add_symbol(symbol, key)  # By name, so that cached code finds it in any process.
        self._symbol = symbol
        self.get: Callable[[], int] = functools.partial(get, key)
        self.set: Callable[[int], object] = functools.partial(put, key)

    def emit_get(self, builder: Any) -> Any:
        return call_external(
            builder, "PyThread_tss_get", WORD, external(builder.module, self._symbol)
        )

    def emit_set(self, builder: Any, word: Any) -> None:
        call_external(
            builder,
            "PyThread_tss_set",
            ir.IntType(32),
            external(builder.module, self._symbol),
            word,
        )


def external(module: Any, symbol: str, kind: Any = WORD) -> Any:
    return module.globals.get(symbol) or ir.GlobalVariable(module, kind, symbol)


def stack_pointer(builder: Any) -> Any:
    """About where the stack has come to. Stacks grow down."""
    return builder.ptrtoint(cgutils.alloca_once(builder, WORD), WORD)


STACK_BYTES = 32 << 20  # Half of what a search's thread has.
_STACK_START, _STACK_FLOOR = ThreadLocal("solver_stack_start"), "stack_floor"


# Wrapping arithmetic, and helpers that stay as IR.


_UNRESOLVED, NOT_PORTABLE = ".numba.unresolved$", "numba.dynamic.globals"


class IRLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """One function's IR. It becomes machine code here only if Python calls it through Numba."""

    _homes: ClassVar[dict[str, "IRLibrary"]] = {}
    """The library of every function so far."""
    _linking_libraries: list[Any]
    _late_callees: tuple[str, ...] = ()
    _is_emitted = False
    write: Callable[[], None] | None = None
    """Makes the IR, if that has been put off until something needs it."""

    def add_ir_module(self, module: Any) -> None:
        used = []
        for function in module.functions:
            if not function.is_declaration:
                self._homes[function.name] = self
            for block in function.blocks:
                for instruction in block.instructions:
                    if "nsw" in instruction.flags:  # "No signed wrap".
                        instruction.flags.remove("nsw")
                    if instruction.opname == "load":
                        used += instruction.operands
        for symbol in [*module.global_values]:
            if symbol.name.startswith(_UNRESOLVED):
                self._resolve(module, symbol)
            elif symbol.name in Environment._memo and symbol in used and module.name != "wrapper":
                _fix_environment(module, symbol)
        self._final_module.link_in(binding.parse_assembly(cgutils.normalize_ir_text(str(module))))

    def _resolve(self, module: Any, pointer: Any) -> None:
        """Recursion with other types goes through a pointer, which Numba would fill at run time."""
        name = pointer.name.removeprefix(_UNRESOLVED)
        callee = module.globals.get(name) or ir.Function(module, ir.FunctionType(WORD, []), name)
        pointer.linkage, pointer.global_constant = "internal", True
        pointer.initializer = callee.bitcast(pointer.value_type)
        self._late_callees += (name,)

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        if self._homes.get(name) is not self:
            return 0
        if not self._is_emitted:
            self.link()
            self._optimize_final_module()
            self._finalize_final_module()
            self._is_emitted = True
        return int(super().get_pointer_to_function(name))

    def _get_module_for_linking(self) -> Any:
        self.link()
        return super()._get_module_for_linking()

    def link(self) -> Any:
        """Take in every function that this one needs, each once, and return the whole module."""
        seen, needed = {self}, list[Any]()

        def note_callees(library: Any) -> None:
            for callee in library._callees() if isinstance(library, IRLibrary) else ():
                if callee not in seen:
                    seen.add(callee)
                    note_callees(callee)
                    needed.append(callee)

        note_callees(self)
        for library in reversed(needed):  # Callers first: the linker drops what nothing calls.
            module = codegen.JITCodeLibrary._get_module_for_linking(library)
            self._final_module.link_in(module, preserve=True)
            self._shared_module = None
        self._linking_libraries, self._late_callees = [], ()
        return self._final_module

    def _callees(self) -> list[Any]:
        if write := self.write:
            self._finalized = False
            write()
            self.write, self._finalized = None, True
        return [*self._linking_libraries, *map(self._homes.__getitem__, self._late_callees)]


def _fix_environment(module: Any, symbol: Any) -> None:
    """Code that prints finds Python's objects through a global. Point that at this process's."""
    symbol.linkage = "internal"
    symbol.initializer = WORD(id(Environment._memo[symbol.name])).inttoptr(symbol.value_type)
    symbol.name = f"{NOT_PORTABLE}.{symbol.name}"


def _set_environment(symbol: str, environment: Any) -> None:
    """Numba's own step, which only a function that has machine code needs."""
    generator = cpu_target.target_context.codegen()
    if generator._engine.is_symbol_defined(symbol):
        type(generator).set_env(generator, symbol, environment)


class Lower(lowering.Lower):  # type: ignore[misc]
    """Adds what linking needs (see ``OpenConstant`` and ``TWIN``), and a check on recursion."""

    def lower_expr(self, kind: Any, expression: Any) -> Any:
        if expression.op == "getattr":
            module = getattr(self.typeof(expression.value.name), "pymod", None)
            if isinstance(constant := getattr(module, expression.attr, None), OpenConstant):
                word = _load_constant(self.builder, constant.symbol)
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
        _replaced(generator, _library_class=IRLibrary, set_env=_set_environment),
        _replaced(types.Function, get_call_type=_remembered_call_type),
    ):
        yield


@contextlib.contextmanager
def _replaced(owner: Any, **attributes: Any) -> Iterator[None]:
    usual = {name: getattr(owner, name) for name in attributes}
    try:
        for name, value in attributes.items():
            setattr(owner, name, value)
        yield
    finally:
        for name, value in usual.items():
            setattr(owner, name, value)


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


# The types that a user has declared with ``@njit``, which are part of what the function means.


class Declared(NamedTuple):
    is_jitted: bool = False
    signatures: tuple[Any, ...] = ()
    variables: tuple[tuple[str, Any], ...] = ()

    def applied_to(self, function: Callable[..., Any]) -> Any:
        """The function, decorated as its original was."""
        return self.dispatcher(function) if self.is_jitted else function

    def dispatcher(self, function: Callable[..., Any], **options: Any) -> Any:
        pipeline = options.pop("pipeline_class", compiler.Compiler)
        made = _Dispatcher(function, dict(self.variables), {"nopython": True, **options}, pipeline)
        made.declared = self.signatures
        return made


class _Dispatcher(CPUDispatcher):  # type: ignore[misc]
    """Unlike ``njit``, it compiles its declared signatures only when it is first needed."""

    declared: tuple[Any, ...] = ()

    def _compile_declared(self) -> None:
        signatures, self.declared = self.declared, ()
        for signature in signatures:
            self.compile(signature)
        if signatures:
            self.disable_compile()

    def get_call_template(self, *arguments: Any) -> Any:
        self._compile_declared()
        return super().get_call_template(*arguments)

    def _reduce_states(self) -> Any:
        self._compile_declared()
        return super()._reduce_states()


def declared_types(dispatcher: Any) -> Declared:
    signatures = () if dispatcher._can_compile else (*dispatcher.nopython_signatures,)
    return Declared(True, signatures, (*sorted(dispatcher.locals.items()),))


# What lowering leaves open for the linker.

TWIN = OPEN + "twin."
"""The start of the name of a pointer that, once it is set, takes over a recursive kernel."""


class OpenConstant(NamedTuple):
    """Stands for a module's integer or flag."""

    symbol: str
    is_flag: bool


typeof_impl.register(OpenConstant, lambda each, _: types.boolean if each.is_flag else types.int64)


def _load_constant(builder: Any, symbol: str) -> Any:
    constant = external(builder.module, symbol)
    constant.global_constant = True
    return builder.load(constant, typ=WORD)


class OpenRecord(types.Record):  # type: ignore[misc]
    """A record whose last fields have places and shapes that ``layout`` gives at link time."""

    def __init__(self, example: np.dtype[Any], open_fields: tuple[str, ...]) -> None:
        record = from_dtype(example)
        fields = [(name, field._asdict()) for name, field in record.fields.items()]
        for name, field in fields:
            if name in open_fields and isinstance(array := field["type"], types.Array):
                order = "A" if isinstance(array.dtype, types.Record) else "C"
                field["type"] = types.Array(array.dtype, array.ndim, order)
        self._example, self.open_fields = example, open_fields
        super().__init__(fields, record.size, record.aligned)

    def __repr__(self) -> str:
        return str(self.name)  # Numba asks often, and a record's own takes long.

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._example

    def layout(self, actual: np.dtype[Any]) -> dict[str, int]:
        """The constants to link with, for memory that really has this type."""
        constants = {}
        for name in self.open_fields:
            field, constants[f"{name}.offset"] = actual.fields[name][:2]  # type: ignore[index]
            for axis, size in enumerate(field.shape):
                stride = field.base.itemsize * math.prod(field.shape[axis + 1 :])
                constants |= {f"{name}.size{axis}": size, f"{name}.stride{axis}": stride}
        return constants


register_model(OpenRecord)(models.RecordModel)


@lower_getattr_generic(OpenRecord)  # type: ignore[untyped-decorator]
def _get_field(context: Any, builder: Any, record: Any, value: Any, name: str) -> Any:
    if name not in record.open_fields:
        return arrayobj.record_getattr(context, builder, record, value, name)

    def constant(what: str) -> Any:
        return _load_constant(builder, f"{OPEN}{name}.{what}")

    kind = record.typeof(name)
    start = builder.gep(builder.bitcast(value, cgutils.voidptr_t), [constant("offset")])
    if not isinstance(kind, types.Array):
        return builder.bitcast(start, context.get_value_type(kind))
    shape = [constant(f"size{axis}") for axis in range(kind.ndim)]
    strides = [constant(f"stride{axis}") for axis in range(kind.ndim)]
    return array_view(context, builder, kind, start, shape, strides)


def array_view(context: Any, builder: Any, kind: Any, start: Any, shape: Any, strides: Any) -> Any:
    array = context.make_array(kind)(context, builder)
    size = context.get_abi_sizeof(context.get_data_type(kind.dtype))
    data = builder.bitcast(start, array.data.type)
    return arrayobj.populate_array(array, data, shape, strides, size, None)._getvalue()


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
