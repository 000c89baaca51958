"""Following, drawing and exporting the strategies of a certificate."""

import csv
import io
import json
import zlib
from xml.etree import ElementTree

import pytest

import solver
from solver.cli import main

from helpers import ROOT

TICTACTOE = solver.load("tictactoe")
MORRIS = f"{ROOT / 'scripts/examples/morris.py'}"
O_LOSES = "XO..X...."


@pytest.fixture(scope="module")
def certify(tmp_path_factory):
    def certify(game, position=None, **options):
        path = tmp_path_factory.mktemp("certificates") / "My Proof, algorithm=1.py"
        solver.solve(game, position, certificate=path, progress=False, **options)
        return path

    return certify


@pytest.fixture(scope="module")
def draw(certify):
    return certify(TICTACTOE)


def worst_score(choose, player, position):
    """Against every line of the opponent's."""
    if position.is_over:
        return position.score * (1 - 2 * player)
    moves = [choose(position)] if position.player == player else position.moves
    return min(worst_score(choose, player, position.play(move)) for move in moves)


def with_header(path, copy, change):
    first, header, rest = path.read_bytes().split(b"\n", 2)
    change(claim := json.loads(header))
    copy.write_bytes(b"\n".join([first, json.dumps(claim).encode(), rest]))
    return copy


@pytest.mark.parametrize("trust", ["", "symmetry"])
def test_the_agent_never_loses_a_draw(certify, trust):
    path = certify(TICTACTOE, trust=trust)
    agent = solver.agent(TICTACTOE, f" trust={trust}, Certificate = {path}")
    assert [worst_score(agent, p, solver.read_position(TICTACTOE)) for p in (0, 1)] == [0, 0]


def test_no_user_of_a_certificate_trusts_what_was_not_named(certify, command):
    path = certify(TICTACTOE, trust="symmetry")
    for verb in ("play", "tree"):
        assert "--trust symmetry" in command.error(verb, "tictactoe", "--certificate", path)
        assert "needs one" in command.error(verb, "tictactoe", "--trust", "symmetry")
    refusal = command.error("match", "tictactoe", f"certificate={path}", "random")
    assert "trust=symmetry,certificate=FILE" in refusal


def test_a_win_is_won_where_positions_repeat(certify):
    game = solver.load(MORRIS)
    agent = solver.agent(game, f"certificate={certify(game)}")
    assert worst_score(agent, 0, solver.read_position(game)) == 1


def test_a_strategy_that_goes_round_once_is_followed_out_of_the_circle(tmp_path):
    """From 0, move 0 leads to 1, whose only move leads back. Move 1 wins."""

    def moves(state, out):
        out[0], out[1] = 0, 1
        return 2 - state[0]

    def play(state, move):
        state[0] = 2 if move else 1 - state[0]

    game = solver.Game(
        initial=[0],
        player=lambda state: state[0] % 2,
        moves=moves,
        play=play,
        score=lambda state: 1,
        repetition=solver.Repetition(),
    )
    streams = [zlib.compress(bytes([0, 0, 1, 0])), zlib.compress(b"")]
    sizes = [{"moves": 2, "positions": 3, "depth": 9}, {"moves": 0, "positions": 0, "depth": 0}]
    strategies = [size | {"bytes": len(s)} for size, s in zip(sizes, streams, strict=True)]
    claim = {"state": [0], "is_start": True, "value": 1, "trusted": [], "strategies": strategies}
    path, output = tmp_path / "round.cert", tmp_path / "round.csv"
    header = f"exact-game-solver certificate 1\n{json.dumps(claim)}\n"
    path.write_bytes(header.encode() + b"".join(streams))
    assert solver.agent(game, f"certificate={path}")(solver.read_position(game)) == "1"
    solver.verify(game, path, output=output)
    assert output.read_text() == "player,position,move\n0,0,1\n"


def test_the_loser_plays_as_perfect_does(certify):
    agent = solver.agent(TICTACTOE, f"certificate={certify(TICTACTOE, O_LOSES)}")
    position = solver.read_position(TICTACTOE, O_LOSES)
    assert agent(position) == solver.agent(TICTACTOE, "perfect")(position) == "9"


def test_play_starts_from_the_certificate_and_names_its_moves(certify, monkeypatch, capsys):
    arguments = ["play", "tictactoe", "--certificate", str(certify(TICTACTOE, O_LOSES))]
    monkeypatch.setattr("sys.stdin", io.StringIO("9\n3\n4\n6\n7\n8\n"))
    assert main(arguments) == 0
    said = capsys.readouterr().out
    assert "You are O" in said and "The engine wins." in said
    assert said.count("The engine plays") == said.count(", from the certificate.") > 0

    monkeypatch.setattr("sys.stdin", io.StringIO("hint\n"))
    assert main([*arguments, "--side", "X"]) == 0
    said = capsys.readouterr().out
    assert "The engine plays 9.\n" in said and said.count(", from the certificate.") == 1


def test_a_tree_has_one_move_for_the_prover_and_every_reply(draw):
    picture = solver.tree(TICTACTOE, certificate=draw, depth=9)
    agent = solver.agent(TICTACTOE, f"certificate={draw}")
    assert [root.bound for root in picture.roots] == ["lower", "upper"]
    for prover, root in enumerate(picture.roots):
        for node in root.walk():
            position, drawn = node.position, [child.move for child in node.children]
            if position.is_over:
                assert node.value == position.score and node.value * (1 - 2 * prover) >= 0
            else:
                is_provers = position.player == prover
                assert drawn == ([agent(position)] if is_provers else [*position.moves])


def test_a_tree_stays_readable_and_shows_only_a_winner(draw, certify):
    top = solver.tree(TICTACTOE, certificate=draw)
    assert top.nodes <= 100 < solver.tree(TICTACTOE, certificate=draw, depth=top.depth + 1).nodes
    assert ElementTree.fromstring(top.svg()).tag.endswith("svg")
    lost = solver.tree(TICTACTOE, certificate=certify(TICTACTOE, O_LOSES))
    assert [root["bound"] for root in lost.as_dict()["roots"]] == ["upper"]
    assert "strategy of min" in str(lost)
    with pytest.raises(solver.SolverError, match="takes only a depth"):
        solver.tree(TICTACTOE, moves="1", certificate=draw)


def test_a_tree_marks_what_is_trusted(certify):
    path = certify(TICTACTOE, trust="symmetry")
    picture = solver.tree(TICTACTOE, certificate=path, trust="symmetry")
    assert "trusted" in str(picture) and 'class="trusted"' in picture.svg()


def test_an_export_alone_holds_the_draw(draw, tmp_path):
    for name in ("moves.csv", "moves.JSON"):
        assert main(["verify", "tictactoe", str(draw), "--output", str(tmp_path / name)]) == 0
    rows = json.loads((tmp_path / "moves.JSON").read_text())["moves"]
    as_text = [{name: str(cell) for name, cell in row.items()} for row in rows]
    assert [*csv.DictReader((tmp_path / "moves.csv").read_text().splitlines())] == as_text
    read = [(solver.read_position(TICTACTOE, row["position"]), row) for row in rows]
    assert all(position.player == row["player"] for position, row in read)
    book = {position.state.tobytes(): row["move"] for position, row in read}
    start = solver.read_position(TICTACTOE)
    assert [worst_score(lambda at: book[at.state.tobytes()], p, start) for p in (0, 1)] == [0, 0]


def test_a_false_certificate_is_not_used(draw, tmp_path):
    false = with_header(draw, tmp_path / "false.cert", lambda claim: claim.update(value=1))
    assert not solver.verify(TICTACTOE, false, output=tmp_path / "moves.csv").passed
    assert not (tmp_path / "moves.csv").exists()
    with pytest.raises(solver.SolverError, match="does not prove"):
        solver.agent(TICTACTOE, f"certificate={false}")
    with pytest.raises(solver.SolverError, match="does not prove"):
        solver.tree(TICTACTOE, certificate=false)


def test_limits_are_refused_from_the_header(draw, tmp_path):
    vast = with_header(draw, tmp_path / "v.csv", lambda c: c["strategies"][0].update(moves=10**8))
    with pytest.raises(solver.SolverError, match="is 20,000,000"):
        solver.agent(TICTACTOE, f"certificate={vast}")
    for output, reason in [("a.csv", "is 1,000,000"), ("a.txt", "csv or"), ("v.csv", "overwrite")]:
        with pytest.raises(solver.SolverError, match=reason):
            solver.verify(TICTACTOE, vast, output=tmp_path / output)
