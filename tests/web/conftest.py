import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import needs
import pytest
from playwright.sync_api import expect, sync_playwright

from web.consoles import teach

_MILLISECONDS = 60_000


@pytest.fixture(scope="package")
def browser():
    """Debian's Chromium, which can reach nothing but loopback."""
    program = needs.program("chromium")
    expect.set_options(timeout=_MILLISECONDS)
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def page(browser):
    """A tab. The test fails if a script fails in it, or if a page's policy had to block a thing."""
    with browser.new_context() as context:
        context.set_default_timeout(_MILLISECONDS)
        page, faults = context.new_page(), []
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: "Policy" in said.text and faults.append(said.text))
        yield page
    assert not faults


@pytest.fixture
def elsewhere():
    """Another site: its address, and the paths that it was asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


@pytest.fixture
def taught(home):
    teach(home)
    return home
