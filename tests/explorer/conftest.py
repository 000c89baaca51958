import contextlib
import shutil
import threading

import pytest

import solver
from solver.tools.explorer.server import listening

BROWSERS = "chromium", "chromium-browser", "google-chrome"


@pytest.fixture(scope="module")
def browser():
    if not (program := next(filter(None, map(shutil.which, BROWSERS)), None)):
        pytest.skip(f"the page's tests need a browser on the PATH: {', '.join(BROWSERS)}")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def tab(browser):
    """It fails the test if the page's script raises."""
    errors, page = [], browser.new_page()
    page.set_default_timeout(120_000)
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert not errors


@pytest.fixture
def serve():
    """Starts a server for a game, and returns its address."""
    with contextlib.ExitStack() as stack:

        def start(game):
            game = solver.load(game) if isinstance(game, str) else game
            server = stack.enter_context(listening(solver.read_position(game), 0, 1))
            threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
            stack.callback(server.shutdown)
            return f"http://127.0.0.1:{server.port}/"

        yield start
