"""Where Numba puts the code that it compiles for us: in LLVM IR, to be linked later.

Integer arithmetic wraps there. Numba tells LLVM that signed sums and products never overflow, and
LLVM would then fold a hash of a small word to a constant.
"""

from collections.abc import Callable
from typing import Any, ClassVar

from llvmlite import binding, ir
from numba.core import cgutils, codegen
from numba.core.environment import Environment
from numba.core.registry import cpu_target

from solver.jit.backend import OPEN
from solver.jit.numba_internals import WORD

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
            module = self.link()
            symbols = (*module.functions, *module.global_variables)
            if any(each.is_declaration and each.name.startswith(OPEN) for each in symbols):
                return 0  # Only our linker defines these, so LLVM would abort.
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


def set_environment(symbol: str, environment: Any) -> None:
    """Numba's own step, which only a function that has machine code needs."""
    generator = cpu_target.target_context.codegen()
    if generator._engine.is_symbol_defined(symbol):
        type(generator).set_env(generator, symbol, environment)
