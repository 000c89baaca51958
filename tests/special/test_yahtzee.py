import contextlib
import json
import random
import signal
import threading

import pytest

import solver
from games.yahtzee import JOKERS, reachable_turn_starts, two_player_positions
from solver.yahtzee import BOXES, Scorecard, solve

from helpers import reference, run_python
from naive_yahtzee import UPPER, Naive, keeps

KNOWN = reference("yahtzee")


def close(value):
    return pytest.approx(value, abs=1e-10, rel=0)


@pytest.mark.parametrize("row", KNOWN["solitaire"], ids=lambda row: f"{row['value']:.3f}")
def test_solitaire(command, row):
    flags = [f"--{key.replace('_', '-')}={row[key]}" for key in row if key != "value"]
    assert command.json("yahtzee", *flags)["value"] == close(row["value"])


def test_the_default_is_the_forced_joker(command):
    assert "254.5877" in command.text("yahtzee")


def test_one_box():
    for box, value in KNOWN["one_box_no_bonuses"].items():
        found = solve(Scorecard([box]), joker="none", yahtzee_bonus=0, upper_bonus=0)
        assert found.value == close(value)


def test_counts():
    assert reachable_turn_starts() == KNOWN["reachable_turn_starts"]
    assert two_player_positions() == 786_432**2 * 3151 * 1681


@pytest.mark.parametrize(
    "row",
    [*KNOWN["two_player"][:-1], pytest.param(KNOWN["two_player"][-1], marks=pytest.mark.slow)],
)
def test_two_players(command, row):
    card = [f"open={','.join(row['open'])}", f"upper-total={row['upper_total']}"]
    flags = [prefix + flag for prefix in ("--", "--opponent-") for flag in card]
    assert command.json("yahtzee", *flags)["value"] == pytest.approx(row["value"], abs=1e-6)


def random_card(chance, size):
    """A scorecard near the upper bonus, in the product's form and in the oracle's."""
    boxes = chance.sample(BOXES, size)
    upper = sum(n * chance.randint(2, 4) for n, box in enumerate(UPPER, 1) if box not in boxes)
    fifty = "yahtzee" not in boxes and chance.random() < 0.5
    scorecard = Scorecard(boxes, upper_total=upper, yahtzee_scored=fifty)
    return scorecard, (frozenset(boxes), upper, fifty)


def check_against_oracle(seed, size, other_size):
    chance = random.Random(seed)
    rules = {"joker": JOKERS[seed % 3], "yahtzee_bonus": chance.choice([100, 7]), "upper_bonus": 35}
    scorecard, card = random_card(chance, size)
    opponent, other = (None, None) if other_size is None else random_card(chance, other_size)
    lead = 0 if other is None else chance.randint(-15, 15) + 12 * (other_size - size)
    naive, state = Naive(**rules), (card, other, lead)
    question = {"opponent": opponent, "lead": lead, **rules}
    assert solve(scorecard, **question).value == close(naive.start(*state))
    for left in range(3 if size else 0):
        for dice in (tuple(sorted(chance.choices(range(1, 7), k=5))), (chance.randint(1, 6),) * 5):
            expected = naive.boxes(state, dice)
            if left:
                expected |= {keep: naive.keep(state, keep, left) for keep in keeps(dice) - {dice}}
            found = solve(scorecard, roll=dice, rolls_left=left, **question)
            assert {each.box or each.keep: each.value for each in found.choices} == close(expected)
            assert found.value == close(naive.roll(state, dice, left))


@pytest.mark.parametrize("seed", range(9))
def test_solitaire_against_the_oracle(seed):
    check_against_oracle(seed, 1 + seed // 3, None)


@pytest.mark.parametrize("sizes", [(0, 0), (0, 2), (2, 0), (1, 1)], ids=str)
def test_endgames_against_the_oracle(sizes):
    check_against_oracle(3 * sizes[0] + sizes[1], *sizes)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_longer_endgames_against_the_oracle(seed):
    check_against_oracle(100 + seed, *[(2, 1), (1, 2), (2, 2), (3, 0)][seed % 4])


@pytest.mark.parametrize(
    ("joker", "boxes", "allowed"),
    [
        ("forced", "ones fours full_house", {"fours": 20}),
        ("forced", "ones full_house", {"full_house": 25}),
        ("forced", "ones twos", {"ones": 0, "twos": 0}),
        ("free", "fours full_house", {"fours": 20, "full_house": 0}),
        ("free", "ones full_house", {"ones": 0, "full_house": 25}),
        ("none", "ones full_house", {"ones": 0, "full_house": 0}),
    ],
)
def test_jokers(joker, boxes, allowed):
    found = solve(Scorecard(boxes), roll="44444", rolls_left=0, joker=joker)
    assert {choice.box: choice.points for choice in found.choices} == allowed


def test_threads_change_nothing():
    card = Scorecard("ones yahtzee chance", upper_total=60)
    for opponent in (None, card):
        assert len({solve(card, opponent=opponent, threads=n).value for n in (1, 3)}) == 1


def test_a_lead_beyond_reach():
    card = Scorecard("ones chance")
    assert solve(card, opponent=card, lead=500).value == close(1)
    assert solve(card, opponent=card, lead=-500).value == close(0)


def test_the_kernels_as_plain_python():
    card = Scorecard("ones yahtzee", upper_total=60)
    flags = ["--open=ones,yahtzee", "--upper-total=60", "--json"]
    for extra, opponent in [([], None), (["--opponent-open=twos"], Scorecard("twos"))]:
        output = run_python("-m", "solver", "yahtzee", *flags, *extra, NUMBA_DISABLE_JIT=1)
        assert json.loads(output)["value"] == close(solve(card, opponent=opponent).value)


def test_an_interrupt_stops_the_threads():
    card = Scorecard(BOXES[7:])
    solve(Scorecard("ones"), opponent=Scorecard("ones"))
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        solve(card, opponent=card, threads=1)
    for thread in threading.enumerate():
        if thread.name == "solver":
            thread.join(2)
            assert not thread.is_alive()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--joker wild", "forced, free or none"),
        ("--open sevens", "no box 'sevens'"),
        ("--open ones,ones", "twice"),
        ("--upper-total 5", "cannot add up to 5"),
        ("--open ones --upper-total 1", "cannot add up to 1"),
        ("--yahtzee-scored", "cannot be open"),
        ("--roll 1234", "five dice"),
        ("--roll 12347", "a die must be"),
        ("--roll 12345 --rolls-left 3", "from 0 to 2"),
        ("--rolls-left 1", "need a roll"),
        ("--open= --roll 12345", "is full"),
        ("--lead 5", "needs an opponent"),
        ("--opponent-upper-total 5", "needs --opponent-open"),
        ("--opponent-open x", "for the opponent"),
        ("--upper-bonus -1", "the upper bonus"),
        ("--threads 0", "threads"),
        (f"--opponent-open {','.join(BOXES)}", "positions needs"),
    ],
)
def test_refusals(command, flags, message):
    assert message in command.error("yahtzee", *flags.split())


def test_boxes_as_people_type_them():
    typed = Scorecard("[Chance; Three of a Kind, full-house LARGE straight]")
    assert typed == Scorecard(["three_kind", "full_house", "large_straight", "chance"])


def test_fuzzed_text_is_read_or_refused():
    chance, accepted = random.Random(0), 0
    pieces = [*BOXES, *"1234567 ,;-_[\n\0é٣", "full", "12345"]
    for _ in range(500):
        text = "".join(chance.choices(pieces, k=chance.randrange(4)))
        with contextlib.suppress(solver.InputError):
            assert {*Scorecard(text).open} <= {*BOXES}
            accepted += 1
        with contextlib.suppress(solver.InputError):
            assert solve(Scorecard("chance"), roll=text, rolls_left=0).value == 15
    assert accepted


@pytest.mark.parametrize(
    "card",
    [
        "Aces, Twos, Threes, Fours, Fives, Sixes, 3 of a Kind, 4 of a Kind, Full House, "
        "Sm. Straight, Lg. Straight, YAHTZEE, Chance",
        "1s 2's 3s 4s 5s 6s 3-of-a-kind four of a kind FullHouse SM STRAIGHT lg.str. "
        "yahtzee chance",
    ],
)
def test_boxes_as_cards_print_them(card):
    assert Scorecard(card).open == BOXES


def test_aces(command):
    assert command.json("yahtzee", "--open", "Aces")["value"] == pytest.approx(2.1065, abs=1e-4)
    assert "listed twice" in command.error("yahtzee", "--open", "Aces, ones")
    assert "no box 'straight'" in command.error("yahtzee", "--open", "Straight")
