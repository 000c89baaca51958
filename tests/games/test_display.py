"""Boards and results in a notebook."""

import dataclasses
import html

import pytest

import solver

GAME = solver.load("tictactoe")


def result(position):
    return solver.Result(
        position=position, value=0, lower=0, upper=0, exact=True, outcome="draw", best_move="<i>"
    )


def test_users_text_is_escaped():
    game = dataclasses.replace(GAME, notation=solver.Notation(draw=lambda state: "<b>&"))
    position = solver.read_position(game)
    for shown in (position, result(position)):
        page = shown._repr_html_()
        assert "&lt;b&gt;&amp;" in page and page.count("<") == 2


def test_a_results_repr_is_short():
    assert repr(result(solver.read_position(GAME))) == (
        "<Result of tictactoe: value=0, exact=True, best_move='<i>'>"
    )


def test_what_ipython_shows():
    formatter = pytest.importorskip("IPython.core.formatters").DisplayFormatter()
    position, count = solver.read_position(GAME, "XO......."), solver.Count(by_ply=(1,), total=1)
    for shown, words in [(position, position.draw()), (count, str(count))]:
        forms, _ = formatter.format(shown)
        assert forms["text/plain"] == words and words in html.unescape(forms["text/html"])
    assert formatter.format([position])[0]["text/plain"] == repr([position])
    assert formatter.format(solver.tree([1, 2]))[0]["image/svg+xml"].startswith("<svg")
