"""Compiling plain Python functions with Numba, with a disk cache that cannot go stale."""

from solver.jit.compiler import (
    CompilerError,
    compile_function,
    compile_helper,
    fingerprint,
    on_compile,
    self_contained,
)

__all__ = [
    "CompilerError",
    "compile_function",
    "compile_helper",
    "fingerprint",
    "on_compile",
    "self_contained",
]
