import random

import pytest

import solver
from solver.tools.match import GameRecord, score_interval

TICTACTOE, KALAH = solver.load("tictactoe"), solver.load("kalah:4,3")


def test_perfect_play_never_loses_tictactoe():
    played = solver.match(TICTACTOE, "perfect", "random", games=100, opening_plies=0)
    assert played.losses == 0 and played.wins > 70 and played.interval[0] > 0.5
    assert solver.match(TICTACTOE, "perfect", "perfect", games=2, opening_plies=0).draws == 2


def test_the_seed_decides_the_match():
    one, same, other = (
        solver.match(KALAH, "depth=3", "random", games=10, seed=seed) for seed in (1, 1, 2)
    )
    assert one.as_dict() == same.as_dict() and one.records != other.records


def test_each_agent_makes_its_own_moves_and_the_records_replay():
    def lowest(position):
        return min(position.moves)

    played = solver.match(KALAH, lowest, lambda p: int(max(p.moves)), games=20, opening_plies=3)
    for record in played.records:
        position = solver.read_position(KALAH, moves=record.moves[:3])
        for move in record.moves[3:]:
            assert move == (min if position.player == record.side else max)(position.moves)
            position = position.play(move)
        assert record.margin == position.score * (1 - 2 * record.side)
    openings = [record.moves[:3] for record in played.records]
    assert openings[::2] == openings[1::2] and len({*openings}) == 10
    assert [record.side for record in played.records] == [0, 1] * 10


def test_an_agent_is_level_with_itself():
    played = solver.match(KALAH, "depth=3", "depth=3", games=20)
    assert (played.score, played.mean_margin, played.distinct_games) == (0.5, 0, 10)


def test_replays_are_not_evidence():
    few, many = (
        solver.match(KALAH, "depth=6", "depth=1", games=games, opening_plies=0) for games in (2, 30)
    )
    assert many.distinct_games == 2 and many.interval == pytest.approx(few.interval)
    assert many.interval[0] < 0.5 < many.interval[1]


def pairs(margins):
    return [
        GameRecord(side=side, moves=(str(number),), margin=margin, finished=True)
        for number, pair in enumerate(margins)
        for side, margin in enumerate(pair)
    ]


def test_the_interval_starts_at_agresti_and_coulls_when_pairs_are_won_or_lost_whole():
    assert score_interval(pairs([(1, 1)] * 8 + [(-1, -1)] * 2)) == pytest.approx(
        (0.4794, 1), abs=1e-4
    )


@pytest.mark.parametrize("weights", [(1, 0, 1), (1, 8, 1), (0, 1, 9), (2, 3, 5)])
def test_the_interval_covers_the_true_score(weights):
    chance, truth, covered = random.Random(0), (weights[1] / 2 + weights[2]) / sum(weights), 0
    for _ in range(400):
        lower, upper = score_interval(
            pairs(chance.choices([(-1, -1), (1, -1), (1, 1)], weights, k=30))
        )
        covered += lower <= truth <= upper
    assert covered >= 0.93 * 400


def test_openings_are_never_over():
    played = solver.match(TICTACTOE, "random", "random", games=40, opening_plies=8)
    assert {len(record.moves) for record in played.records} == {9}
    with pytest.raises(solver.InputError, match="fewer opening plies"):
        solver.match(TICTACTOE, "random", "random", opening_plies=9)


def test_draws_by_rule_and_by_length():
    def shuffle(position):
        return next(m for m in ("g1f3", "g8f6", "f3g1", "f6g8") if m in position.moves)

    options = {"games": 2, "opening_plies": 0}
    repeated = solver.match(solver.load("chess"), shuffle, shuffle, **options)
    assert (repeated.draws, repeated.unfinished, len(repeated.records[0].moves)) == (2, 0, 8)
    cut = solver.match(KALAH, "random", "random", max_plies=2, **options)
    assert (cut.draws, cut.unfinished, len(cut.records[0].moves)) == (2, 2, 2)


def test_an_agent_cannot_change_the_game():
    def scribble(position):
        move = min(position.moves)
        position.state[...] = 0
        return move

    tidy = solver.match(KALAH, lambda position: min(position.moves), "random", games=4)
    assert solver.match(KALAH, scribble, "random", games=4).records == tidy.records


def test_the_command(command, tmp_path):
    file = tmp_path / "my agents.py"
    file.write_text(
        "def chatty(p):\n    print('hm')\n    return min(p.moves)\n"
        "def broken(p):\n    return {}['x']\n"
        "def silent(p):\n    pass\n"
    )
    found = command.json("match", "tictactoe", f"{file}:chatty", "random", "--games", 6)
    assert found["wins"] + found["draws"] + found["losses"] == len(found["records"]) == 6
    assert "95% interval" in command.text("match", "kalah:4,3", "random", "random")
    assert "line 5: KeyError" in command.error("match", "tictactoe", f"{file}:broken", "random")
    assert "'None' is not legal" in command.error("match", "tictactoe", "random", f"{file}:silent")
    for flags in ("--games 3", "--games 0", "--seed x", "--max-plies 0", "--position XXXOO...."):
        command.error("match", "tictactoe", "random", "random", *flags.split())


def test_a_seed_keeps_its_openings():
    played = solver.match(solver.load("tictactoe"), "random", "random", games=20, seed=4)
    assert (
        " ".join("".join(record.moves[:2]) for record in played.records[::2])
        == "29 74 58 49 72 23 68 79 25 59"
    )
