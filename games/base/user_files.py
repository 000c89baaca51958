"""Running a user's Python file afresh, and saying in one line what went wrong in it."""

import contextlib
import importlib
import linecache
import os
import re
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from games.base.errors import InputError, LimitError
from games.base.text import quoted, reading

MAX_SOURCE_BYTES = 16 << 20
_MODULE_NAME = "__user_file__"  # Not __main__, so that the file's own script part does not run.
_OWN_PACKAGES = ("games", "solver")
_MAX_MESSAGE = 300
_PACKAGE = "__user_package__"  # The file's folder, for its relative imports.
_RELATIVE_IMPORT = re.compile(rb"^\s*from\s+\.", re.MULTILINE)
_OUR_IMPORT = re.compile(rb"^\s*(import|from)\s+(solver|games\.\w+)\b", re.MULTILINE)
_TO_SUPPLY = {
    "easyAI": "run `pip install easyAI`",
    "pyspiel": "run `pip install open_spiel`",
    "Game": "put alpha-zero-general's Game.py in this folder, or in the one above",
    "games": "put AIMA's games.py in this folder",
}


def run_file(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Run a Python file and return its globals.

    While it runs, it can import the modules beside it, and if it is part of a package, those beside
    that. Neither it nor they stay imported, so the next call sees every edit. An error in it is an
    ``InputError`` that names the line.
    """
    source = _read(path)
    file = Path(path).absolute()
    module = ModuleType(_MODULE_NAME)
    module.__file__ = str(file)
    # Drop cached source lines, or an error would quote a line as it was before an edit. A
    # notebook's cells have no file to read again, so they stay.
    for name in [name for name, entry in linecache.cache.items() if entry[1:2] != (None,)]:
        del linecache.cache[name]
    try:
        with _with_own_games(file, source), _importing_beside(file, module, source):
            exec(compile(source, file, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        missing = error.name if isinstance(error, ImportError) else None
        advice = f"; {_TO_SUPPLY[missing]}" if missing in _TO_SUPPLY else ""
        raise InputError(describe_error(error, file) + advice) from error
    return vars(module)


def describe_error(error: BaseException, file: str | os.PathLike[str] | None = None) -> str:
    """An exception in one line, with the last line of ``file`` that it passed through."""
    places = [(at.filename, at.lineno) for at in traceback.extract_tb(error.__traceback__)]
    message = str(error)
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno))
        message = error.msg
    lines = [line for name, line in places if file and name == os.fspath(file) and line]
    where = [Path(file).name] if file else []
    where += [f"line {lines[-1]}"] if lines else []
    parts = [", ".join(where), type(error).__name__, " ".join(message.split())[:_MAX_MESSAGE]]
    return ": ".join(filter(None, parts))


def file_behind(error: BaseException) -> str | None:
    """The file that ``run_file`` ran, if an exception passed through one of its functions."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if frame.f_globals.get("__name__") == _MODULE_NAME:
            return frame.f_code.co_filename
    return None


def _read(path: str | os.PathLike[str]) -> bytes:
    with reading(path), open(os.fspath(path), "rb") as file:
        source = file.read(MAX_SOURCE_BYTES + 1)
    if len(source) > MAX_SOURCE_BYTES:
        raise LimitError(f"{quoted(path)} is over the limit of {MAX_SOURCE_BYTES >> 20}MB")
    if b"\0" in source:
        raise InputError(f"{quoted(path)} is not Python source; save it as UTF-8 text")
    return source


@contextlib.contextmanager
def _with_own_games(file: Path, source: bytes) -> Iterator[None]:
    """AIMA's module is called ``games`` too. A file that does not use ours gets that."""
    if not file.with_name("games.py").is_file() or _OUR_IMPORT.search(source):
        yield
        return
    ours = sys.modules.pop("games")
    try:
        yield
    finally:
        sys.modules["games"] = ours


@contextlib.contextmanager
def _importing_beside(file: Path, module: ModuleType, source: bytes) -> Iterator[None]:
    folders, before, wrote_no_bytecode = [file.parent], set(sys.modules), sys.dont_write_bytecode
    sys.path.insert(0, str(file.parent))
    above = file.resolve().parent.parent
    signs = file.with_name("__init__.py"), above / "Game.py"  # The last is alpha-zero-general's.
    if any(map(Path.is_file, signs)) or _RELATIVE_IMPORT.search(source):
        module.__package__, sys.modules[_PACKAGE] = _PACKAGE, ModuleType(_PACKAGE)
        sys.modules[_PACKAGE].__path__ = [str(file.parent)]
        if str(above) not in sys.path:
            folders.append(above)
            sys.path.append(str(above))
    sys.modules[_MODULE_NAME] = module  # A dataclass looks its module up.
    # The home that ``@njit(cache=True)`` records for a function whose module is not imported.
    sys.modules.setdefault("<dynamic>", ModuleType("<dynamic>"))
    sys.dont_write_bytecode = True  # Stored bytecode misses an edit made in the same second.
    importlib.invalidate_caches()
    try:
        yield
    finally:
        added = set(sys.modules) - before
        neighbours = {name for name in added - {*_OWN_PACKAGES} if _lies_in(folders, name)}
        for name in added:
            if name == _MODULE_NAME or name.partition(".")[0] in {_PACKAGE, *neighbours}:
                del sys.modules[name]
        sys.dont_write_bytecode = wrote_no_bytecode
        for folder in folders:
            with contextlib.suppress(ValueError):
                sys.path.remove(str(folder))


def _lies_in(folders: list[Path], name: str) -> bool:
    """Whether an imported module or package is directly in one of the folders."""
    spec = None if "." in name else getattr(sys.modules[name], "__spec__", None)
    places = (spec.submodule_search_locations or [spec.origin]) if spec else []
    return any(place and Path(place).parent in folders for place in places)
