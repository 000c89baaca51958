"""How many threads a job may use."""

import os

from games.text import whole_number

MOST_THREADS = 256


def checked_threads(threads: int | None) -> int:
    """A number of threads: by default, one for each core that this process may use."""
    if threads is not None:
        return whole_number(threads, "threads", 1, MOST_THREADS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MOST_THREADS)
