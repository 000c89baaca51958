"""A sample of the generated games, and checks on the generator. `make test-generated` runs more."""

import dataclasses
import json
import subprocess

import numpy as np
import pytest

import solver
from games.base.user_files import run_file

from builds import BUILDS
from generated import __main__ as runner
from generated import designs, forms
from generated.comparing import POSITIONS, choose_cases, define
from generated.naive import Naive, Situation, cells_of
from generated.snippets import HOMES, IDIOMS, OBSTACLES, REWRITTEN, SLIPS
from generated.trials import compare
from generated.twisted_sources import save
from generated.twists import MEDDLERS, SET_OF_MOVES, TRIAL_MOVE, Twist, twist_of

DESIGNS = [designs.design_of(seed) for seed in range(300)]

# Each seed, with what it was chosen for.
SAMPLE = {
    7: {},  # Its hash folds to a constant unless signed products wrap.
    9: {"key": "small or NO_KEY", "bounds": "timed", "canonical": True, "extra_turns": True},
    87: {"key": "pair or NO_KEY", "banked": True, "dimensions": 2, "final_score": 9},
    49: {"repetition": "draw", "reversible": "clock", "is_drawn": True, "mixer": "wrapping"},
    56: {"repetition": "forbidden", "compared": "board", "dtype": "bool", "priority": "move"},
    38: {"repetition": "forbidden", "compared": "board", "reversible": "gate"},  # A pass at 0.
}


@pytest.mark.parametrize("seed", SAMPLE)
def test_a_compiled_game_agrees_with_the_naive_solver(seed, tmp_path):
    assert SAMPLE[seed].items() <= dataclasses.asdict(DESIGNS[seed]).items()
    build = {7: "specialised", 38: "changing"}.get(seed, "general")
    assert compare(DESIGNS[seed], Twist(), tmp_path, build, certifies=False) == (POSITIONS, [])


@pytest.mark.slow
@pytest.mark.parametrize("seed", SAMPLE)
def test_so_do_its_certificates_and_other_builds(seed, tmp_path):
    assert compare(DESIGNS[seed], Twist(), tmp_path, BUILDS[seed % 3]) == (POSITIONS, [])


# One seed of each kind, with what it was chosen for.
TWISTED = {
    4: "python (negative power, uint32 hash)",
    9: "faulty (int8 sum)",
    25: "claim (key)",
    3: "edit (module in a class)",
    83: "chance (set of moves)",
}


@pytest.mark.slow
@pytest.mark.parametrize("seed", [2015, 2022], ids=["padded, as Python", "false bounds and a ban"])
def test_games_that_have_found_faults(seed, tmp_path):
    design = designs.design_of(seed)
    assert compare(design, twist_of(design), tmp_path, "general", certifies=False).differences == []


@pytest.mark.parametrize("seed", TWISTED, ids=TWISTED.values())
def test_a_twisted_game_gets_no_wrong_answer(seed, tmp_path):
    twist = twist_of(DESIGNS[seed])
    assert str(twist) == TWISTED[seed]
    assert compare(DESIGNS[seed], twist, tmp_path, "general", certifies=False).differences == []


def test_every_form_is_chosen():
    chosen = [twist.form for twist in map(twist_of, DESIGNS) if twist.form]
    assert {form.listing for form in chosen} == {None, *forms.LISTINGS}
    assert {form.moves for form in chosen} == {*forms.MOVES}
    assert {name for form in chosen for name in form.snippets} == {*REWRITTEN, *OBSTACLES}
    assert forms.EVERYWHERE in {form.site for form in chosen}


FORMED = {
    "compiled": forms.Form(listing="yielded", moves="pairs", snippets=("queue", "optional")),
    "as Python": forms.Form(listing="set", moves="strings", snippets=("class",), site="read"),
}


@pytest.mark.parametrize("name", FORMED)
def test_a_game_in_another_form_agrees_with_the_naive_solver(name, tmp_path, recwarn):
    report = compare(DESIGNS[9], Twist(form=FORMED[name]), tmp_path, "general", certifies=False)
    assert report == (POSITIONS, [])
    assert any("as Python" in str(each.message) for each in recwarn) == (name == "as Python")


def test_every_twist_is_chosen():
    twists = [*map(twist_of, DESIGNS)]

    def features(*kinds):
        return {name for twist in twists if twist.kind in kinds for name in twist.features}

    assert features("python") >= {*IDIOMS, SET_OF_MOVES, TRIAL_MOVE}
    assert features("faulty") == {*SLIPS, *MEDDLERS}
    assert features("claim") == {"key", "canonical", "bounds", "candidates", "banked", "max_score"}
    assert features("edit", "python") >= {*HOMES}
    assert len({(each.players, each.heaviest) for each in twists if each.kind == "chance"}) == 6


def odd_rolls(kind, feature, folder, **options):
    """What a game's snippet makes of some numbers, as plain Python."""
    names = run_file(save(DESIGNS[0], Twist(kind=kind, features=(feature,)), folder, **options))
    return [names["odd_roll"](0, stage, node, 0) for stage in range(8) for node in range(8)]


@pytest.mark.parametrize("idiom", IDIOMS)
def test_an_idiom_is_sound_python(idiom, tmp_path):
    assert min(odd_rolls("python", idiom, tmp_path)) >= 0


@pytest.mark.parametrize("slip", SLIPS)
def test_a_slip_is_a_fault_in_python(slip, tmp_path):
    faults = ArithmeticError, LookupError, NameError, ValueError
    with np.errstate(over="raise"), pytest.raises(faults):
        odd_rolls("faulty", slip, tmp_path)


@pytest.mark.parametrize("home", HOMES)
def test_an_edit_changes_the_rules(home, tmp_path):
    assert odd_rolls("edit", home, tmp_path) != odd_rolls("edit", home, tmp_path, is_edited=True)


@pytest.mark.parametrize(
    ("field", "options"),
    {
        "dtype": designs.DTYPES,
        "dimensions": (1, 2, 3),
        "mixer": designs.MIXERS,
        "numbering": designs.NUMBERINGS,
        "score_scale": (1, 2),
        "key": (None, *designs.KEYS),
        "bounds": (None, "plain", "timed"),
        "priority": (None, "move", "child"),
        "reversible": (None, "gate", "clock"),
        "counters": (0, 1, 2),
        "resets": (None, "stage", "any move", "never"),
        "extra_turns": (False, True),
    }.items(),
)
def test_every_option_is_chosen(field, options):
    assert {getattr(design, field) for design in DESIGNS} == {*options}


def test_the_sources_define_games_of_every_kind():
    games = [define(design)["game"] for design in DESIGNS]
    assert {game.initial.dtype.name for game in games} == {*designs.DTYPES}
    assert {game.initial.ndim for game in games} == {1, 2, 3}
    sizes = {game.initial.nbytes for game in games}
    assert min(sizes) < 8 and 8 in sizes and max(sizes) > 256
    assert {size % 8 for size in sizes} == {*range(8)}

    optional = "is_drawn key bounds priority banked candidates canonical has_move heuristics"
    for name in (*optional.split(), "is_layered", "is_win_loss", "counters"):
        assert {bool(getattr(game, name)) for game in games} == {False, True}, name
    rules = {(r.rule, bool(r.compared), bool(r.reversible)) for g in games if (r := g.repetition)}
    assert len(rules) == 8


@pytest.mark.parametrize("design", [*DESIGNS[:12], DESIGNS[71]], ids=lambda design: design.seed)
def test_a_game_has_many_positions_with_several_values(design):
    names = define(design)
    naive = Naive(names["game"])
    cases = choose_cases(design, naive, names["start"])
    assert len({case.situation for case in cases}) == POSITIONS >= 70
    assert {bool(case.moves) for case in cases} == {False, True}
    assert len({naive.outcome(case.situation) for case in cases}) >= 3


@pytest.mark.parametrize(
    ("rule", "nodes", "outcome"),
    [("draw", 3, (1, 4)), ("draw", 2, (1, 3)), ("draw", 1, (0, None)), ("forbidden", 3, (1, 2))],
)
def test_the_naive_solver_counts_appearances(rule, nodes, outcome):
    """One forced line goes round a ring of boards, and leaves it for a win after a few plies."""

    def moves(state, out):
        out[0] = 0
        return int(state[0] != 9)

    def play(state, move):
        state[0] = 9 if state[1] == max(2, nodes) else (state[0] + 1) % nodes
        state[1] += 1

    game = solver.Game(
        initial=np.array([0, 0]),
        player=lambda state: 0,
        moves=moves,
        play=play,
        score=lambda state: 1,
        repetition=solver.Repetition(rule=rule, compared=1),
    )
    assert Naive(game).outcome(Situation(cells_of(game.initial))) == outcome


def test_the_runner_goes_on_after_a_crash_or_a_hang(monkeypatch, capsys):
    def run(command, **options):
        if "--seed=6" in command:
            raise subprocess.TimeoutExpired(command, options["timeout"])
        report = json.dumps([72, [("wrong", "a value")] * 3 * ("--seed=4" in command)])
        status, output = (-11, "") if "--seed=5" in command else (0, report)
        return subprocess.CompletedProcess(command, status, output, "")

    monkeypatch.setattr(subprocess, "run", run)
    assert runner.main(["--seed=4", "--games=5"]) == 1
    assert capsys.readouterr().out.splitlines()[-4:] == [
        "plain: 1 games, 72 positions, 0 differences",
        "python: 2 games, 144 positions, 3 differences (3 wrong), in seeds 4",
        "faulty: 2 games, 0 positions, 2 differences (1 crash, 1 hang), in seeds 5 6",
        "5 games, 216 positions, 5 differences (3 wrong, 1 crash, 1 hang)",
    ]
    assert runner.main(["--seed=7", "--games=2"]) == 0
