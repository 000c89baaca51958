import json
import shlex

import pytest

from helpers import run_python


def test_solve_in_json_and_in_words(command):
    result = command.json("solve", "kalah:4,3", "--all-moves")
    assert (result["value"], result["exact"], result["outcome"]) == (6, True, "win")
    assert result["moves"] == {"1": -6, "2": 6, "3": 2, "4": -2}
    assert result["best_move"] == result["line"][0] == "2"
    assert "The first player wins by 6" in command.text("solve", "Kalah(4, 3)")
    assert "X wins in 5 plies" in command.text("solve", "tictactoe", "--moves", "1 2")


def test_games_and_blotto(command):
    assert "kalah:HOLES,SEEDS" in command.text("games")
    assert command.json("blotto", "count", "--units", 10, "--fields", 4)["count"] == 286
    plans = command.text("blotto", "list", "--units", 10, "--fields", 4).split()
    assert [*plans[:3], plans[-1]] == ["10,0,0,0", "9,1,0,0", "9,0,1,0", "0,0,0,10"]
    some = command.json("blotto", "list", "--units", 100, "--fields", 10, "--limit", 2)
    assert some["plans"] == [[100] + [0] * 9, [99, 1] + [0] * 8]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("solve backgammon", "unknown game"),
        ("solve kalah:6", "kalah:HOLES,SEEDS"),
        ("solve kalah:6,-4", "from 1 to 21"),
        ("solve kalah:99999999999999999999,4", "from 1 to 8"),
        ("solve kalah:6,4,capture=always", "standard, empty or none"),
        ("solve mnk:9,9,5", "from 1 to 7"),
        ("solve tictactoe --moves '5 5'", "move 2: '5' is not legal"),
        ("solve tictactoe --position XXX......", "as many stones"),
        ("solve tictactoe --position XXXOOO...", "cannot arise"),
        ("solve kalah:2,2 --position '1 -1 0 1 1 0'", "number 2"),
        ("solve kalah:2,2 --position '200 200 0 1 1 0'", "at most 255"),
        ("solve tictactoe --table 900TB", "is free"),
        ("solve kalah:6,4 --database 60", "is free"),
        ("solve tictactoe --seconds nan", "seconds"),
        ("solve tictactoe --threads many", "threads"),
        ("solve tictactoe --input missing.txt", "cannot read"),
        ("blotto count --units -1 --fields 4", "units"),
        ("blotto list --units 100 --fields 10", "--limit"),
        ("resolve", "invalid choice"),
    ],
)
def test_bad_input_gets_one_line(command, arguments, said):
    assert said in command.error(*shlex.split(arguments))


def test_a_batch_keeps_its_good_lines(command, tmp_path):
    (path := tmp_path / "boards.txt").write_text("X........\nXXXX.....\n\nxo.......\n")
    status, output, errors = command("solve", "tictactoe", "--input", path, "--json")
    results = [*map(json.loads, output.splitlines())]
    assert [(r["line_number"], r["value"]) for r in results] == [(1, 0), (4, 1)]
    assert status == 2 and errors.startswith("solver: line 2: ")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("1 2 0 2 1 0\r\n2 2 0 2 2 0\r\n", "utf-8-sig"),
        ("1,2,0,2,1,0\r2,2,0,2,2,0", "utf-16"),
        ("Études\n\nname;position\ncafé;1 2 0 2 1 0\nb;2 2 0 2 2 0\n;\n", "cp1252"),
        ('position,value\n"1,2,0,2,1,0",9\n"2,2,0,2,2,0",9\n', "utf-8"),
        ("a,1,2,0,2,1,0,fine\nb,2,2,0,2,2,0,\n", "utf-8"),
    ],
)
def test_files_as_people_save_them(command, tmp_path, text, encoding):
    (path := tmp_path / "positions.csv").write_bytes(text.encode(encoding))
    lines = command.text("solve", "kalah:2,2", "--input", path, "--json").splitlines()
    assert [json.loads(line)["position"] for line in lines] == ["1 2 0 2 1 0 1", "2 2 0 2 2 0 1"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("solve_tictactoe.py", ["A draw", "549,946", "19,683"]),
        ("solve_kalah.py 4 3", ["wins by 6", "In theory"]),
        ("enumerate_blotto.py", ["(9, 0, 1, 0)", "Listed 286"]),
    ],
)
def test_scripts(arguments, said):
    output = run_python(*f"scripts/{arguments}".split())
    assert all(words in output for words in said), output
