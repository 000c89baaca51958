"""Every private call into Numba. Read this file again before allowing a newer version.

It changes four things about how Numba compiles, and only for the functions that we give it:

1. Integer arithmetic wraps. Numba tells LLVM that signed sums and products never overflow, and
   LLVM then folds a hash of a small word to a constant.
2. Helpers stay as LLVM IR, and only an entry point is optimised and turned into machine code.
3. A user's functions get the run-time checks that ``boundscheck=True`` leaves out.
4. A branch on a constant of a frozen module is dropped before it is compiled.
"""

import ctypes
import functools
import operator
import pickle
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import (
    cgutils,
    codegen,
    compiler,
    compiler_machinery,
    config,
    ir_utils,
    lowering,
    rewrites,
    serialize,
    typed_passes,
)
from numba.core import ir as numba_ir
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

WORD, POINTER = ir.IntType(64), ir.PointerType()
compiler_lock = global_compiler_lock
JIT_IS_OFF = bool(config.DISABLE_JIT)
types.Boolean.bitwidth = 8  # Numba needs this of an array inside a record, and lacks it.


@functools.cache
def target() -> tuple[object, ...]:
    """The platform, the processor and the settings that Numba compiles for."""
    name = binding.get_host_cpu_name() if config.CPU_NAME is None else config.CPU_NAME
    return binding.get_process_triple(), name, _features(), config.BOUNDSCHECK, int(config.OPT)


def has_feature(name: str) -> bool:
    return f"+{name}" in _features().split(",")


@functools.cache
def _features() -> str:
    chosen = config.CPU_FEATURES
    return str(codegen.get_host_cpu_features() if chosen is None else chosen)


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
        return call_external(builder, "PyThread_tss_get", WORD, self._key(builder.module))

    def emit_set(self, builder: Any, word: Any) -> None:
        call_external(builder, "PyThread_tss_set", ir.IntType(32), self._key(builder.module), word)

    def _key(self, module: Any) -> Any:
        return module.globals.get(self._symbol) or ir.GlobalVariable(module, WORD, self._symbol)


# Wrapping arithmetic, and helpers that stay as IR.


class Pipeline(compiler.Compiler):  # type: ignore[misc]
    """Numba's ``pipeline_class`` for our functions.

    What a function needs of Numba's own library, such as ``np.sum``, is compiled on the way, and
    so goes into a ``_Library`` too.
    """

    def compile_extra(self, function: Any) -> Any:
        rtsys.initialize(cpu_target.target_context)
        generator = cpu_target.target_context.codegen()
        usual = generator._library_class, generator.set_env
        generator._library_class, generator.set_env = _Library, _Library.note_environment
        try:
            return super().compile_extra(function)
        finally:
            generator._library_class, generator.set_env = usual


class _Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    """One function's IR. It becomes machine code only if Python is to call it."""

    _environments: dict[str, Any] = {}  # noqa: RUF012
    _linking_libraries: list[Any]
    _is_emitted = False

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            for block in function.blocks:
                for instruction in block.instructions:
                    if "nsw" in instruction.flags:  # "No signed wrap".
                        instruction.flags.remove("nsw")
        super().add_ir_module(module)

    def add_llvm_module(self, module: Any) -> None:
        self._final_module.link_in(module)

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        if not any(function.name == name for function in self.get_defined_functions()):
            return 0
        if not self._is_emitted:
            self._link()
            self._optimize_final_module()
            self._finalize_final_module()
            self._is_emitted = True
            for symbol in self._final_module.global_variables:
                if symbol.name in self._environments:
                    self.note_environment(symbol.name, self._environments[symbol.name])
        return int(super().get_pointer_to_function(name))

    def _get_module_for_linking(self) -> Any:
        if self._linking_libraries:
            self._link()
        return super()._get_module_for_linking()

    def _link(self) -> None:
        """Take in every function that this one needs, each once."""
        needed: dict[Any, None] = {}

        def note(library: Any) -> None:
            for callee in library._linking_libraries if isinstance(library, _Library) else ():
                if callee not in needed:
                    note(callee)
                    needed[callee] = None

        note(self)
        self._linking_libraries, self._shared_module = [], None
        for library in reversed(needed):  # Callers first: the linker drops what nothing calls.
            module = codegen.JITCodeLibrary._get_module_for_linking(library)
            self._final_module.link_in(module, preserve=True)

    @classmethod
    def note_environment(cls, name: str, environment: Any) -> None:
        """Compiled code that prints finds Python's objects through a global of this name."""
        cls._environments[name] = environment
        generator = cpu_target.target_context.codegen()
        if generator._engine.is_symbol_defined(name):
            type(generator).set_env(generator, name, environment)


# Machine code as bytes.


def serialise(dispatcher: Any) -> bytes | None:
    """``None`` if the code could not run in another process."""
    (result,) = dispatcher.overloads.values()
    # Recursion between different argument types leaves an unresolved symbol, which crashes the
    # next process to load it (numba#6061). A dynamic global is an address in this process.
    if result.library.has_dynamic_globals or ".numba.unresolved$" in result.library.get_llvm_str():
        return None
    return bytes(serialize.dumps(result._reduce()))


def restore(dispatcher: Any, serialised: bytes) -> None:
    context = dispatcher.targetctx
    rtsys.initialize(context)
    result = compiler.CompileResult._rebuild(context, *pickle.loads(serialised))
    context.insert_user_function(result.entry_point, result.fndesc, [result.library])
    dispatcher.add_overload(result)


# Run-time checks for users' functions.

_STACK_BYTES = 32 << 20  # Half of what a search's thread has.
_STACK_START = ThreadLocal("solver_stack_start")
_ARRAY_UPDATES = {
    operator.iadd: operator.add,
    operator.isub: operator.sub,
    operator.imul: operator.mul,
    operator.ilshift: operator.lshift,
    operator.ior: operator.or_,
    operator.ixor: operator.xor,
}


class _CheckedLower(lowering.Lower):  # type: ignore[misc]
    """Raises where compiled code would crash or silently lose bits. Long shifts act as NumPy's."""

    def pre_lower(self) -> None:
        super().pre_lower()
        if any(isinstance(kind, types.RecursiveCall) for kind in self.fndesc.typemap.values()):
            self._raise_if(_is_stack_full(self.builder), RecursionError, "the stack is full")

    def lower_getitem(self, kind: Any, call: Any, array: Any, index: Any, signature: Any) -> Any:
        if not isinstance(signature.args[0], types.NumpyFlatType):
            return super().lower_getitem(kind, call, array, index, signature)
        item = self._access_flat(operator.getitem, signature, array, index)
        return self.context.cast(self.builder, item, signature.return_type, kind)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        if (narrow := _narrow_type(signature.args[0])) is not None:
            self._check_store(value, narrow)
        if isinstance(signature.args[0], types.NumpyFlatType):
            stored = self._cast_var(value, signature.args[2])
            return self._access_flat(operator.setitem, signature, array, index, stored)
        return super().lower_setitem(array, index, value, signature)

    def lower_binop(self, kind: Any, call: Any, operation: Any) -> Any:
        if operation in (operator.lshift, operator.rshift) and isinstance(kind, types.Integer):
            word, places = (self._cast_var(each, kind) for each in (call.lhs, call.rhs))
            right = "ashr" if kind.signed else "lshr"
            return shift(
                self.builder, "shl" if operation is operator.lshift else right, word, places
            )
        if operation in _ARRAY_UPDATES and (narrow := _narrow_type(kind)) is not None:
            self._run(_make_update_check(_ARRAY_UPDATES[operation], narrow), call.lhs, call.rhs)
        return super().lower_binop(kind, call, operation)

    def _access_flat(self, access: Any, signature: Any, flat: Any, index: Any, *value: Any) -> Any:
        """Numba neither checks an index of ``array.flat`` nor counts it from the end."""
        builder, context, flat_type = self.builder, self.context, signature.args[0]
        cells, place = self.loadvar(flat.name), self._cast_var(index, types.int64)
        size = context.get_function(len, types.int64(flat_type))(builder, [cells])
        place = builder.select(cgutils.is_neg_int(builder, place), builder.add(place, size), place)
        self._raise_if(
            builder.icmp_unsigned(">=", place, size), IndexError, "index is out of bounds"
        )
        widened = signature.replace(args=(flat_type, types.int64, *signature.args[2:]))
        return context.get_function(access, widened)(builder, [cells, place, *value])

    def _check_store(self, value: Any, narrow: Any) -> None:
        kind, builder, cast = self.typeof(value.name), self.builder, self.context.cast
        if isinstance(kind, types.Integer | types.Float):
            whole = self._cast_var(value, types.int64)
            kept = cast(builder, cast(builder, whole, types.int64, narrow), narrow, types.int64)
            self._raise_if(builder.icmp_signed("!=", kept, whole), OverflowError, _too_big(narrow))
        elif isinstance(kind, types.Array | types.Sequence) and kind.dtype != narrow:
            self._run(_make_store_check(narrow, isinstance(kind, types.Array)), value)

    def _run(self, check: Callable[..., None], *variables: Any) -> None:
        signature = types.void(*(self.typeof(variable.name) for variable in variables))
        values = [self.loadvar(variable.name) for variable in variables]
        self.context.compile_internal(self.builder, check, signature, values)

    def _raise_if(self, condition: Any, error: type[Exception], message: str) -> None:
        raise_if(self.context, self.builder, condition, error, message)


def shift(builder: Any, instruction: str, word: Any, places: Any) -> Any:
    """LLVM leaves a shift by the word's width or more undefined. Here every bit is shifted out."""
    last = word.type(word.type.width - 1)
    is_long = builder.icmp_unsigned(">", places, last)
    rest = builder.ashr(word, last) if instruction == "ashr" else word.type(0)
    return builder.select(is_long, rest, getattr(builder, instruction)(word, places))


def _narrow_type(container: Any) -> Any:
    """The type of an array's items, if they are integers of less than a word."""
    array = container.array_type if isinstance(container, types.NumpyFlatType) else container
    is_integers = isinstance(array, types.Array) and isinstance(array.dtype, types.Integer)
    return array.dtype if is_integers and array.dtype.bitwidth < 64 else None


def _too_big(narrow: Any) -> str:
    return f"an array of {narrow} holds only {narrow.minval} to {narrow.maxval}"


def _make_store_check(narrow: Any, is_array: bool) -> Callable[[Any], None]:
    least, most, message = narrow.minval, narrow.maxval, _too_big(narrow)

    def of_sequence(values: Any) -> None:
        for value in values:
            if not least <= np.int64(value) <= most:
                raise OverflowError(message)

    def of_array(values: Any) -> None:
        for value in values.flat:
            if not least <= np.int64(value) <= most:
                raise OverflowError(message)

    return of_array if is_array else of_sequence


def _make_update_check(operation: Any, narrow: Any) -> Callable[[Any, Any], None]:
    least, most, message = narrow.minval, narrow.maxval, _too_big(narrow)

    def of_update(array: Any, operand: Any) -> None:
        for old, change in np.nditer((array, operand)):
            if not least <= operation(np.int64(old.item()), np.int64(change.item())) <= most:
                raise OverflowError(message)

    return of_update


def _is_stack_full(builder: Any) -> Any:
    """Compare the stack's top with the highest that this thread has noted. Stacks grow down."""
    here, start = builder.ptrtoint(variable(builder, WORD(0)), WORD), _STACK_START.emit_get(builder)
    with builder.if_then(builder.icmp_unsigned(">", here, start)):
        _STACK_START.emit_set(builder, here)
    return builder.icmp_signed(">", builder.sub(start, here), WORD(_STACK_BYTES))


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _CheckedLowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "checked_lowering"
    lowering_class = _CheckedLower


class CheckedPipeline(Pipeline):
    """Numba's ``pipeline_class`` for a user's function."""

    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [
            (_CheckedLowering if step is typed_passes.NativeLowering else step, description)
            for step, description in pipeline.passes
        ]
        pipeline.finalize()
        return [pipeline]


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
