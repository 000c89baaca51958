"""Serving the page and its values, to this machine's own browser alone.

A request gives a position and moves, as text for the game's notation. It can name nothing else.
"""

import contextlib
import json
import socket
from collections.abc import Iterator
from functools import partial
from typing import Any

from werkzeug import Request, Response
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

from games.base.errors import InputError, SolverError
from games.base.position import Position
from games.base.text import whole_number
from games.base.user_files import describe_error, file_behind
from solver.engine.methods.base import Settings
from solver.engine.methods.chooser import Chooser
from solver.tools.explorer.analyst import Analyst
from solver.tools.explorer.views import about, document

LOOPBACK = "127.0.0.1"
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@contextlib.contextmanager
def listening(start: Position, port: object, threads: int | None) -> Iterator[BaseWSGIServer]:
    """A server that has its port, for the caller to run. Port 0 is any that is free."""
    number = whole_number(port, "the port", 0, 65535)
    chooser = Chooser(start.game, Settings(threads=threads))
    try:  # Werkzeug would print its own complaint, and exit.
        bound = socket.create_server((LOOPBACK, number))
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise InputError(f"cannot listen on port {number}: {reason}; give another") from None
    with bound, contextlib.closing(Analyst(chooser, start)) as analyst:
        application = Request.application(partial(_respond, analyst))
        options: dict[str, Any] = {"request_handler": _Unlogged, "fd": bound.fileno()}
        with make_server(LOOPBACK, number, application, threaded=True, **options) as server:
            yield server


class _Unlogged(WSGIRequestHandler):
    def log(self, *arguments: object, **options: object) -> None:
        pass


def _respond(analyst: Analyst, request: Request) -> Response:
    if not _is_our_own(request):
        return _reply(403, {"error": "the explorer serves only its own page, on this machine"})
    if request.method not in ("GET", "HEAD") or request.path not in ("/", "/view"):
        return _reply(404, {"error": "there is no such page"})
    if request.path == "/":
        page = document(about(analyst.game, analyst.artist.look))
        return Response(page, headers=_HEADERS, mimetype="text/html")
    given = request.args
    try:
        return _reply(
            200, analyst.view(given.get("position"), given.getlist("move"), "new" in given)
        )
    except SolverError as error:
        return _reply(400, {"error": str(error)})
    except Exception as error:  # A game's own notation may raise anything.
        return _reply(400, {"error": describe_error(error, file_behind(error))})


def _is_our_own(request: Request) -> bool:
    """Another site's page can send requests here, even under a name that it has rebound."""
    host, port = request.headers.get("Host", "").lower(), request.environ["SERVER_PORT"]
    is_named = host in {f"{name}:{port}".removesuffix(":80") for name in (LOOPBACK, "localhost")}
    senders = [request.headers[name] for name in ("Origin", "Referer") if name in request.headers]
    is_sent_here = all(f"{each}/".startswith(f"http://{host}/") for each in senders)
    site = request.headers.get("Sec-Fetch-Site", "none")
    return is_named and is_sent_here and site in ("none", "same-origin")


def _reply(status: int, content: dict[str, Any]) -> Response:
    return Response(json.dumps(content), status, _HEADERS, mimetype="application/json")
