"""Compare generated games with a naive solver. The status is 1 at any difference."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from builds import BUILDS
from generated.comparing import Report, compare
from generated.designs import design_of
from generated.sources import source_of

_DIFFERENCES_SHOWN = 3


def build_of(seed, chosen):
    return chosen or BUILDS[seed % len(BUILDS)]


def compare_apart(seed, build, seconds, code):
    """Each game has a process of its own, so a crash or a hang costs only that game."""
    with tempfile.TemporaryDirectory() as folder:
        caches = {"NUMBA_CACHE_DIR": code, "SOLVER_CACHE_DIR": f"{folder}/databases"}
        command = [sys.executable, "-m", "generated", f"--seed={seed}", f"--worker={folder}"]
        command.append(f"--build={build_of(seed, build)}")
        try:
            done = subprocess.run(
                command, env=os.environ | caches, capture_output=True, text=True, timeout=seconds
            )
        except subprocess.TimeoutExpired:
            return Report(0, [f"no answer in {seconds:g} s"])
    if done.returncode != 0:
        last_line = done.stderr.strip().rpartition("\n")[2]
        return Report(0, [f"crashed with status {done.returncode}: {last_line}"])
    return Report(*json.loads(done.stdout))


def run(seeds, build, jobs, seconds):
    positions = differences = 0
    with tempfile.TemporaryDirectory() as code, ThreadPoolExecutor(jobs) as pool:
        reports = pool.map(partial(compare_apart, build=build, seconds=seconds, code=code), seeds)
        for seed, report in zip(seeds, reports, strict=True):
            positions += report.positions
            differences += len(report.differences)
            counts = f"{report.positions} positions, {len(report.differences)} differences"
            line = f"seed {seed}, {build_of(seed, build)}: {counts}"
            print(line, *report.differences[:_DIFFERENCES_SHOWN], sep="\n    ", flush=True)
    print(f"{len(seeds):,} games, {positions:,} positions, {differences:,} differences")
    return 1 if differences else 0


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m generated", description=__doc__)
    parser.add_argument("--games", type=int, default=20, help="how many games")
    parser.add_argument("--seed", type=int, default=0, help="the first game's seed")
    parser.add_argument("--build", choices=BUILDS, help="default: each in turn, by the seed")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="games at once")
    parser.add_argument("--seconds", type=float, default=600, help="the time allowed for a game")
    parser.add_argument("--source", action="store_true", help="only print the seed's game")
    parser.add_argument("--worker", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args(arguments)
    if options.games < 1 or options.jobs < 1:
        parser.error("--games and --jobs must be at least 1")
    if options.source:
        print(source_of(design_of(options.seed)), end="")
    elif options.worker:
        print(json.dumps(compare(design_of(options.seed), options.worker, options.build)))
    else:
        seeds = range(options.seed, options.seed + options.games)
        return run(seeds, options.build, options.jobs, options.seconds)
    return 0


if __name__ == "__main__":
    sys.exit(main())
