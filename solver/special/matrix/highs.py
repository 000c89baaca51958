"""HiGHS, set up the same way for every linear program."""

import highspy

from games.base.errors import SolverError

_TOLERANCE = 1e-10  # The least that HiGHS accepts.


def accepted(status: highspy.HighsStatus) -> None:
    """HiGHS raises nothing: it skips a step that it refuses, and would solve what was left."""
    if status == highspy.HighsStatus.kError:
        raise SolverError("the linear program failed: HiGHS refused a part of it")


def precise_highs() -> highspy.Highs:
    """A solver that prints nothing, with the tightest tolerances."""
    highs = highspy.Highs()  # type: ignore[no-untyped-call]
    accepted(highs.setOptionValue("output_flag", False))
    for side in ("primal", "dual"):
        accepted(highs.setOptionValue(f"{side}_feasibility_tolerance", _TOLERANCE))
    return highs
