"""HiGHS, set up the same way for every linear program."""

import highspy

_TOLERANCE = 1e-10  # The least that HiGHS accepts.


def precise_highs() -> highspy.Highs:
    """A solver that prints nothing, with the tightest tolerances."""
    highs = highspy.Highs()  # type: ignore[no-untyped-call]
    highs.setOptionValue("output_flag", False)
    for side in ("primal", "dual"):
        highs.setOptionValue(f"{side}_feasibility_tolerance", _TOLERANCE)
    return highs
