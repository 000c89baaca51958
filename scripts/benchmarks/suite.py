"""What a suite is made of: cases, in which contestants answer the same question."""

import argparse
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

Options = argparse.Namespace  # Has quick, threads, scratch (a folder) and every suite's flags.


class Missing(Exception):
    """A peer or a data set is not here. The message says how to supply it."""


class Failed(Exception):
    """A contestant gave no answer."""


@dataclass(frozen=True)
class Measurement:
    answers: Sequence[float]
    seconds: float
    nodes: int | None = None
    peak_bytes: int | None = None
    is_comparable: bool = True
    """Whether its answers are to the case's question, and so can be checked."""


@dataclass(frozen=True)
class Contestant:
    """``measure`` starts a fresh process each time. ``prepare`` runs once, before any timing."""

    name: str
    measure: Callable[[], Measurement]
    prepare: Callable[[], object] = lambda: None
    is_ours: bool = False
    """Whether it runs this project, so that another checkout can take part too."""


@dataclass(frozen=True)
class Case:
    """Ratios are to the first contestant. Times and nodes are divided by ``positions``."""

    name: str
    contestants: Sequence[Contestant]
    expected: Sequence[float] | None = None
    positions: int = 1
    tolerance: float = 0


@dataclass(frozen=True)
class Flag:
    """An option that one or more suites read."""

    name: str
    metavar: str
    help: str

    def text(self, options: Options) -> str | None:
        given: str | None = vars(options)[self.name]
        return given

    def path(self, options: Options, *inside: str) -> Path:
        """The file that the flag names, or one inside the folder that it names."""
        given = self.text(options)
        if given is None:
            raise Missing(f"give {self.name} {self.metavar}")
        path = Path(given, *inside).absolute()
        if not path.is_file():
            raise Missing(f"there is no file {path}")
        return path


@dataclass(frozen=True)
class Suite:
    name: str
    about: str
    cases: Callable[[Options], Iterable[Case]]
    flags: Sequence[Flag] = ()
    by_default: bool = True


def require_package(name: str) -> None:
    if find_spec(name) is None:
        raise Missing(f"install {name}, which is in the bench extra")
