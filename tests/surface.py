"""Everything that a program may rely on. Run this file to add what is new to the record."""

import argparse
import contextlib
import dataclasses
import inspect
import io
import json
import os
import shlex
import tempfile
import typing
from pathlib import Path

import solver
from solver.cli import build_parser, main

RECORD = Path(__file__).parent / "fixtures" / "surface.txt"

FILES = {
    "matrix.csv": "1,0\n0,2",
    "plans.csv": "2,0\n1,1\n0,2\n9,9",
    "mix.csv": "1,1,1",
    "in": "X........",
}
COMMANDS = """
solve tictactoe --input in
solve tictactoe --checkpoint work
checkpoint work
solve tictactoe --certificate proof
verify tictactoe proof
search tictactoe --depth 1
count tictactoe
count go:2,2 --legal
games
sizes
check tictactoe --effort 20
label tictactoe --input in
label tictactoe --input in --output out.csv
label tictactoe --samples 30 --grade depth=1
match tictactoe random random --games 2
sweep tictactoe --depth 2 --tables 1KB --algorithms pvs
tree [[1,2],[0,3]]
tree pig:2 --moves roll --depth 1
matrix matrix.csv
normal-form kalah:2,1
blotto count --units 2 --fields 2
blotto list --units 2 --fields 2
blotto solve --units 2 --weights 1,2
blotto verify mix.csv
blotto tournament plans.csv
blotto respond plans.csv
yahtzee --open chance --roll 1,2,3,4,5 --rolls-left 1
db build tictactoe
db verify tictactoe
db list
db remove tictactoe
"""


def python_names(module=solver):
    for name in module.__all__:
        value, path = getattr(module, name), f"{module.__name__}.{name}"
        yield path
        if inspect.ismodule(value):
            yield from python_names(value)
        elif inspect.isclass(value):
            yield from members(path, value)
        elif callable(value) and not typing.get_origin(value):
            yield from parameters(path, value)


def members(path, kind):
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    for name in {*dir(kind), *(field.name for field in fields)} - {*dir(BaseException)}:
        if not name.startswith("_"):
            yield f"{path}.{name}"
            if inspect.isfunction(method := getattr(kind, name, None)):
                yield from parameters(f"{path}.{name}", method)
    if kind.__name__ in (
        "Game",
        "Notation",
        "Repetition",
        "Scorecard",
        "Searcher",
        "Solver",
        "Table",
    ):
        yield from parameters(path, kind)
    if kind is solver.Kernels:
        yield from (
            f"{path}.{name}"
            for name in vars(solver.compile(solver.load("tictactoe")))
            if name[0] != "_"
        )


def parameters(path, function):
    """A parameter may not move, and one that is optional must stay so."""
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        if each.name != "self":
            where = "keyword" if each.kind == each.KEYWORD_ONLY else place
            yield f"{path}({each.name}) {where}"
            if each.default is not each.empty:
                yield f"{path}({each.name}) optional"


def flags(parser=None):
    parser = parser or build_parser()
    yield parser.prog
    for action in parser._actions:
        yield from (
            f"{parser.prog} {flag}"
            for flag in action.option_strings
            if flag[1:] not in ("h", "-help")
        )
        if isinstance(action, argparse._SubParsersAction):
            for verb in action.choices.values():
                yield from flags(verb)


def json_keys():
    """It writes files in the working folder, and databases in the cache."""
    for name, text in FILES.items():
        Path(name).write_text(text)
    for command in COMMANDS.strip().splitlines():
        with contextlib.redirect_stdout(io.StringIO()) as output:
            main([*shlex.split(command), "--json"])
        yield from keys(f"solver {command} ->", json.loads(output.getvalue().splitlines()[0]))


def keys(path, value):
    if isinstance(value, dict) and not path.endswith((" moves", " move_plies", " by_move")):
        for key, inner in value.items():
            yield f"{path} {key}"
            yield from keys(f"{path} {key}", inner) if not path.endswith(f" {key}") else ()
    elif isinstance(value, list):
        for inner in value:
            yield from keys(path, inner)


def recorded():
    return set(RECORD.read_text().splitlines())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["SOLVER_CACHE_DIR"] = folder
        lines = {*python_names(), *flags(), *json_keys()}
    RECORD.write_text("".join(f"{line}\n" for line in sorted(lines | recorded())))
