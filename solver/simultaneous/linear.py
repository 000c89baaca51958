"""A matrix game as a linear program, solved in floating point by HiGHS."""

import highspy
import numpy as np
from numpy.typing import NDArray

from games.errors import SolverError
from solver.simultaneous.highs import precise_highs

Floats = NDArray[np.float64]


def optimal_strategies(matrix: Floats) -> tuple[Floats, Floats]:
    """Both players' probabilities, where the row player maximises a finite, non-empty matrix."""
    program = linear_program(matrix)
    program.run()
    return strategies_of(program)


def linear_program(matrix: Floats) -> highspy.Highs:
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
    program.setOptionValue("small_matrix_value", 1e-12)
    program.passModel(model)
    return program


def strategies_of(program: highspy.Highs) -> tuple[Floats, Floats]:
    """The probabilities in a `linear_program` that has been run."""
    solution = program.getSolution()
    rows = np.maximum(solution.col_value[:-1], 0.0)
    columns = np.maximum(solution.row_dual[:-1], 0.0)
    if not (rows.sum() > 0 and columns.sum() > 0):
        status = program.modelStatusToString(program.getModelStatus())
        raise SolverError(f"the linear program failed: {status}")
    return rows / rows.sum(), columns / columns.sum()


def _normalised(matrix: Floats) -> Floats:
    """The same game with payoffs from -1 to 1, since the tolerances are absolute."""
    # Scaling comes first so that the shift cannot overflow, and by a power of two to lose nothing.
    scaled = np.ldexp(matrix, -np.frexp(np.abs(matrix).max())[1])
    shifted = scaled - np.median(scaled)
    return np.asarray(shifted / (np.abs(shifted).max() or 1.0))
