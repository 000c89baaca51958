"""Time this project and its peers side by side, and check that their answers agree."""

import argparse
import dataclasses
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import contest, report
from benchmarks.processes import from_checkout
from benchmarks.suite import Case, Missing, Options, Suite
from benchmarks.suites import SUITES
from games.base.errors import InputError
from games.base.text import quoted, whole_number, words
from pipes import end_with_the_reader


def parse_options() -> Options:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help="default: all but the long ones")
    add("--list", action="store_true", help="list the suites")
    add("--case", default="", metavar="TEXT", help="only the cases with this in their names")
    add("--quick", action="store_true", help="small sizes, to check the set-up")
    add("--repeat", default=1, metavar="N", help="take turns N times and keep the best")
    add("--threads", default="1,2", metavar="N,N", help="where a suite varies them; default: 1,2")
    add("--baseline", type=Path, metavar="DIR", help="time another checkout of this project too")
    add("--json", action="store_true", help="print JSON instead of a table")
    for flag in dict.fromkeys(flag for suite in SUITES.values() for flag in suite.flags):
        add(flag.name, dest=flag.name, metavar=flag.metavar, help=flag.help)
    options = parser.parse_args()
    options.repeat = whole_number(options.repeat, "--repeat", 1, 1000)
    options.threads = [whole_number(n, "--threads", 1, 256) for n in words(options.threads) or [""]]
    return options


def chosen_suites(names: list[str]) -> list[Suite]:
    for name in names:
        if name not in SUITES:
            raise InputError(f"there is no suite {quoted(name)}; choose from {', '.join(SUITES)}")
    return [SUITES[name] for name in names] or [s for s in SUITES.values() if s.by_default]


def with_baseline(case: Case, folder: Path | None) -> Case:
    if folder is None:
        return case
    if not (folder / "solver" / "kernels.py").is_file():
        raise InputError(f"{quoted(folder)} is not a checkout of this project")
    twins = [from_checkout(folder.absolute(), each) for each in case.contestants if each.is_ours]
    return dataclasses.replace(case, contestants=[*case.contestants, *twins])


def findings(options: Options) -> Iterator[report.Fields]:
    for suite in chosen_suites(options.suites):
        try:
            cases = [case for case in suite.cases(options) if options.case in case.name]
        except Missing as error:
            yield {"suite": suite.name, "missing": str(error), "contestants": []}
            continue
        for case in cases:
            entries = contest.hold(with_baseline(case, options.baseline), options.repeat)
            yield {"suite": suite.name, **report.case_fields(case, entries)}


def main() -> int:
    options, machine, cases = parse_options(), report.machine_fields(), []
    if options.list:
        for suite in SUITES.values():
            print(f"{suite.name:<16}{suite.about}{'' if suite.by_default else ' (when named)'}")
        return 0
    with TemporaryDirectory() as scratch:
        options.scratch = Path(scratch)
        for case in findings(options):
            cases.append(case)
            if not options.json:
                print(report.case_text(case), flush=True)
    if not cases:
        raise InputError(f"no case has {quoted(options.case)} in its name")
    everything = {"machine": machine, "quick": options.quick, "cases": cases}
    print(json.dumps(everything) if options.json else f"\n{report.machine_text(machine)}")
    statuses = {row["status"] for case in cases for row in case["contestants"]}
    return 0 if statuses <= {"ok", "missing"} else 1


if __name__ == "__main__":
    end_with_the_reader()
    try:
        sys.exit(main())
    except InputError as error:
        print(f"benchmark: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
