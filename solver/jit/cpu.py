"""The processor that Numba compiles for."""

from functools import cache

from llvmlite import binding
from numba.core import codegen, config


@cache
def target() -> tuple[str, str, str]:
    """The platform, the processor's name and its features, as Numba's settings leave them."""
    name, features = config.CPU_NAME, config.CPU_FEATURES
    return (
        binding.get_process_triple(),
        binding.get_host_cpu_name() if name is None else name,
        codegen.get_host_cpu_features() if features is None else features,
    )


def has_feature(name: str) -> bool:
    return f"+{name}" in target()[2].split(",")
