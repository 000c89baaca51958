"""From LLVM IR to machine code, and loading that. Numba plays no part from here on."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from llvmlite import binding as llvm

OPEN = "open."
"""The start of the name of a symbol that one unit leaves for another to define."""
UNROLL = "llvm.loop.unroll.full"


class Target(NamedTuple):
    """The platform, and the processor with its features."""

    triple: str
    processor: str
    features: str


class Unit(NamedTuple):
    """An object file, as a C compiler would make, beside the IR that it was made from."""

    machine_code: bytes
    bitcode: bytes
    """Inlined and tidied, but open to any further optimisation."""
    exports: tuple[str, ...]
    imports: tuple[str, ...]
    variables: tuple[str, ...]
    result: str = ""
    """What its first export returns, in the letters of the ``struct`` module."""


def compile_unit(
    target: Target, modules: Iterable[Any], exports: Collection[str], *, is_final: bool
) -> Unit:
    """Link LLVM modules and compile them: in haste, or if ``is_final`` as well as LLVM can."""
    module, *others = modules
    for other in others:
        module.link_in(other)
    for symbol in (*module.functions, *module.global_variables):
        if not symbol.is_declaration:
            symbol.linkage = "external" if symbol.name in exports else "internal"

    machine = _machine(target, 3 if is_final else 1)
    module = _optimise(module, machine, is_final)
    symbols = (*module.functions, *module.global_variables)
    imports = (each.name for each in symbols if each.is_declaration)
    imports = (name for name in imports if not name.startswith("llvm."))
    variables = (each.name for each in module.global_variables)
    names = tuple(exports), tuple(imports), tuple(variables)
    bitcode = b"" if is_final else module.as_bitcode()
    return Unit(_object_file(module, machine), bitcode, *names)


def _object_file(module: Any, machine: Any) -> bytes:
    """With no unwind tables, since Numba raises by returning a status.

    Loading would register each with libgcc, whose index of them can crash in a long process.
    """
    for function in module.functions:
        if not function.is_declaration:
            function.add_function_attribute("nounwind")
    return bytes(machine.emit_object(module))


def _optimise(module: Any, machine: Any, is_final: bool) -> Any:
    unrolls = UNROLL in str(module)
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization, tuning.slp_vectorization = True, False

    # Inlining shows which of Numba's reference counts are needless, and they block all else.
    builder, passes = llvm.create_pass_builder(machine, tuning), llvm.ModulePassManager()
    passes.add_sroa_pass()
    passes.add_simplify_cfg_pass()
    if unrolls:  # Later, a loop may end in a switch, and LLVM cannot unroll that.
        passes.add_instruction_combine_pass()
        passes.add_sroa_pass()
        passes.add_loop_unroll_pass()
    passes.add_always_inliner_pass()
    passes.add_global_dead_code_eliminate_pass()
    passes.add_sroa_pass()
    passes.add_instruction_combine_pass()
    passes.add_jump_threading_pass()
    passes.add_simplify_cfg_pass()
    passes.add_refprune_pass()
    passes.add_global_dead_code_eliminate_pass()
    passes.run(module, builder)
    if unrolls:  # Or LLVM would print a warning for each request that is left on a stray branch.
        module = llvm.parse_assembly(str(module).replace(UNROLL, "unrolled"))
    if is_final:
        builder = llvm.create_pass_builder(machine, tuning)
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        passes.run(module, builder)
    return module


def _machine(target: Target, level: int) -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm.Target.from_triple(target.triple).create_target_machine(
        target.processor, target.features, opt=level, codemodel="jitdefault", jit=True
    )


class Image:
    """Units in memory, linked to each other and to nothing else of ours."""

    def __init__(self, target: Target, units: Iterable[Unit], source: str = "") -> None:
        module = llvm.parse_assembly(source)
        self._engine = llvm.create_mcjit_compiler(module, _machine(target, 0))
        for unit in units:
            self._engine.add_object_file(llvm.ObjectFileRef.from_data(unit.machine_code))
        self._engine.finalize_object()

    def address_of(self, symbol: str) -> int:
        return int(self._engine.get_global_value_address(symbol))


def can_load(unit: Unit) -> bool:
    """Whether this process has all that a unit imports. LLVM would abort if it did not."""
    return all(name.startswith(OPEN) or llvm.address_of_symbol(name) for name in unit.imports)


def optimise_together(target: Target, units: Iterable[Unit], source: str) -> Unit:
    """Link-time optimisation: the first unit, with the others and ``source`` inlined into it."""
    first, *_ = units
    modules = [*(llvm.parse_bitcode(unit.bitcode) for unit in units), llvm.parse_assembly(source)]
    return compile_unit(target, modules, first.exports, is_final=True)
