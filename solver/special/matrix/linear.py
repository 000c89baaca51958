"""A matrix game as a linear program, solved in floating point by HiGHS."""

from typing import Any

import highspy
import numpy as np
from numpy.typing import NDArray

from games.base.errors import SolverError
from solver.special.matrix.highs import accepted, precise_highs
from solver.support.watch import Watch

Floats = NDArray[np.float64]

_MAX_SIMPLEX_CELLS = 40_000  # Beyond this the interior-point method is quicker.
_NEGLIGIBLE = (1e-12, 1e-9, 1e-6, 1e-3)  # Shares of the largest payoff, from the finest.


def optimal_strategies(matrix: Floats, watch: Watch | None = None) -> tuple[Floats, Floats]:
    """Both players' probabilities, where the row player maximises a finite, non-empty matrix.

    HiGHS can fail where payoffs differ vastly in size, and is then given fewer of the small ones.
    So the caller must prove or bound what these strategies earn.
    """
    watch = watch or Watch()
    for negligible in _NEGLIGIBLE:
        program = _linear_program(matrix, negligible)
        _follow(program, watch)
        failed = program.run() == highspy.HighsStatus.kError
        if not failed and program.getModelStatus() == highspy.HighsModelStatus.kOptimal:
            solution = program.getSolution()
            return _probabilities(solution.col_value[:-1]), _probabilities(solution.row_dual[:-1])
        if watch.stopped:
            break
    status = program.modelStatusToString(program.getModelStatus())
    raise SolverError(f"the linear program failed: {status}")


def _linear_program(matrix: Floats, negligible: float) -> highspy.Highs:
    """Maximise the value that the rows' probabilities earn against every column.

    The variables are those probabilities and then the value. The constraints are one a column,
    whose duals are the columns' probabilities, and then the total of one.
    """
    height, width = matrix.shape
    coefficients = np.ones((height + 1, width + 1))
    coefficients[:height, :width] = _normalised(matrix)
    coefficients[height] = -1
    coefficients[height, width] = 0
    variables, constraints = np.nonzero(coefficients)

    model = highspy.HighsLp()
    model.num_col_, model.num_row_ = height + 1, width + 1
    model.col_cost_ = np.append(np.zeros(height), -1)
    model.col_lower_ = np.append(np.zeros(height), -np.inf)
    model.col_upper_ = np.full(height + 1, np.inf)
    model.row_lower_ = np.append(np.zeros(width), 1)
    model.row_upper_ = np.append(np.full(width, np.inf), 1)
    model.a_matrix_.start_ = np.searchsorted(variables, np.arange(height + 2))
    model.a_matrix_.index_ = constraints
    model.a_matrix_.value_ = coefficients[variables, constraints]

    program = precise_highs()
    method = "ipm" if matrix.size > _MAX_SIMPLEX_CELLS else "simplex"
    accepted(program.setOptionValue("solver", method))
    accepted(program.setOptionValue("presolve", "off"))  # It gains nothing, and cannot be stopped.
    accepted(program.setOptionValue("small_matrix_value", negligible))
    accepted(program.passModel(model))
    return program


def _follow(program: highspy.Highs, watch: Watch) -> None:
    """Show the program's steps on the watch, and let that stop it."""
    steps = 0

    def step(event: Any) -> None:
        nonlocal steps
        steps += 1
        event.interrupt(watch.stopped)

    watch.unit, watch.report = "steps", lambda: (steps, "")
    program.cbSimplexInterrupt.subscribe(step)
    program.cbIpmInterrupt.subscribe(step)


def _probabilities(weights: list[float]) -> Floats:
    positive = np.maximum(weights, 0.0)
    return np.asarray(positive / positive.sum())


def _normalised(matrix: Floats) -> Floats:
    """The same game with payoffs from -1 to 1, since the tolerances are absolute."""
    # Scaling comes first so that the shift cannot overflow, and by a power of two to lose nothing.
    scaled = np.ldexp(matrix, -np.frexp(np.abs(matrix).max())[1])
    shifted = scaled - np.median(scaled)
    return np.asarray(shifted / (np.abs(shifted).max() or 1.0))
