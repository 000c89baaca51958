"""The types that a user has declared with ``@njit``, which are part of what a function means."""

from collections.abc import Callable
from typing import Any, NamedTuple

from numba.core import compiler
from numba.core.registry import CPUDispatcher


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
