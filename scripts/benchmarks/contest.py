"""Running a case: contestants take turns, each keeps its best time, and all must agree."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from operator import attrgetter

from benchmarks.suite import Case, Contestant, Failed, Measurement, Missing


@dataclass
class Entry:
    """One contestant's part in a case. ``note`` explains any status but ``ok``."""

    contestant: Contestant
    runs: list[Measurement] = field(default_factory=list)
    status: str = "ok"
    note: str = ""

    @property
    def best(self) -> Measurement | None:
        return min(self.runs, key=attrgetter("seconds"), default=None)

    @contextmanager
    def noting_trouble(self) -> Iterator[None]:
        """One contestant's trouble must not cost the others' measurements."""
        try:
            yield
        except Missing as error:
            self.status, self.note = "missing", str(error)
        except (Failed, OSError) as error:
            self.status, self.note = "failed", str(error)
        except (ValueError, LookupError, TypeError) as error:
            self.status, self.note = "failed", f"its output makes no sense ({error})"


def hold(case: Case, repeat: int) -> list[Entry]:
    entries = [Entry(contestant) for contestant in case.contestants]
    for entry in entries:
        with entry.noting_trouble():
            entry.contestant.prepare()
    # Taking turns spreads the machine's slow spells over everyone.
    for entry in entries * repeat:
        if entry.status == "ok":
            with entry.noting_trouble():
                entry.runs.append(entry.contestant.measure())
    _check(entries, case)
    return entries


def _check(entries: list[Entry], case: Case) -> None:
    """Hold every run to the known answers, or else to the first contestant's."""
    expected = case.expected
    for entry in entries:
        for run in filter(attrgetter("is_comparable"), entry.runs):
            expected = run.answers if expected is None else expected
            if difference := _difference(run.answers, expected, case.tolerance):
                entry.status, entry.note = "disagrees", difference


def _difference(
    answers: Sequence[float], expected: Sequence[float], tolerance: float
) -> str | None:
    if len(answers) != len(expected):
        return f"{len(answers)} answers, not {len(expected)}"
    for number, (given, right) in enumerate(zip(answers, expected, strict=True), 1):
        if not math.isclose(given, right, rel_tol=0, abs_tol=tolerance):
            return f"answer {number} is {given}, not {right}"
    return None
