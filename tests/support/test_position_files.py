"""Files of positions: no row is dropped, cut short or joined in silence."""

import pytest

import solver
from solver.support.reading.position_files import read_positions

pytestmark = pytest.mark.filterwarnings("error")

C4, KALAH, TICTACTOE = "connect4:5,4", "kalah:2,2", "tictactoe"
BAD = None


@pytest.fixture
def read(tmp_path):
    def read(name, text):
        (tmp_path / "positions").write_text(text)
        lines = read_positions(solver.load(name), tmp_path / "positions")
        return [line.position and line.position.state.tolist() for line in lines]

    return read


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (C4, "id,moves\n1,3344\n2,12121\n3,2233", ["3344", "12121", "2233"]),
        (C4, "id,moves\n1,3\n2,4", ["3", "4"]),
        (C4, "id moves\n4 3344\n2 12", ["3344", "12"]),
        (C4, "id,moves\n1,3344\n2,3,3,4\n3,", ["3344", BAD, BAD]),
        (C4, "moves,player\n334,2\n331,2", ["334", "331"]),
        (C4, "line,value\n3344,1\n12,1", ["3344", "12"]),
        (C4, ",moves\n0,3344.0\n1,12.0", ["3344", "12"]),
        (C4, "1,3344\n2,12121\n3,2293", ["3344", "12121", BAD]),
        (C4, "moves,level\n3344,easy\n22,average", ["3344", "22"]),
        (C4, "3344 1\n12121 -2", ["3344", "12121"]),
        (C4, "3,3,4,4\n1,2\n1,9", ["3344", "12", BAD]),
        (C4, "3 3 4 4\n1 2", ["3344", "12"]),
        (C4, "#N/A\n3344\n#REF!\n# A note", [BAD, "3344", BAD]),
        (TICTACTOE, "name,position\nfirst,XO......\nsecond,X...O....", [BAD, "X...O...."]),
        (TICTACTOE, "name,position\nfirst,unknown\nsecond,X...O....", [BAD, "X...O...."]),
        (
            TICTACTOE,
            "id,position,note\n1,X........,a\n2,XO.......,b\n3,.X.......,c",
            ["X........", "XO.......", ".X......."],
        ),
        (TICTACTOE, "first,XO......\nsecond,X...O....", [BAD, "X...O...."]),
        (TICTACTOE, "XO......,no\nX...O....,yes", [BAD, "X...O...."]),
        (TICTACTOE, "```csv\nX...O....\n```", ["X...O...."]),
        (TICTACTOE, "XOA......\nX...O....", [BAD, "X...O...."]),
        (KALAH, "name,a,b,s,c,d,t\nfirst,1.0,2.0,0.0,2.0,1.0,0.0", ["1 2 0 2 1 0"]),
        (KALAH, "a;1,0;2,0;0,0;2,0;1,0;0,0\nb;1,5;2;0;2;1;0", ["1 2 0 2 1 0", BAD]),
        (KALAH, "1,2,0,,2,1,0\n2,2,0,,2,1,0", ["1 2 0 2 1 0", "2 2 0 2 1 0"]),
        (KALAH, "id,a,b,s,c,d,t\n7,1,2,0,2,1,1", ["1 2 0 2 1 1"]),
        (KALAH, "a,b,s,c,d,t,value\n1,2,0,2,1,0,2", ["1 2 0 2 1 0"]),
        (KALAH, "position,player\n1 2 0 2 1 0,2", ["1 2 0 2 1 0 2"]),
        (KALAH, "position,player\n1 2 0 2 1 0,north", [BAD]),
        (KALAH, "position,player\n1 2 0 2 1 0,", [BAD]),
        (KALAH, ",2,0,2,1,0,2\n1,2,0,2,1,0,2", [BAD, "1 2 0 2 1 0 2"]),
        (KALAH, "1E+00,2,0,2,1,0", ["1 2 0 2 1 0"]),
        (KALAH, "a,b,s,c,d,t,player\n1,2,0,2,1,0,2\n1,2,0,2,1,0,", ["1 2 0 2 1 0 2", BAD]),
        (C4, 'moves,comment\n3344,"Like\n12"\n22,', ["3344", "22"]),
        (KALAH, "a,1,2,0,2,1,0,2\nb,x,2,0,2,1,0,2\nc,1,,0,2,1,0,2", ["1 2 0 2 1 0 2", BAD, BAD]),
        (TICTACTOE, "board,turn\nXO.......,O\nXO.......,X", ["XO.......:O", "XO......."]),
        (TICTACTOE, "X..\n.O.\n...\nXO.\n...\n...", ["X...O....", "XO......."]),
        (TICTACTOE, "XXX\n...\n...\n\nXO.\n...\n...\n\nX........", [BAD, "XO.......", "X........"]),
        (TICTACTOE, "a,b,c,d,e,f,g,h,i,class\n1,0,0,0,-1,0,0,0,0,1", ["X...O...."]),
        (KALAH, "1,2,0,2,1,0,2\n1,,0,2,1,0,2", ["1 2 0 2 1 0 2", BAD]),
        (KALAH, "a,1,2,0,2,1,0\nb,1,2,0,2,1,0,2", ["1 2 0 2 1 0", "1 2 0 2 1 0 2"]),
    ],
)
def test_each_row_is_read_or_reported(read, name, text, expected):
    game = solver.load(name)
    states = [each and solver.read_position(game, each).state.tolist() for each in expected]
    assert read(name, text) == states


@pytest.mark.parametrize("text", ["3344,1\n1212,1", "3344,1212\n2233,1122"])
def test_two_ways_to_read_a_file_are_refused(read, text):
    with pytest.raises(solver.InputError, match="could be"):
        read(C4, text)


def test_a_total_is_no_position(read):
    rows = "x,1,2,0,2,1,0\ny,1,2,0,2,1,0\n"
    assert len(read(KALAH, rows + "Total,2,4,0,4,2,0")) == 2
    assert [*map(bool, read(KALAH, rows + "Total,2,4,0,4,2,1"))] == [True, True, False]
    assert [*map(bool, read(KALAH, rows + "Max,1,2,0,2,1,0"))] == [True, True, True]


@pytest.mark.parametrize(
    "names",
    [
        "p2,p1,s1,q1,q2,s2",
        "s1,s2,p1,p2,q1,q2",
        "store,a,b,c,d,e",
        "turn,a,b,s,c,d,t",
        "b1,b2,s,a1,a2,t",
    ],
)
def test_columns_in_another_order_are_refused(read, names):
    with pytest.raises(solver.InputError, match="not in the order"):
        read(KALAH, names + "\n" + ",".join("1" for _ in names.split(",")))


def test_a_title_is_no_position(read):
    assert len(read(TICTACTOE, "My puzzles\nname,board\na,X........")) == 1


@pytest.mark.parametrize("verb", [["label"], ["solve"], ["search", "--depth", 1]])
def test_every_verb_reports_a_mistyped_first_row(command, tmp_path, verb):
    (path := tmp_path / "a.csv").write_text("name,position\nfirst,XO......\nsecond,X...O....\n")
    status, output, errors = command(*verb, TICTACTOE, "--input", path, "--json")
    assert (status, len(output.splitlines())) == (2, 1) and errors.startswith("solver: line 2: ")
