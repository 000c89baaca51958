"""The page in a real browser, from a server and from an exported file."""

import random
from dataclasses import replace

import pytest

import solver

from helpers import ROOT

TICTACTOE = solver.load("tictactoe")
MORRIS = f"{ROOT}/scripts/examples/morris.py"
QUIET = """() => document.querySelector("main").ariaBusy === "false"
    && !document.getElementById("progress").textContent"""


def settled(tab):
    while not tab.evaluate(QUIET):  # The page's policy forbids Playwright's own way to wait.
        tab.wait_for_timeout(10)
    return tab


def visit(tab, address):
    tab.goto(address)
    return settled(tab)


def click(tab, selector):
    tab.click(selector)
    return settled(tab)


def play(tab, *names):
    for name in names:
        click(tab, f'#moves button[data-move="{name}"]')


def press(tab, key):
    tab.keyboard.press(key)
    return settled(tab)


def paste(tab, text):
    tab.fill("#position", text)
    return click(tab, "#go")


def listed(tab):
    return tab.eval_on_selector_all(
        "#moves button:enabled", "all => all.map(b => ({...b.dataset}))"
    )


def assert_as_solved(tab, prover, position):
    """Returns the moves that can be played."""
    if position.is_over:
        return []
    result, moves = prover.solve(position, all_moves=True), listed(tab)
    assert float(tab.get_attribute("#verdict", "data-lower")) == pytest.approx(result.value)
    for move in moves:
        name = move["move"]
        assert float(move["lower"]) == float(move["upper"]) == pytest.approx(result.moves[name])
        if position.game.is_win_loss and result.move_plies.get(name) and result.moves[name]:
            assert int(move["plies"]) == result.move_plies[name]
    if moves and position.player != solver.CHANCE:
        values = [float(move["lower"]) for move in moves]
        assert values == sorted(values, reverse=True) and values[0] == pytest.approx(result.value)
    return [move["move"] for move in moves]


@pytest.fixture
def export(tmp_path):
    def written(game, **options):
        page = solver.explore(game, output=tmp_path / "page.html", threads=1, **options)
        return page, (tmp_path / "page.html").as_uri()

    return written


@pytest.fixture(params=["served", "exported"])
def address_of(request, serve, export):
    return serve if request.param == "served" else lambda game: export(game)[1]


@pytest.mark.parametrize("name", ["tictactoe", "kalah:3,2", "pig:6", "kalah:2,2,pie=true"])
def test_a_game_to_its_end_has_solves_values(tab, address_of, name):
    game, chance = solver.load(name), random.Random(1)
    position, prover = solver.read_position(game), solver.Solver(game, threads=1)
    visit(tab, address_of(game))
    while not position.is_over:
        assert {*assert_as_solved(tab, prover, position)} == {*position.moves}
        play(tab, move := chance.choice([*position.moves]))
        position = position.play(move)
    assert tab.inner_text("#turn") == "The game is over" and not listed(tab)


def test_going_back_and_reloading(tab, address_of):
    visit(tab, address_of(TICTACTOE))
    click(tab, '.live[data-cell="1,1"]')
    play(tab, "2")
    assert tab.url.endswith("#moves=5,2") and tab.inner_text("#result") == "X wins in 5 plies"
    assert press(tab, "ArrowLeft").input_value("#position") == "....X...."
    assert press(tab, "ArrowRight").input_value("#position") == ".O..X...."
    tab.reload()
    assert settled(tab).input_value("#position") == ".O..X...."
    assert click(tab, "#back").inner_text("#result") == "A draw"
    tab.go_back()
    tab.wait_for_selector("text=X wins in 5 plies")


def test_pasting(tab, address_of):
    paste(visit(tab, address_of(TICTACTOE)), "XO. ... ...")
    assert tab.inner_text("#result") == "X wins in 5 plies" and "position=XO" in tab.url
    paste(tab, "XXXXX....")
    assert tab.inner_text("#error") and tab.inner_text("#result") == "X wins in 5 plies"


def test_a_bad_position_gets_its_cause(tab, serve):
    with pytest.raises(solver.InputError) as cause:
        solver.read_position(TICTACTOE, "XXXXX....")
    paste(visit(tab, address := serve(TICTACTOE)), "XXXXX....")
    assert tab.inner_text("#error").lower() == str(cause.value).lower()
    tab.goto("about:blank")
    tab.goto(f"{address}#moves=5,5")
    tab.wait_for_selector("#error:has-text('not legal')")


def test_the_best_line_and_perfect_play(tab, address_of):
    click(visit(tab, address_of(TICTACTOE) + "#moves=1,2,5"), "#follow")
    tab.wait_for_selector("text=The game is over")
    assert tab.inner_text("#result") == "X wins"
    press(tab, "Home").select_option("#engine", "1")
    play(settled(tab), "1")
    tab.wait_for_url("**#moves=1,5")  # The only reply that draws.


def test_dice_show_their_odds(tab, address_of):
    play(visit(tab, address_of(solver.load("pig:6"))), *(["roll"] * (not listed(tab)[5:])))
    assert tab.locator(".odds").all_inner_texts() == ["odds 1/6"] * 6


def test_what_is_not_proven_says_so(tab, serve):
    tab.goto(serve("go:5,5"))
    tab.wait_for_selector("#moves button.unproven")
    assert tab.inner_text("#result").startswith("Not proven") and tab.inner_text("#progress")
    assert not tab.locator(".badge").count() and tab.is_disabled("#forward")
    tab.click('#moves button[data-move="pass"]')
    tab.wait_for_url("**#moves=pass")


def test_a_strategy_meets_every_reply(tab, export):
    game, chance = solver.load("mnk:4,4,3"), random.Random(2)
    page, address = export(game, limit="100KB")
    assert page.holds == "strategy" and page.bytes <= 100 << 10
    position, prover = solver.read_position(game), solver.Solver(game, threads=1)
    visit(tab, address)
    while moves := assert_as_solved(tab, prover, position):
        assert len(moves) == (len(position.moves) if position.player else 1)
        play(tab, move := chance.choice(moves))
        position = position.play(move)
    assert position.score == 1


def test_a_part_says_where_it_ends(tab, export):
    page, address = export(solver.load("kalah:4,3"), limit="50KB", seconds=2)
    assert page.holds == "part" and page.bytes <= 50 << 10
    visit(tab, address)
    while moves := listed(tab):
        play(tab, moves[-1]["move"])
    assert "knowledge ends here" in tab.inner_text("#notice")


def test_a_third_appearance_draws(tab, address_of):
    game = solver.load(f"{MORRIS}:true,false")
    prover, position = solver.Solver(game, threads=1), solver.read_position(game)
    line = []
    while not position.is_over:
        line.append(prover.solve(position).best_move)
        position = position.play(line[-1])
    visit(tab, f"{address_of(game)}#moves={','.join(line)}")
    assert (tab.inner_text("#result"), tab.inner_text("#turn")) == ("A draw", "The game is over")


def test_names_and_drawings_stay_text(tab, address_of):
    markup = "</script><b id=bold>&amp;{x}"
    notation = solver.Notation(
        board=lambda state: [[markup]],
        move_name=lambda state, move: f"{markup}{move}",
        players=(markup, "O"),
    )
    visit(tab, address_of(replace(TICTACTOE, name=markup, notation=notation)))
    click(tab, "#moves button")
    assert not tab.locator("#bold").count()
    for selector in "h1", "#moves .name", "#board text", "#line button":
        assert markup in tab.text_content(selector)


def test_a_notebook_shows_it_in_a_frame(tab):
    tab.set_content(solver.explore(TICTACTOE)._repr_html_())
    frame = tab.frame_locator("iframe")
    frame.locator('#moves button[data-move="1"]').click()
    frame.locator('#moves button[data-move="2"]').click()
    frame.locator("text=X wins in 5 plies").wait_for()


def test_it_fits_a_phone_and_fetches_nothing(tab, export):
    asked, address = [], export(solver.load("kalah:3,2"))[1]
    tab.on("request", lambda request: asked.append(request.url))
    tab.set_viewport_size({"width": 360, "height": 700})
    assert visit(tab, address).evaluate("document.documentElement.scrollWidth") <= 360
    assert asked == [address]


def test_a_round_shows_both_mixes_and_hides_the_first_choice(tab, address_of):
    game = solver.load("goofspiel:3")
    start, views = solver.read_position(game, moves="1 3 1 2"), []
    result = solver.solve(game, start)
    for card in start.moves:
        visit(tab, f"{address_of(game)}#moves=1,3,1,2")
        assert_as_solved(tab, solver.Solver(game), start)
        assert f"play {100 * max(result.strategies[0].values()):.3g}%" in tab.inner_text("#moves")
        play(tab, card)
        views.append((tab.inner_html("main"), tab.input_value("#position"), tab.url.split("#")[1]))
        click(tab, ".live")
        assert "Chance" in tab.inner_text("#turn") and f"1,3,1,2,{card}," in tab.url
        tab.goto("about:blank")
    assert views[0] == views[1]
