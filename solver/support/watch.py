"""Running long jobs: on threads, with a progress bar, and so that a clock or Ctrl-C can stop them.

Compiled code never sees a signal. So the job runs in a thread of its own and polls a word of
memory, while the calling thread stays in Python and sets that word.
"""

import contextlib
import math
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, wait
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from games.base.errors import InputError, LimitError
from games.base.text import quoted, whole_number
from solver.jit import refereeing
from solver.jit.compiler import on_compile
from solver.support import cgroups

Answer = TypeVar("Answer")
Item = TypeVar("Item")

MAX_THREADS = 256
BUILDING, COMPILING, SEARCHING = "building the database", "loading the kernels", "searching"
ANALYSING = "solving every position"

_STACK_BYTES = 64 << 20  # Room for the longest line that a game may have.
_TICK, _EVENT_TICK = 0.1, 0.01  # Seconds between looks at the clock, or at a caller's event.
_BRIEF = 0.07  # Seconds. Longer than this, the job was loading or compiling its kernels.
_QUIET_SECONDS = 0.5  # A job this short shows no bar.
_LONG_SECONDS = 60  # A job this long is offered advice.
_PATIENCE = 0.25  # How long Ctrl-C waits for the job, which cannot stop while it is compiling.
_THREAD_NAME, _stack_lock = "solver", threading.Lock()


def checked_threads(threads: int | None) -> int:
    """A number of threads: by default, one for each core that this process may use."""
    if threads is not None:
        return whole_number(threads, "threads", 1, MAX_THREADS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, *cgroups.cpu_quotas(), MAX_THREADS)


def start_thread(job: Callable[[], Answer]) -> Future[Answer]:
    """Run ``job`` on a stack that is deep enough for any kernel."""
    future: Future[Answer] = Future()
    with _stack_lock:
        usual = threading.stack_size(_STACK_BYTES)
        try:
            threading.Thread(target=_settle, args=(future, job), name=_THREAD_NAME).start()
        except RuntimeError:
            raise LimitError("the system has no room for another thread; use fewer") from None
        finally:
            threading.stack_size(usual)
    return future


def parallel_map(
    job: Callable[[Item], Answer], items: Iterable[Item], threads: int, *, ahead: float = math.inf
) -> Generator[Answer, None, None]:
    """Like ``map``, on up to ``threads`` threads. Items start, and answers come, in order.

    No more than ``ahead`` answers are made before the caller takes them. If a job raises or the
    caller stops reading, the items not yet started are dropped, and those that are running are
    waited for.
    """
    items = [*items]
    if min(threads, len(items)) == 1 and threading.current_thread().name == _THREAD_NAME:
        yield from map(job, items)  # This thread's stack is as good as a new one's.
        return
    unstarted = deque((Future[Answer](), partial(job, item)) for item in items)
    unread, lock, idle = deque(future for future, _ in unstarted), threading.Lock(), threads

    def has_work() -> bool:
        return bool(unstarted) and len(unread) - len(unstarted) < ahead

    def work() -> None:
        """It ends rather than wait, so that a caller who never comes back leaves no thread."""
        nonlocal idle
        while True:
            with lock:
                if not has_work():
                    idle += 1
                    return
                task = unstarted.popleft()
            _settle(*task)

    workers = []
    try:
        while unread:
            with lock:
                wanted = min(idle, len(unstarted)) * has_work()
                idle -= wanted
            for _ in range(wanted):
                workers.append(start_thread(work))
            yield unread[0].result()
            with lock:
                unread.popleft()
    finally:
        with lock:
            unstarted.clear()
        wait(workers)


def parallel_do(job: Callable[[Item], object], items: Iterable[Item], threads: int) -> None:
    """For jobs that have no answer."""
    deque(parallel_map(job, items, threads), maxlen=0)


def _settle(future: Future[Answer], job: Callable[[], Answer]) -> None:
    """Give the future the job's answer or exception, unless it has been cancelled."""
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(job())
        except BaseException as error:
            future.set_exception(error)


def shows_bars(progress: bool) -> bool:
    """Whether progress is wanted, and standard error is a terminal or a notebook to show it in."""
    is_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    return bool(progress) and sys.stderr is not None and (is_notebook or sys.stderr.isatty())


def checked_seconds(seconds: object) -> float:
    """A time budget, where ``None`` is no limit."""
    if seconds is None:
        return math.inf
    is_number = isinstance(seconds, int | float | np.number) and not isinstance(seconds, bool)
    if not is_number or not seconds >= 0:  # type: ignore[operator]
        raise InputError(f"seconds must be a number that is 0 or more, not {quoted(seconds)}")
    return float(min(seconds, sys.float_info.max))  # type: ignore[call-overload]


def _nothing_to_report() -> tuple[int, str]:
    return 0, ""


class Signal(Protocol):
    """Such as a ``threading.Event``."""

    def is_set(self) -> bool: ...


class Forecast(NamedTuple):
    positions: int
    bytes: int
    """Of memory."""
    key_bytes: int = 0


class Watch:
    """One job's clock, stop word and progress bar."""

    def __init__(
        self,
        *,
        seconds: float | None = None,
        progress: bool = False,
        stop: Signal | None = None,
    ) -> None:
        if stop is not None and not hasattr(stop, "is_set"):
            raise InputError(f"stop must be a threading.Event, not {quoted(stop)}")
        self.is_timed = seconds is not None or stop is not None
        self._made, self._event = time.perf_counter(), stop
        self._budget, self._deadline = checked_seconds(seconds), math.inf
        self._shows_progress = shows_bars(progress)
        self._wants_news = bool(progress) and sys.stderr is not None
        self._stop = np.zeros(1, np.int64)
        self._wake = threading.Event()
        self._bar: Any = None
        self._on_spend: Callable[[int], object] = int
        self._processor_limit, self._processor_start, self._is_compiling = math.inf, 0.0, False
        self._condition: Callable[[], bool] = bool
        self.activity = "starting"
        self.unit = "nodes"
        self.report: Callable[[], tuple[int, str]] = _nothing_to_report
        """Gives the work done and a remark, such as the bounds so far, for the bar."""
        self.forecast: Forecast | None = None
        """What a job that visits every position expects to need, once it can tell."""
        self.advice: Callable[[], str] | None = None
        """Gives a line to print once above the bar, if the job goes on for long."""
        self.news: Callable[[], str] = str
        """Gives a finding that is worth a line at once, even in a log, or else nothing."""
        self.spent: dict[str, float] = {}
        """The seconds spent on each activity."""

    @property
    def stop_address(self) -> int:
        """The address of the word that kernels poll."""
        return self._stop.ctypes.data

    @property
    def stopped(self) -> bool:
        return bool(self._stop[0])

    def stop(self) -> None:
        self._stop[0] = 1

    def rest(self) -> "Watch":
        """For a job that follows this one, and has what is left of its time."""
        left = max(0.0, self._deadline - time.perf_counter())
        return Watch(seconds=left if left < math.inf else None, progress=self._shows_progress)

    def stop_if(self, condition: Callable[[], bool]) -> None:
        """Before ``run``: a further reason to stop, which is polled as the clock is."""
        self._condition = condition

    def limit_processor(self, seconds: float) -> None:
        """Before ``run``: stop after so much processor time, however busy the machine is."""
        self._processor_limit, self._processor_start = seconds, time.process_time()

    @property
    def processor_seconds(self) -> float:
        """Since ``limit_processor``, without compiling."""
        return time.process_time() - self._processor_start

    def is_spent(self) -> bool:
        """Whether the job should stop. It may ask between steps that are shorter than a tick."""
        is_over = self._processor_limit < self.processor_seconds and not self._is_compiling
        return self.stopped or is_over

    def start_clock(self) -> None:
        """The job calls this once it has compiled. A brief set-up comes out of the budget."""
        now = time.perf_counter()
        set_up = now - self._made
        self._deadline = now + self._budget - (set_up if set_up < _BRIEF else 0)
        if self._budget == 0 or (self._event and self._event.is_set()):
            self.stop()
        elif self._budget < math.inf:
            self._wake.set()

    @contextlib.contextmanager
    def doing(self, activity: str) -> Iterator[None]:
        """Name what the job is doing, and charge it the time that no inner activity takes."""
        outer, self.activity = self.activity, activity
        start, charged = time.perf_counter(), sum(self.spent.values())
        deadline, was_compiling, processor = self._deadline, self._is_compiling, time.process_time()
        self._is_compiling |= activity == COMPILING
        if pauses_clock := activity == COMPILING and deadline < math.inf:
            self._deadline = math.inf
        try:
            yield
        finally:
            if pauses_clock:
                self._deadline = deadline + time.perf_counter() - start
            if self._is_compiling and not was_compiling:
                self._processor_start += time.process_time() - processor
                self._is_compiling = False
            inner = sum(self.spent.values()) - charged
            self.spent[activity] = self.spent.get(activity, 0) + time.perf_counter() - start - inner
            self.activity = outer

    @contextlib.contextmanager
    def side_job(self, on_spend: Callable[[int], object]) -> Iterator[None]:
        """Within the block, ``on_spend`` hears of each piece of work. It may do other work in
        between, or raise to end the job. Afterwards the bar is as it was.
        """
        before, self._on_spend = (self.unit, self.report, self._on_spend), on_spend
        try:
            yield
        finally:
            self.unit, self.report, self._on_spend = before

    def spend(self, work: int) -> None:
        self._on_spend(work)

    def run(self, job: Callable[[], Answer]) -> Answer:
        """Run the job and wait for it. Ctrl-C stops it, and is then raised again."""

        def announced() -> Answer:
            with on_compile(lambda: setattr(self, "activity", "compiling, once only")):
                return job()

        started, future = time.perf_counter(), None
        tick = _EVENT_TICK if self._event else _TICK
        try:
            refereeing.tick()
            future = start_thread(announced)
            future.add_done_callback(lambda _: self._wake.set())
            while not future.done():
                left = self._deadline - time.perf_counter()
                is_told = (self._event and self._event.is_set()) or self._condition()
                if left <= 0 or is_told or self.is_spent():
                    self.stop()
                if not self._wake.wait(pause := min(left, tick) if left > 0 else tick):
                    refereeing.tick(pause)
                self._wake.clear()
                if self._shows_progress and time.perf_counter() - started > _QUIET_SECONDS:
                    self._draw()
                if self._wants_news and not self.stopped and (news := self.news()):
                    self.news = str
                    (self._bar.write if self._bar is not None else print)(news, file=sys.stderr)
        except BaseException:
            self.stop()
            with contextlib.suppress(TimeoutError):
                future and future.exception(_PATIENCE)
            raise
        finally:
            # Or a cycle would keep the job's memory alive.
            self.report, self.news = _nothing_to_report, str
            if self._bar is not None:
                self._bar.close()
        return future.result()

    def _draw(self) -> None:
        done, remark = self.report()
        if self._bar is None:
            from tqdm import tqdm

            options = {"unit": f" {self.unit}", "unit_scale": True, "leave": False}
            self._bar = tqdm(desc=self.activity, initial=done, **options)  # type: ignore[call-overload]
        self._bar.unit = f" {self.unit}"
        self._bar.set_description_str(self.activity, refresh=False)
        self._bar.set_postfix_str(remark, refresh=False)
        if not self._bar.update(done - self._bar.n):
            self._bar.refresh()
        if self.advice and time.perf_counter() - self._made > _LONG_SECONDS and not self.stopped:
            advice, self.advice = self.advice, None
            self._bar.write(advice(), sys.stderr)
