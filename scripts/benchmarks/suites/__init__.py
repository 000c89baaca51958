"""A module for each subject. Any ``Suite`` that one defines can be run."""

from importlib import import_module
from pkgutil import iter_modules

from benchmarks.suite import Suite

SUITES = {
    found.name: found
    for module in iter_modules(__path__)
    for found in vars(import_module(f"{__name__}.{module.name}")).values()
    if isinstance(found, Suite)
}
