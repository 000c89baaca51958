"""What the server refuses, and when it works."""

import contextlib
import http.client
import json
import signal
import socket
import time
from urllib.parse import urlencode, urlsplit

import pytest

import solver
from solver.engine.methods.base import Settings
from solver.engine.methods.chooser import Chooser
from solver.tools.explorer.analyst import Analyst

from helpers import ROOT, start_python


def ask(address, path="/view", method="GET", **headers):
    with contextlib.closing(http.client.HTTPConnection(urlsplit(address).netloc)) as connection:
        connection.request(method, path, headers={k.replace("_", "-"): headers[k] for k in headers})
        response = connection.getresponse()
        return response.status, response.read().decode()


def test_only_its_own_page_is_served(serve):
    port = urlsplit(address := serve("tictactoe")).port
    own = [{}, {"Host": f"localhost:{port}"}, {"Origin": address[:-1]}, {"Referer": address}]
    others = [
        {"Host": f"example.org:{port}"},
        {"Host": f"127.0.0.1:{port + 1}"},
        {"Origin": "null"},
        {"Origin": f"{address[:-1]}.example.org"},
        {"Referer": "http://example.org/"},
        {"Sec_Fetch_Site": "cross-site"},
        {"Sec_Fetch_Site": "same-site"},
    ]
    for path in "/", "/view":
        assert {ask(address, path, **each)[0] for each in own} == {200}
        assert {ask(address, path, **each)[0] for each in others} == {403}


def test_a_request_names_no_game_and_no_file(serve, tmp_path):
    address, file = serve("tictactoe"), tmp_path / "position.txt"
    file.write_text("XO.......")
    assert ask(address, f"/view?{urlencode({'position': file})}")[0] == 400
    assert json.loads(ask(address, "/view?game=chess")[1])["text"] == "." * 9
    assert {ask(address, path)[0] for path in ("/page/page.js", "/../README.md")} == {404}
    assert ask(address, method="POST")[0] == 404


def test_work_stops_when_nobody_waits():
    start = solver.read_position(solver.load("go:5,5"))
    with contextlib.closing(Analyst(Chooser(start.game, Settings(threads=1)), start)) as analyst:
        while analyst.is_idle:
            assert analyst.view(None, [], False)["isPending"]
        while not analyst.is_idle:
            time.sleep(0.05)
        assert analyst.view(None, [], False)["isPending"]


def test_the_command_prints_its_address_and_ends_on_ctrl_c():
    process = start_python("-m", "solver", "explore", "tictactoe", "--no-browser", "--moves", "5")
    try:
        (address,) = [each for each in process.stdout.readline().split() if "://" in each]
        assert urlsplit(address).hostname == "127.0.0.1"
        assert json.loads(ask(address)[1])["text"] == "....X...."
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    finally:
        process.kill()


def test_refusals(command, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "give another" in command.error("explore", "tictactoe", "--port", port)
    assert "needs --output" in command.error("explore", "tictactoe", "--limit", "1MB")
    output = "--output", tmp_path / "page.html"
    assert "at least" in command.error("explore", "tictactoe", *output, "--limit", "1KB")
    assert not output[1].exists()


@pytest.mark.parametrize(
    ("name", "positions"),
    [
        ("tictactoe", 5478),
        ("pig:10", 2304),
        pytest.param(f"{ROOT}/scripts/examples/quixo.py:3", 32_027, marks=pytest.mark.slow),
        pytest.param("kalah:4,3", 849_460, marks=pytest.mark.slow),
    ],
)
def test_whole_solutions_fit(command, tmp_path, name, positions):
    page = command.json("explore", name, "--output", tmp_path / "page.html")
    assert (page["holds"], page["positions"]) == ("whole", positions)
    assert page["bytes"] == (tmp_path / "page.html").stat().st_size < 10**7
