"""What a game's author takes from ``solver``. It lives in ``games``, which needs no Numba."""

from games.base.contract import CHANCE as CHANCE
from games.base.contract import NO_KEY as NO_KEY
from games.base.contract import Game as Game
from games.base.contract import Notation as Notation
from games.base.contract import Repetition as Repetition
from games.base.contract import loss_in as loss_in
from games.base.contract import share as share
from games.base.contract import win_in as win_in
from games.base.errors import InputError as InputError
from games.base.errors import LimitError as LimitError
from games.base.errors import RulesError as RulesError
from games.base.errors import SolverError as SolverError
from games.base.position import Position as Position
from games.base.reading import read_position as read_position
from games.base.symmetry import symmetry as symmetry
