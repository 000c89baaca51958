"""The benchmark's checks and reports. Nothing here depends on how long anything takes."""

import dataclasses
import json
import sys
from argparse import Namespace

import pytest

from helpers import ROOT, start_python

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the benchmark needs os.wait4")

ONE_CASE = ("kalah-search", "--quick", "--case", "empty", "--threads", 1)


def benchmark(*arguments):
    process = start_python("scripts/benchmark.py", *arguments)
    output, errors = process.communicate(timeout=600)
    return process.returncode, output, errors


def fake_program(path, *lines):
    path.write_text("\n".join(["#!/bin/sh", *lines]))
    path.chmod(0o755)
    return path


def fake_yardstick(folder, value):
    lines = [{"seconds": 1}, {"value": value, "nodes": 7, "seconds": 2}]
    return fake_program(folder / "peer", *(f"echo '{json.dumps(line)}'" for line in lines))


def test_a_peer_that_agrees_and_one_that_is_missing(tmp_path):
    status, output, errors = benchmark(
        *ONE_CASE, "--yardstick", fake_yardstick(tmp_path, 2), "--repeat", 2, "--json"
    )
    assert status == 0, output + errors
    [case] = json.loads(output)["cases"]
    ours, peer, absent = case["contestants"]
    assert ours["answers"] == peer["answers"] == [2]
    assert (peer["all_seconds"], peer["nodes"], peer["ratio"]) == ([2, 2], 7, 2 / ours["seconds"])
    assert 0 < 2 * peer["peak_bytes"] < ours["peak_bytes"]
    assert (absent["status"], absent["note"]) == ("missing", "give --irving DIR")


def test_a_peer_that_disagrees_and_one_that_fails(tmp_path):
    fake_program(tmp_path / "kalah-s")
    fake_program(tmp_path / "generator", "echo out of memory >&2", "exit 3")
    status, output, _ = benchmark(
        *ONE_CASE, "--yardstick", fake_yardstick(tmp_path, 4), "--irving", tmp_path
    )
    assert status == 1
    assert "disagrees: answer 1 is 4, not 2" in output
    assert "failed: status 3: out of memory" in output


def test_cmancala_builds_its_database_once_for_every_search(tmp_path):
    log = tmp_path / "log"
    program = fake_program(
        tmp_path / "Mancala",
        f'[ -d EGDB ] || {{ mkdir EGDB; echo "build $*" >> {log}; }}',
        "echo '(C) >> Checking EGDB (1..14) [RAM]...'",
        "while read -r line; do case $line in",
        "*006060606060600060606060607) echo 'OK EVAL 2 MOVE 4 NEXT_CODE 0 TURN -1';;",
        "*) echo 'OK EVAL -9 MOVE 0 NEXT_CODE 0 TURN -1';;",
        "esac; done",
    )
    one_case = ("kalah-search", "--quick", "--case", "standard", "--threads", 1)
    status, output, errors = benchmark(*one_case, "--cmancala", program, "--repeat", 2, "--json")
    assert status == 0, output + errors
    peer = json.loads(output)["cases"][0]["contestants"][-1]
    assert (peer["name"], peer["answers"], len(peer["all_seconds"])) == ("CMancala", [2], 2)
    assert log.read_text() == "build --api --egdb 14 --cache 26\n"


@pytest.fixture
def suites(monkeypatch):
    """For a peer's part in a case that would take us too long."""
    monkeypatch.syspath_prepend(ROOT / "scripts")
    from benchmarks.suites import SUITES

    return SUITES


def last_peer(suite, case_name, repeat=1, **options):
    from benchmarks.contest import hold

    [case] = [c for c in suite.cases(Namespace(threads=[], **options)) if case_name in c.name]
    return hold(dataclasses.replace(case, contestants=case.contestants[-1:]), repeat)[0]


def test_cmancala_builds_afresh_whenever_the_build_is_timed(tmp_path, suites):
    log = tmp_path / "log"
    program = fake_program(
        tmp_path / "Mancala",
        f"[ -d EGDB ] || {{ mkdir EGDB; echo build >> {log}; }}",
        "while read -r line; do echo 'OK EVAL -4 MOVE 0 NEXT_CODE 0 TURN -1'; done",
    )
    options = {"quick": True, "scratch": tmp_path, "--cmancala": program}
    peer = last_peer(suites["kalah-database"], "standard", repeat=2, **options)
    assert (peer.best.answers, log.read_text()) == ([-4] * 12, "build\n" * 2)


@pytest.mark.parametrize(
    ("threads", "verdict", "status", "note"),
    [
        (1, "strong score is 1 (first player will win on move #41).", "ok", ""),
        (1, "strong score is 2 (first player will win on move #39).", "disagrees", "2, not 1"),
        (1, "weak score is 1 (first player will win).", "failed", "strong score"),
        (11, "strong score is 1 (first player will win on move #41).", "failed", "one thread"),
    ],
)
def test_steininger_must_find_the_distance_on_one_thread(
    tmp_path, suites, threads, verdict, status, note
):
    lines = [
        f"Using a 7 x 6 board, a 1.00 GB table (huge pages on), and {threads} threads.",
        f"Final {verdict}",
        "Time to solve       = 2.50 s",
        "    Total           = 700",
    ]
    program = fake_program(tmp_path / "c4", *(f"echo '{line}'" for line in lines))
    peer = last_peer(suites["boards"], "connect4", quick=False, **{"--steininger": program})
    assert peer.status == status
    assert note in peer.note
    if status == "ok":
        assert (peer.best.seconds, peer.best.nodes) == (2.5, 700)


def test_missing_data_is_no_error():
    status, output, _ = benchmark("connect4")
    assert status == 0
    assert "connect4: missing: give --connect4-data DIR" in output


def test_list():
    status, output, _ = benchmark("--list")
    assert status == 0
    assert "kalah-database" in output


@pytest.mark.parametrize("arguments", ["poker", "--repeat 0", "--threads many", "--case nothing"])
def test_bad_input_gets_one_line(arguments):
    status, _, errors = benchmark("kalah-search", *arguments.split())
    assert (status, errors.count("\n")) == (2, 1), errors
