"""Refusing a worker with another Python or solver, on which a pickled game means something else."""

from collections.abc import Hashable, Sequence
from typing import Any

from games.base.errors import InputError

# As text, since a function that one Python has pickled is just what another cannot run.
_VERSIONS = (
    "'Python {}.{}'.format(*__import__('sys').version_info) + ' and ' + "
    "('solver ' + __import__('solver').__version__"
    " if __import__('importlib.util').util.find_spec('solver') else 'no solver')"
)


def versions_here() -> str:
    return str(eval(_VERSIONS))


def check_workers(client: Any, workers: Sequence[Hashable] | None = None) -> None:
    """By default, all of them. One that has just been lost does not answer, and does not matter."""
    answers = client.run(eval, _VERSIONS, workers=workers, on_error="ignore")
    for worker, versions in answers.items():
        require_same(f"the worker {worker}", versions, versions_here())


def check_scheduler(client: Any) -> None:
    """It unpickles every task too."""
    require_same("the scheduler", client.run_on_scheduler(eval, _VERSIONS), versions_here())


def require_same(who: str, theirs: str, askers: str) -> None:
    if theirs != askers:
        raise InputError(f"{who} has {theirs}, but needs the same as this program: {askers}")
