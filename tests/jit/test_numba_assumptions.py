"""What ``solver/jit/`` and ``solver/support/digests.py`` assume of Numba's private parts.

Each test fails when its assumption stops being true. Run them before allowing a newer Numba. A name
that is only imported needs no test, since the import would fail.
"""

import ctypes
import inspect
import operator
import re

import numba
import numpy as np
import pytest
from llvmlite import binding
from llvmlite import ir as llvm
from numba import types
from numba.core import (
    callconv,
    codegen,
    compiler,
    compiler_machinery,
    config,
    ir,
    lowering,
    targetconfig,
    typed_passes,
)
from numba.core.environment import Environment
from numba.core.registry import cpu_target
from numba.core.unsafe import eh
from numba.experimental import jitclass
from numba.np import linalg

from solver.jit import declared, ir_library, numba_calls, numba_internals, passes
from solver.jit.checked import FOLLOWS_NUMBA, CheckedLower, CheckedPipeline
from solver.jit.compiler import compile_function
from solver.jit.open_types import OpenRecord
from solver.jit.semantics import pipeline
from solver.jit.semantics.classes import Typed
from solver.jit.semantics.doubts import DoubtingLower
from solver.jit.semantics.lowering import PythonLower

from helpers import run_python

CONTEXT, INT = cpu_target.target_context, types.int64
NO_WRAPPERS = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def compiled(function, *kinds, **options):
    """Numba's result, by its usual pipeline unless the options name another."""
    return numba.njit([kinds], **NO_WRAPPERS | options)(function).overloads[kinds]


def emitted(function, *kinds):
    """Its LLVM IR, with that of all that it calls."""
    return str(compiled(function, *kinds, pipeline_class=CheckedPipeline).library.link())


# The calling convention, and exceptions: ``numba_calls.py`` and ``refereeing.py``.


def test_a_function_takes_places_for_its_result_and_exception_and_returns_a_status():
    kind = CONTEXT.call_conv.get_function_type(types.float64, [INT, types.voidptr])
    result, exception, *words = kind.args
    assert kind.return_type == llvm.IntType(32)
    assert result.pointee == llvm.DoubleType() and exception.pointee.pointee == callconv.excinfo_t
    assert words[0] == llvm.IntType(64) and words[1].is_pointer and len(words) == 2


def test_a_positive_status_is_an_exception_with_a_record():
    assert callconv.RETCODE_OK.constant == 0 and callconv.RETCODE_USEREXC.constant > 0
    assert callconv.RETCODE_NONE.constant < 0 and callconv.RETCODE_EXC.constant < 0
    assert {"is_error", "is_user_exc", "excinfoptr"} <= {*callconv.Status._fields}
    function = llvm.Function(llvm.Module(), CONTEXT.call_conv.get_function_type(INT, []), "f")
    assert CONTEXT.call_conv._get_excinfo_argument(function) is function.args[1]


def test_an_exceptions_record_starts_with_its_pickle_and_that_length():
    pickled, length, *_ = callconv.excinfo_t.elements
    assert pickled.is_pointer and length == llvm.IntType(32)
    assert [kind for _, kind in numba_calls._Raised._fields_] == [ctypes.c_void_p, ctypes.c_int32]


def test_an_exception_is_read_from_its_record():
    def fail(way):
        if way == 0:
            raise KeyError
        if way == 1:
            raise ValueError("constant", 7)
        raise IndexError("at run time", way)

    failing = compile_function(fail, [INT])
    expected = KeyError(), ValueError("constant", 7), IndexError("at run time", "...")
    for way, error in enumerate(expected):
        with pytest.raises(type(error)) as raised:
            failing(way)
        assert raised.value.args == error.args


def test_numbas_own_code_can_call_an_exported_function():
    exported = compiled(lambda number: 12 // number, INT)
    address = exported.library.get_pointer_to_function(exported.fndesc.llvm_func_name)
    divide = numba_calls.function_at(address, "q")
    caller = numba.njit(lambda number: divide((number,)))
    assert caller(4) == numba_calls.call(address, "q", [4]) == 3
    with pytest.raises(ZeroDivisionError):
        caller(0)
    assert caller.overloads[INT,].library.has_dynamic_globals  # So ``cache=True`` declines.


# The IR that Numba emits: ``ir_library.py``.


def test_nsw_is_the_only_promise_about_overflow_and_is_removed():
    usual = compiled(arithmetic := lambda a, b: (a + b) * (a - b) - (-a << b), INT, INT)
    assert " nsw " in usual.library.get_llvm_str()
    assert not re.search(r"\b(nsw|nuw)\b", emitted(arithmetic, INT, INT))


LARGE = np.zeros(1 << 18, np.int64)


def test_an_address_in_this_process_is_marked_by_its_name():
    assert f"@{ir_library.NOT_PORTABLE}" in emitted(lambda index: LARGE[index], INT)


def test_printing_finds_its_environment_through_a_global():
    text = emitted(lambda number: print(number), INT)
    assert any(f"{ir_library.NOT_PORTABLE}.{name}" in text for name in [*Environment._memo])


@numba.njit(pipeline_class=CheckedPipeline, **NO_WRAPPERS)
def countdown(number):
    return countdown(np.int64(number) - 1) if number > 0 else 0


def test_recursion_with_other_types_goes_through_a_pointer_of_a_known_name():
    text = emitted(lambda number: countdown(number), types.int8)
    assert re.search(re.escape(ir_library._UNRESOLVED) + r"\S+ = internal constant ptr @", text)
    assert types.RecursiveCall in map(type, countdown.overloads[INT,].fndesc.typemap.values())


def test_a_helper_stays_as_ir():
    result = compiled(lambda number: number, INT, pipeline_class=passes.Pipeline)
    assert type(result.library) is ir_library.IRLibrary and not result.library._is_emitted
    assert CONTEXT.codegen()._library_class is codegen.JITCodeLibrary


def test_a_librarys_private_parts():
    generator = CONTEXT.codegen()
    library = generator.create_library("any")
    assert library._linking_libraries == [] and library._shared_module is None
    assert library._finalized is False and isinstance(library._final_module, binding.ModuleRef)
    assert callable(library._optimize_final_module) and callable(library._finalize_final_module)
    assert not generator._engine.is_symbol_defined("absent")
    assert [*inspect.signature(generator.set_env).parameters] == ["env_name", "env"]


def test_reference_counts_are_pruned_and_the_runtime_is_found_by_name():
    numba_internals.load_runtime()
    assert binding.address_of_symbol("NRT_MemInfo_alloc_aligned")
    assert hasattr(binding.ModulePassManager, "add_refprune_pass")


# The passes, and the methods that we override.


@pytest.mark.parametrize("ours", [passes.Pipeline, CheckedPipeline, pipeline.PythonPipeline])
def test_each_pass_that_we_replace_or_skip_is_in_the_usual_pipeline(ours):
    made = ours(cpu_target.typing_context, CONTEXT, None, (), None, compiler.Flags(), {})
    usual = compiler.DefaultPassBuilder.define_nopython_pipeline(made.state).passes
    assert {*ours.replaced, *ours.skipped} <= {step for step, _ in usual}
    (actual,) = made.define_pipelines()
    assert {*ours.replaced.values()} <= {step for step, _ in actual.passes}


OVERRIDDEN = {
    ir_library.IRLibrary: {
        *("add_ir_module", "finalize", "get_pointer_to_function", "_get_module_for_linking")
    },
    passes.Lower: {"lower_expr", "pre_lower"},
    passes.Pipeline: {"define_pipelines", "compile_extra"},
    passes._Lowering: {"lowering_class"},
    passes._FoldFlags: {"match", "apply"},
    declared._Dispatcher: {"get_call_template", "_reduce_states"},
    OpenRecord: {"dtype"},
    CheckedLower: {"init", "lower_getitem", "lower_setitem", "lower_binop"},
    DoubtingLower: {"_find_singly_assigned_variable", "post_lower"},
    PythonLower: {"pre_lower", "pre_block", "lower_inst", "lower_assign"},
    pipeline._Typed: {"lower"},
    pipeline._FuseWideArrays: {"run_pass"},
}


@pytest.mark.parametrize("ours", OVERRIDDEN, ids=lambda kind: kind.__name__)
def test_we_override_just_what_we_mean_to(ours):
    """If Numba renamed a method, ours would never be called, and a check would silently go."""
    numbas = next(base for base in ours.__mro__ if base.__module__.startswith("numba."))
    own = {name for name in vars(ours) if not name.startswith("__")}
    own -= {"_abc_impl", "_is_internal", "_name", "pass_id"}  # Every such class has its own.
    assert {name for name in own if hasattr(numbas, name)} == OVERRIDDEN[ours]


def test_lowering_calls_the_methods_that_we_override():
    names = {*OVERRIDDEN[passes.Lower], *OVERRIDDEN[CheckedLower], *OVERRIDDEN[DoubtingLower]}
    names |= {*OVERRIDDEN[PythonLower], *OVERRIDDEN[pipeline._Typed]}
    called = {}

    def spy(name):
        def method(lower, *arguments):
            called[name] = lower
            return getattr(lowering.Lower, name)(lower, *arguments)

        return method

    @compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
    class Spying(typed_passes.NativeLowering):
        _name = "spying"
        lowering_class = type("Spy", (lowering.Lower,), {name: spy(name) for name in names})

    def update(array, index):
        array[index] = array[0] + index

    kind = type("Kind", (passes.Pipeline,), {"replaced": {typed_passes.NativeLowering: Spying}})
    compiled(update, INT[::1], INT, pipeline_class=kind)
    assert called.keys() == names
    lower = called["lower"]
    assert isinstance(lower._singly_assigned_vars, set) and lower._singly_assigned_vars
    assert callable(lower._cast_var) and callable(lower.fold_call_args)
    assert lower.generator_info is None and isinstance(lower.varmap, dict)


def test_a_branch_on_a_frozen_flag_is_dropped_before_typing():
    flags = passes.FrozenModule("flags")
    flags.IS_ON = False
    scope = {"flags": flags}
    exec("def f(number):\n if flags.IS_ON:\n  return number.absent\n return 1", scope)
    assert compiled(scope["f"], INT, pipeline_class=passes.Pipeline)


def test_a_calls_type_is_found_by_the_method_that_we_replace():
    passes.load_compiler()
    context = cpu_target.typing_context
    add = context.resolve_value_type(operator.add)
    assert type(add) is types.Function and "get_call_type" in vars(types.BaseFunction)
    assert add.get_call_type(context, (INT, INT), {}).args in add._impl_keys
    flags = compiler.Flags()
    flags.boundscheck = True
    with targetconfig.ConfigStack().enter(flags):
        assert targetconfig.ConfigStack.top_or_none()._values == {"boundscheck": True}


def test_blas_is_looked_for_by_the_function_that_we_replace():
    from numba.np import arraymath

    assert callable(linalg.ensure_blas)
    assert "ensure_blas" in arraymath._check_blas.__code__.co_names


def test_the_settings_that_shape_machine_code():
    assert {"CPU_NAME", "CPU_FEATURES", "BOUNDSCHECK", "OPT", "DISABLE_JIT"} <= vars(config).keys()
    assert numba_internals.target() == CONTEXT.codegen().magic_tuple()


# Typed IR: ``semantics/`` and ``fields.py``.


def test_a_compiled_function_keeps_its_typed_ir_and_metadata():
    def use(rows, index):
        row = rows[index]
        row.ply = 1
        row["ply"] = row["ply"] + row.ply
        rows[index] = row
        try:
            return getattr(row, "ply")  # noqa: B009
        except Exception:
            return 0

    row = numba.from_dtype(np.dtype([("ply", np.int64)]))
    typed = Typed.of(compiled(use, row[::1], INT, pipeline_class=CheckedPipeline))
    assert FOLLOWS_NUMBA in typed.metadata
    steps = {type(step) for block in typed.blocks.values() for step in block.body}
    assert {ir.SetAttr, ir.StaticSetItem, ir.SetItem} <= steps
    expressions = [each for block in typed.blocks.values() for each in block.find_exprs()]
    assert {"getattr", "getitem", "static_getitem", "binop"} <= {each.op for each in expressions}
    kinds, calls = typed.described.typemap, [each for each in expressions if each.op == "call"]
    assert {getattr, eh.exception_check} <= {kinds[each.func.name].typing_key for each in calls}
    assert {*calls} <= typed.described.calltypes.keys()


def test_no_kind_of_statement_is_unknown_to_us():
    """A new way to write to memory would pass the checks unseen."""
    known = """
        Assign Branch Del DelAttr DelItem DynamicRaise DynamicTryRaise EnterWith Jump PopBlock Print
        Raise Return SetAttr SetItem StaticRaise StaticSetItem StaticTryRaise StoreMap TryRaise
        Stmt Terminator
    """
    kinds = {name: each for name, each in vars(ir).items() if isinstance(each, type)}
    assert {name for name, each in kinds.items() if issubclass(each, ir.Stmt)} == {*known.split()}


def test_types_are_unified_by_the_typing_context_that_a_pipeline_is_given():
    def either(number):
        word = np.uint64(number)
        if number > 0:
            word = number
        return word

    assert cpu_target.typing_context.unify_pairs(INT, types.uint64) == types.float64
    typed = compiled(either, INT, pipeline_class=pipeline.PythonPipeline)
    assert typed.signature.return_type == INT


@pytest.mark.parametrize("is_on", [False, True])
def test_options_turn_off_checks_of_indices_and_counts_of_references(is_on):
    options = {"boundscheck": is_on, "_nrt": is_on, "pipeline_class": passes.Pipeline}
    context = compiled(lambda number: number, INT, **options).target_context
    assert context.enable_boundscheck == context.enable_nrt == is_on


# Records.


def test_a_records_fields_can_be_given_back_to_it():
    example = np.dtype([("first", np.int64), ("rest", np.int16, (2, 3))], align=True)
    record = OpenRecord(example, ("rest",))
    assert [*record.fields] == ["first", "rest"] and record.offset("rest") == 8
    assert record.typeof("rest") == types.int16[:, ::1] and record.size == example.itemsize


def test_booleans_in_a_record_need_the_repair_and_nothing_else_makes_it():
    script = """
import numba, numpy as np, pytest
from solver.jit import compiler, numba_internals
record = np.dtype([("state", bool, (2, 3))])
numba_internals.allow_in_records(np.dtype(np.int8))
pytest.raises(AttributeError, numba.from_dtype, record)
numba_internals.allow_in_records(np.dtype(bool))
print(numba.from_dtype(record).typeof("state").strides)
"""
    assert run_python("-c", script) == "(3, 1)\n"


# What a user has declared: ``declared.py`` and ``solver/support/digests.py``.


def test_a_dispatcher_tells_declared_types_from_those_that_calls_add():
    lazy = numba.njit(locals={"kept": types.int8}, fastmath=True, **NO_WRAPPERS)(lambda n: n)
    lazy.compile((INT,))
    assert lazy._can_compile and lazy.locals == {"kept": types.int8}
    assert lazy.targetoptions["fastmath"] and lazy.targetoptions["nopython"]
    eager = numba.njit("int8(int8)", **NO_WRAPPERS)(lambda n: n)
    assert not eager._can_compile and eager.nopython_signatures == [types.int8(types.int8)]


def test_declared_types_are_compiled_when_a_caller_is_typed():
    made = declared.Declared(True, (types.int8(types.int8),)).dispatcher(lambda n: n, **NO_WRAPPERS)
    assert not made.overloads
    assert compiled(lambda number: made(number), INT).signature.return_type == types.int8


def test_a_cfunc_keeps_its_function_and_signature():
    made = numba.cfunc("int8(int8)")(function := lambda n: n)
    assert vars(made)["_pyfunc"] is function and vars(made)["_sig"] == types.int8(types.int8)


def test_a_ufunc_keeps_its_function_and_whether_its_types_are_declared():
    made = numba.vectorize(function := lambda n: n)
    assert made._dispatcher.py_func is function and not made._frozen
    made = numba.vectorize(["int8(int8)"])(function)
    assert made._frozen and made.types == ["b->b"]


def test_a_jitclass_keeps_its_fields_and_methods():
    @jitclass([("size", INT)])
    class Heap:
        def __init__(self):
            self.size = 0

        double = property(lambda self: 2 * self.size)
        none = staticmethod(lambda: 0)

    made = vars(Heap)["class_type"]
    assert dict(made.struct) == {"size": INT} and [*made.jit_methods] == ["__init__"]
    assert [*made.jit_props] == ["double"] and [*made.jit_static_methods] == ["none"]
