import threading

import pytest

from solver.support.watch import parallel_map


def test_answers_come_in_order_though_jobs_run_together():
    together = threading.Barrier(3, timeout=60)

    def square(number):
        together.wait()
        return number**2

    assert [*parallel_map(square, range(9), 3)] == [number**2 for number in range(9)]
    assert [*parallel_map(square, [], 3)] == []


def test_few_answers_are_made_before_they_are_taken():
    made = []
    for number in parallel_map(lambda each: made.append(each) or each, range(200), 3, ahead=5):
        assert len(made) <= number + 5
    assert sorted(made) == [*range(200)]


def test_an_error_reaches_the_caller_only_once_no_job_is_running():
    started, finished = [], []

    def job(number):
        if number == 5:
            raise ValueError(number)
        started.append(number)
        sum(range(100_000))
        finished.append(number)

    with pytest.raises(ValueError, match="5"):
        list(parallel_map(job, range(1000), 4))
    assert {*range(5)} <= {*started} == {*finished}
