"""The page of `explain --html` in headless Chromium."""

import fcntl
import json
import os
import re
import select
import signal
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import needs
import pytest
from letters import lessons, message

from hamwise import Filter

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --disable-dev-shm-usage --remote-debugging-pipe"
)
OWN_ELEMENTS = (
    "html head meta title style body header h1 h2 p i b span main article section aside "
    "table tbody tr td"
)


class Browser:
    """Speaks the DevTools protocol over Chromium's descriptors 3 and 4."""

    def __init__(self, profile):
        command = [needs.program("chromium"), *FLAGS.split(), f"--user-data-dir={profile}"]
        command += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        command += ["--no-sandbox"] * (os.geteuid() == 0)
        (its_input, self.output), (self.input, its_output) = os.pipe(), os.pipe()
        ends = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 10) for end in (its_input, its_output)]
        actions = [(os.POSIX_SPAWN_DUP2, end, number) for number, end in enumerate(ends, 3)]
        self.pid = os.posix_spawn(
            command[0], command, os.environ, file_actions=actions, setpgroup=0
        )
        for end in (its_input, its_output, *ends):
            os.close(end)
        self.unread, self.events, self.session = b"", [], {}

    def call(self, method, **params):
        request = {"id": 1, "method": method, "params": params, **self.session}
        os.write(self.output, json.dumps(request).encode() + b"\0")
        while "id" not in (answer := self.receive()):
            pass
        return answer["result"]

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.input], [], [], 120)[0], "Chromium does not answer"
            piece = os.read(self.input, 1 << 16)
            assert piece, "Chromium has ended"
            self.unread += piece
        text, _, self.unread = self.unread.partition(b"\0")
        self.events.append(json.loads(text))
        return self.events[-1]

    def start(self):
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Network", "Log"):
            self.call(f"{domain}.enable")

    def visit(self, page, width=1000):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        self.events.clear()
        self.call("Page.navigate", url=page.as_uri())
        while self.value("location.href + document.readyState") != page.as_uri() + "complete":
            self.receive()

    def value(self, script):
        return self.call("Runtime.evaluate", expression=script, returnByValue=True)["result"].get(
            "value"
        )

    def heard(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def close(self):
        os.killpg(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)
        os.close(self.input)
        os.close(self.output)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("profile"))
    try:
        browser.start()
        yield browser
    finally:
        browser.close()


@pytest.fixture
def server():
    """Its address, and the paths that it was asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def markup(address):
    return (
        f"</title></style></span>\"'><script>window.ran=1</script><img src={address}/img "
        f"onerror=window.ran=1><link rel=stylesheet href={address}/css><a href={address}/a>a</a>"
        f"<iframe src={address}/frame></iframe> &lt;b&gt;"
    )


def page_of(raw, folder, model="cascade"):
    with Filter(folder / "home") as filter:
        filter.learn_many(lessons(30))
        if model == "esp":  # so that the list of neighbours holds the same words
            filter.learn(raw, "spam")
    page = folder / "page.html"
    needs.hamwise("--home", folder / "home", "explain", "--html", page, "--model", model, stdin=raw)
    return page


def test_the_markup_would_run_and_fetch_if_it_were_live(browser, server, tmp_path):
    (tmp_path / "live.html").write_text(markup(server[0]))
    browser.visit(tmp_path / "live.html")
    assert browser.value("window.ran") == 1
    assert "/img" in server[1]


@pytest.mark.parametrize("model", ["cascade", "ppm", "esp"])
@pytest.mark.parametrize("kind", ["plain", "html"])
def test_nothing_runs_and_nothing_is_fetched(browser, server, tmp_path, model, kind):
    bait = markup(server[0]) + " \x1b[2J\x00\x07\x9b\u202e\u2066 " + "w" * 300
    header = f"X-Note: {bait}\nContent-Type: text/{kind}; charset=utf-8\n"
    raw = message("spam", 900, f"casino {bait}", f"{bait} <x@offers.example>", header)
    page = page_of(raw.replace(b"Subject: ", f"Subject: {bait}".encode()), tmp_path, model)
    browser.visit(page, width=400)
    assert browser.value("window.ran") is None
    assert not server[1]
    requests = browser.heard("Network.requestWillBeSent")
    assert [request["request"]["url"] for request in requests] == [page.as_uri()]
    assert not browser.heard("Log.entryAdded")  # the page's policy had nothing to block
    elements = browser.value("[...document.querySelectorAll('*')].map(e => e.localName)")
    assert set(elements) <= set(OWN_ELEMENTS.split())
    names = browser.value(
        "[...document.querySelectorAll('body *')].flatMap(e => e.getAttributeNames())"
    )
    assert set(names) <= {"class", "title", "dir"}
    text = browser.value("document.body.textContent")
    assert markup(server[0]) in text
    assert text.replace("\n", "").isprintable()
    assert browser.value("document.documentElement.scrollWidth") <= 400


def test_words_are_tinted_by_their_weight(browser, tmp_path):
    raw = message("spam", 900, text="casino bonus winner prize " * 5 + "choir rehearsal agenda")
    browser.visit(page_of(raw, tmp_path))
    words = browser.value(
        "[...document.querySelectorAll('.text [title]')]"
        ".map(e => [+e.title, e.textContent, getComputedStyle(e).backgroundColor])"
    )
    tints = [[*map(float, re.findall(r"[\d.]+", colour))] for _, _, colour in sorted(words)]
    assert tints[-1][0] > tints[-1][2]  # red for the spammiest word
    assert tints[0][0] < tints[0][2]  # blue for the hammiest
    depths = [alpha if red > blue else -alpha for red, _, blue, alpha in tints]
    assert depths == sorted(depths)
    assert max(words)[1].strip() in ("casino", "bonus", "winner", "prize")
    assert browser.value("document.querySelector('h1').textContent") == "spam"
    assert "What would change it" in browser.value("document.body.innerText")
