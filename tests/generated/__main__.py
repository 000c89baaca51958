"""Compare generated games with a naive solver. The status is 1 at any difference."""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from builds import BUILDS
from generated.designs import design_of
from generated.trials import Report, compare
from generated.twisted_sources import save
from generated.twists import KINDS, twist_of

_DIFFERENCES_SHOWN = 3
_TURNS = ("general", "specialised", "general", "changing")  # Specialising is slow.
_CERTIFY_EVERY = 5  # Compiling what writes and checks certificates doubles the cost of a game.


def build_of(seed, chosen):
    return chosen or _TURNS[seed % len(_TURNS)]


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
            return Report(0, [("hang", f"no answer in {seconds:g} s")])
    if done.returncode != 0:
        last_line = done.stderr.strip().rpartition("\n")[2]
        return Report(0, [("crash", f"crashed with status {done.returncode}: {last_line}")])
    return Report(*json.loads(done.stdout))


def seeds_from(first, games, kind, is_formed):
    def is_wanted(seed):
        twist = twist_of(design_of(seed))
        return kind in (None, twist.kind) and (twist.form or not is_formed)

    return [*itertools.islice(filter(is_wanted, itertools.count(first)), games)]


def run(seeds, build, jobs, seconds):
    by_kind = {kind: {} for kind in KINDS}
    with tempfile.TemporaryDirectory() as code, ThreadPoolExecutor(jobs) as pool:
        reports = pool.map(partial(compare_apart, build=build, seconds=seconds, code=code), seeds)
        for seed, report in zip(seeds, reports, strict=True):
            twist = twist_of(design_of(seed))
            by_kind[twist.kind][seed] = report
            form = f" [{twist.form}]" if twist.form else ""
            line = f"seed {seed}, {twist}{form}, {build_of(seed, build)}: {_counts([report])}"
            shown = (text for _, text in report.differences[:_DIFFERENCES_SHOWN])
            print(line, *shown, sep="\n    ", flush=True)
    return summarise(by_kind)


def summarise(by_kind):
    print()
    for kind, reports in by_kind.items():
        failed = " ".join(str(seed) for seed, report in reports.items() if report.differences)
        where = f", in seeds {failed}" if failed else ""
        if reports:
            print(f"{kind}: {len(reports):,} games, {_counts(reports.values())}{where}")
    every = [report for reports in by_kind.values() for report in reports.values()]
    print(f"{len(every):,} games, {_counts(every)}")
    return 1 if any(report.differences for report in every) else 0


def _counts(reports):
    natures = Counter(nature for report in reports for nature, _ in report.differences)
    parts = ", ".join(f"{count:,} {nature}" for nature, count in natures.most_common())
    positions = sum(report.positions for report in reports)
    return f"{positions:,} positions, {natures.total():,} differences" + (parts and f" ({parts})")


def main(arguments=None):
    parser = argparse.ArgumentParser(prog="python -m generated", description=__doc__)
    parser.add_argument("--games", type=int, default=20, help="how many games")
    parser.add_argument("--seed", type=int, default=0, help="the first game's seed")
    parser.add_argument("--kind", choices=KINDS, help="skip the seeds of other kinds")
    parser.add_argument("--forms", action="store_true", help="skip the plainly written games")
    parser.add_argument("--build", choices=BUILDS, help="default: each in turn, by the seed")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="games at once")
    parser.add_argument("--seconds", type=float, default=600, help="the time allowed for a game")
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="only write the seed's game")
    parser.add_argument("--edited", action="store_true", help="save it as it is after its edit")
    parser.add_argument("--worker", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args(arguments)
    if options.games < 1 or options.jobs < 1:
        parser.error("--games and --jobs must be at least 1")
    seeds = seeds_from(options.seed, options.games, options.kind, options.forms)
    design = design_of(seeds[0])
    if options.save:
        print(save(design, twist_of(design), options.save, is_edited=options.edited))
    elif options.worker:
        certifies = design.seed % _CERTIFY_EVERY == 0
        report = compare(design, twist_of(design), options.worker, options.build, certifies)
        print(json.dumps(report))
    else:
        return run(seeds, options.build, options.jobs, options.seconds)
    return 0


if __name__ == "__main__":
    sys.exit(main())
