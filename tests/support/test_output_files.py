"""An output file is whole or as it was, and other kinds of output still work."""

import os
import resource
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import solver
from solver.special.blotto.plan_files import write_mixture
from solver.support import plots
from solver.support.files import check_writable, writing
from solver.support.reports import write_csv

from helpers import ROOT


def labels():
    return solver.label(solver.load("tictactoe"), ["X........"]).save


def plot():
    figure, _ = plots.log_panels("time")
    return lambda path: plots.save(figure, path)


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("labels.csv", labels),
        ("labels.npz", labels),
        ("tree.svg", lambda: solver.tree([[1, 2], [3]]).save),
        ("plot.png", plot),
        ("mixture.csv", lambda: lambda path: write_mixture(path, [[1, 2]], [1.0])),
    ],
)
def test_a_full_disk_keeps_the_old_file(tmp_path, name, make):
    (folder := tmp_path / "out").mkdir()
    (path := folder / name).write_text("old")
    save, limits = make(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20, limits[1]))
    try:
        with pytest.raises(solver.InputError, match="cannot write"):
            save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_text() == "old" and [*folder.iterdir()] == [path]
    save(path)
    assert path.stat().st_size > 20 and [*folder.iterdir()] == [path]


def test_ctrl_c_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), writing(tmp_path / "new") as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert not [*tmp_path.iterdir()]


def test_links_and_permissions_are_kept(tmp_path):
    (link := tmp_path / "link").symlink_to(real := tmp_path / ("long" * 63))
    check_writable(link)
    assert not real.exists()
    write_csv(link, [[1]])
    (usual := tmp_path / "usual").touch()
    assert real.stat().st_mode == usual.stat().st_mode
    real.chmod(0o640)
    write_csv(link, [[2]])
    assert link.is_symlink() and real.read_text() == "2\n"
    assert stat.S_IMODE(real.stat().st_mode) == 0o640


def test_what_cannot_be_written_is_refused_early(tmp_path):
    for path in (tmp_path, tmp_path / "no" / "file", f"{tmp_path}/folder/", "", "a\0", 3):
        with pytest.raises(solver.InputError, match="cannot write"):
            check_writable(path)


def test_a_named_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    check_writable(pipe)
    with ThreadPoolExecutor() as pool:
        received = pool.submit(pipe.read_text)
        write_csv(pipe, [[1, 2]])
    assert received.result() == "1,2\n" and pipe.is_fifo()


def test_standard_output_that_goes_to_a_file(tmp_path):
    script = (
        "from solver.support.reports import write_csv\n"
        "print(1); write_csv('/dev/stdout', [[2]]); print(3)"
    )
    (log := tmp_path / "log").write_text("0\n")
    with log.open("a") as output:
        subprocess.run([sys.executable, "-c", script], stdout=output, cwd=ROOT, check=True)
    assert log.read_text() == "0\n1\n2\n3\n"
