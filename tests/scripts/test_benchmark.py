"""The benchmark's checks and reports. Nothing here depends on how long anything takes."""

import json
import sys

import pytest

from helpers import start_python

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
