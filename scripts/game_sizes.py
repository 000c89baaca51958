"""The sizes of well-known games, and what visiting every position would take on this machine."""

import solver
from pipes import end_with_the_reader

end_with_the_reader()
print(solver.sizes())
