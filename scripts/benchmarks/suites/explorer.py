"""How soon the explorer's page is up, and answers a move, in a real browser."""

import re
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import cache, partial
from os import environ
from pathlib import Path
from shutil import which

from benchmarks.suite import Case, Contestant, Measurement, Missing, Options, Suite, require_package
from benchmarks.suites.compiling import EXAMPLES

_PROVEN = 'main[aria-busy="false"] #verdict:not(.unproven)'
_MOVES = 40

# It plays the last move listed, and times that until every new move has its value.
_TIMED_MOVE = """async () => {
    const isBusy = () => document.querySelector("main[aria-busy=true], .unproven");
    const last = document.querySelector("#moves li:last-child button"), start = performance.now();
    (last ?? document.querySelector("#start")).click();
    while (isBusy()) await new Promise((resume) => setTimeout(resume));
    return (performance.now() - start) / 1000;
}"""


def cases(options: Options) -> Iterator[Case]:
    require_package("playwright")
    if not which("chromium"):
        raise Missing("install chromium")
    name = "quixo.py:3" if options.quick else "dobutsu.py"
    for index, what in enumerate(("the page", "the median move", "the slowest move")):
        measure = partial(one_of, index, str(EXAMPLES / name), options.scratch)
        yield Case(f"{name}, {what}", [Contestant("solver", measure)])


def one_of(index: int, game: str, scratch: Path) -> Measurement:
    return Measurement([], timings(game, scratch)[index])


@cache
def timings(game: str, scratch: Path) -> tuple[float, float, float]:
    """Of a second visit, since the first compiles. The page's time includes the command's."""
    environment = {**environ, "SOLVER_CACHE_DIR": str(scratch)}
    command = [sys.executable, "-m", "solver"]
    subprocess.run(
        [*command, "db", "build", game], env=environment, capture_output=True, check=True
    )
    *_, last = (visit([*command, "explore", game, "--no-browser"], environment) for _ in range(2))
    return last


def visit(command: list[str], environment: dict[str, str]) -> tuple[float, float, float]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=which("chromium")).new_page()
        start = time.perf_counter()
        with subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                assert server.stdout
                tab.goto(re.findall(r"http\S+", server.stdout.readline())[0])
                tab.wait_for_selector(_PROVEN, timeout=0)
                opening = time.perf_counter() - start
                moves = sorted(tab.evaluate(_TIMED_MOVE) for _ in range(_MOVES))
            finally:
                server.terminate()
    return opening, moves[_MOVES // 2], moves[-1]


SUITE = Suite("explorer", "open Dobutsu's page and play on it", cases, by_default=False)
