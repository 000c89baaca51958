"""Sparse linear programs, built a block at a time and solved by HiGHS until a watch stops."""

from typing import Any, NamedTuple

import highspy
import numpy as np
from numpy.typing import ArrayLike, NDArray

from games.base.errors import SolverError
from solver.support.watch import Watch

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

_TOLERANCE = 1e-10  # The least that HiGHS accepts.
_MAX_SIMPLEX_CELLS = 40_000  # Beyond this the interior-point method is quicker.
_NEGLIGIBLE = (1e-12, 1e-9, 1e-6, 1e-3)  # Shares of the largest payoff, from the finest.


class Optimum(NamedTuple):
    values: Floats
    """The primal solution: a number for each variable."""
    duals: Floats
    """For each constraint, the rate at which the objective changes as it is loosened."""


class Program:
    """A program to maximise. Variables and constraints are arrays of indices."""

    def __init__(self) -> None:
        self._gains: list[float] = []
        self._floors: list[float] = []
        self._ranges: list[tuple[float, float]] = []
        self._terms: list[list[NDArray[Any]]] = []

    def variables(self, *shape: int, gain: float = 0, floor: float = 0) -> Indices:
        """New variables that are at least ``floor``. Each counts ``gain`` in the objective."""
        first, count = len(self._gains), int(np.prod(shape))
        self._gains += [gain] * count
        self._floors += [floor] * count
        return np.arange(first, first + count).reshape(shape)

    def constraints(self, *shape: int, low: float = 0, high: float | None = None) -> Indices:
        """New sums that must equal ``low``, or else lie between it and ``high``."""
        first, count = len(self._ranges), int(np.prod(shape))
        self._ranges += [(low, low if high is None else high)] * count
        return np.arange(first, first + count).reshape(shape)

    def add(self, constraints: ArrayLike, variables: ArrayLike, factors: ArrayLike) -> None:
        """Add terms to sums. The three arrays are broadcast together."""
        parts = [part.ravel() for part in np.broadcast_arrays(constraints, variables, factors)]
        self._terms.append([part[parts[2] != 0] for part in parts])

    def maximise(self, method: str, watch: Watch) -> Optimum | None:
        """The optimum, or ``None`` if there is none or the watch stopped first."""
        return None if watch.stopped else optimum(self.to_highs(watch, solver=method))

    def to_highs(self, watch: Watch, **options: str | float) -> Any:
        """A HiGHS solver with these options that holds the program, and has not yet run."""
        highs, count = _new_highs(watch, options), len(self._gains)
        accepted(highs.addVars(count, np.array(self._floors, float), np.full(count, np.inf)))
        accepted(highs.changeColsCost(count, np.arange(count), -np.array(self._gains, float)))
        rows, columns, factors = map(np.concatenate, zip(*self._terms, strict=True))
        order = np.argsort(rows, kind="stable")
        starts = np.searchsorted(rows[order], np.arange(len(self._ranges)))
        rows, columns, factors = rows[order], columns[order], factors[order]
        lower, upper = np.array(self._ranges, float).T
        accepted(highs.addRows(len(starts), lower, upper, len(rows), starts, columns, factors))
        return highs


def matrix_game(payoffs: Floats) -> Program:
    """Maximise the value that the rows' probabilities earn against every column.

    The variables are those probabilities and then the value. The constraints are one for each
    column, whose duals are the columns' probabilities, and then that the probabilities sum to one.
    """
    program, (height, width) = Program(), payoffs.shape
    probabilities, value = program.variables(height), program.variables(gain=1, floor=-np.inf)
    against_columns = program.constraints(width, high=np.inf)
    program.add(against_columns[:, None], probabilities, payoffs.T)
    program.add(against_columns, value, -1)
    program.add(program.constraints(low=1), probabilities, 1)
    return program


def optimum(highs: Any) -> Optimum | None:
    """Run a solver. ``None`` if there is no optimum, or the watch stopped first."""
    failed = highs.run() == highspy.HighsStatus.kError
    if failed or highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        return None
    found = highs.getSolution()
    return Optimum(np.array(found.col_value), np.array(found.row_dual))


def accepted(status: highspy.HighsStatus) -> None:
    """HiGHS raises nothing: it skips a step that it refuses, and would solve what was left."""
    if status == highspy.HighsStatus.kError:
        raise SolverError("the linear program failed: HiGHS refused a part of it")


def _new_highs(watch: Watch, options: dict[str, str | float]) -> Any:
    """A solver that prints nothing, has the tightest tolerances, and obeys the watch."""

    def poll(event: Any) -> None:
        event.interrupt(watch.stopped)

    highs: Any = highspy.Highs()  # type: ignore[no-untyped-call]
    tolerances = {f"{side}_feasibility_tolerance": _TOLERANCE for side in ("primal", "dual")}
    for name, value in {"output_flag": False, **tolerances, **options}.items():
        accepted(highs.setOptionValue(name, value))
    highs.cbSimplexInterrupt += poll
    highs.cbIpmInterrupt += poll
    return highs


# Matrix games.


def optimal_strategies(matrix: Floats, watch: Watch | None = None) -> tuple[Floats, Floats]:
    """Both players' probabilities, where the row player maximises a finite, non-empty matrix.

    HiGHS can fail where payoffs differ vastly in size, and is then given fewer of the small ones.
    So the caller must prove or bound what these strategies earn.
    """
    watch = watch or Watch()
    method = "ipm" if matrix.size > _MAX_SIMPLEX_CELLS else "simplex"
    for negligible in _NEGLIGIBLE:
        # Presolve gains nothing here, and cannot be stopped.
        highs = matrix_game(_normalised(matrix)).to_highs(
            watch, solver=method, presolve="off", small_matrix_value=negligible
        )
        _show_steps(highs, watch)
        if found := optimum(highs):
            return _probabilities(found.values[:-1]), _probabilities(found.duals[:-1])
        if watch.stopped:
            break
    status = highs.modelStatusToString(highs.getModelStatus())
    raise SolverError(f"the linear program failed: {status}")


def _show_steps(highs: Any, watch: Watch) -> None:
    """Count the solver's iterations on the progress bar."""
    steps = 0

    def step(event: Any) -> None:
        nonlocal steps
        steps += 1

    watch.unit, watch.report = "steps", lambda: (steps, "")
    highs.cbSimplexInterrupt.subscribe(step)
    highs.cbIpmInterrupt.subscribe(step)


def _probabilities(weights: Floats) -> Floats:
    positive = np.maximum(weights, 0.0)
    return np.asarray(positive / positive.sum())


def _normalised(matrix: Floats) -> Floats:
    """The same game with payoffs from -1 to 1, since the tolerances are absolute."""
    # Scaling comes first so that the shift cannot overflow, and by a power of two to lose nothing.
    scaled = np.ldexp(matrix, -np.frexp(np.abs(matrix).max())[1])
    shifted = scaled - np.median(scaled)
    return np.asarray(shifted / (np.abs(shifted).max() or 1.0))
