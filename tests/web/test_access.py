"""The command, and whom it lets in."""

import re
import socket
import sys
from subprocess import Popen, run
from unittest.mock import Mock

import needs
import pytest
import requests
from letters import message
from postgres import eventually, free_port

from hamwise import Filter
from hamwise.daemon.listeners import Listener
from hamwise.errors import UsageError
from hamwise.web import server
from web.consoles import deliver, running, standings, started, teach

ALLOW = {"who": "ada@example.org", "change": "allow"}


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    teach(home)
    deliver(home, message("spam", 900, sender="private@offers.example"), label="spam")
    return home


@pytest.fixture(scope="module")
def console(shown):
    with running(shown) as console:
        yield console


@pytest.fixture
def session():
    with requests.Session() as session:
        session.trust_env = False
        yield session


@pytest.fixture
def admitted(console, session):
    session.get(console.entrance)
    return session


def test_the_key_becomes_a_cookie_and_leaves_the_address(console, session):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/\?key=\w{40}", console.entrance)
    answer = session.get(console.entrance)
    assert (answer.status_code, answer.url) == (200, f"{console.url}/")
    assert "HttpOnly" in answer.history[0].headers["Set-Cookie"]
    assert "private@" in session.get(f"{console.url}/history").text
    assert console.key not in answer.text


def test_the_key_opens_any_screen(console, session):
    answer = session.get(f"{console.url}/history?search=private&key={console.key}")
    assert (answer.status_code, answer.url) == (200, f"{console.url}/history?search=private")
    answer = session.get(f"{console.url}//other.test/?key={console.key}", allow_redirects=False)
    assert answer.headers["Location"] == "/other.test/"


@pytest.mark.parametrize("path", ["/", "/history", "/history/1", "/none", "/?key=", "/?key=é"])
def test_nothing_is_shown_without_the_key(console, session, path):
    answer = session.get(console.url + path)
    assert answer.status_code == 401
    assert "needs its key" in answer.text
    assert "private@" not in answer.text
    assert "<nav" not in answer.text
    assert "<a " not in answer.text


def test_nothing_is_changed_without_the_key(console, session, admitted, shown):
    [cookie] = admitted.cookies
    cookie.value = "0" * 40
    assert session.post(f"{console.url}/do/change-senders", ALLOW).status_code == 401
    assert not standings(shown)


@pytest.mark.parametrize("host", ["evil.example", "127.0.0.1.evil.example:80", "localhost@x", "["])
def test_a_foreign_name_is_refused_even_with_the_key(console, session, host):
    answer = session.get(console.entrance, headers={"Host": host}, allow_redirects=False)
    assert answer.status_code in (400, 403)
    assert "Set-Cookie" not in answer.headers


@pytest.mark.parametrize("host", ["localhost:9000", "LOCALHOST", "[::1]:9000"])
def test_the_near_end_of_a_tunnel_may_have_any_port(console, session, host):
    answer = session.get(console.entrance, headers={"Host": host}, allow_redirects=False)
    assert (answer.status_code, answer.headers["Location"]) == (303, "/")


@pytest.mark.parametrize(
    "fields",
    [
        {"Origin": "https://evil.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Referer": "https://evil.example/page"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_a_post_from_another_site_is_refused(console, admitted, shown, fields):
    answer = admitted.post(f"{console.url}/do/change-senders", ALLOW, headers=fields)
    assert answer.status_code == 403
    assert not standings(shown)


def test_a_link_changes_nothing(console, admitted, shown):
    assert admitted.get(f"{console.url}/do/change-senders", params=ALLOW).status_code == 405
    assert not standings(shown)


@pytest.mark.parametrize("back", ["//evil.example", "https://evil.example", "/\\evil.example"])
def test_an_action_never_leads_to_another_site(console, admitted, back):
    answer = admitted.post(f"{console.url}/do/undo", {"back": back}, allow_redirects=False)
    assert answer.headers["Location"].startswith("/?done=")


@pytest.mark.parametrize("path", ["/history", "/none"])
def test_pages_have_a_strict_policy_and_are_not_cached(console, admitted, path):
    fields = admitted.get(console.url + path).headers
    rules = fields["Content-Security-Policy"].split(";")
    sources = {word for rule in rules for word in rule.split()[1:]}
    assert sources == {"'none'", "'self'"}
    assert "default-src 'none'" in fields["Content-Security-Policy"]
    assert fields["Cache-Control"] == "no-store"


def test_the_reverse_proxy_of_the_docs(shown, session, tmp_path):
    docs = (needs.REPOSITORY / "docs" / "console.md").read_text()
    location = re.search(r"```nginx\n(.*?)```", docs, re.S)[1]
    public = re.search(r"--url (https://\S+)", docs)[1]
    near, far = f"127.0.0.1:{free_port()}", f"127.0.0.1:{free_port()}"
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    folders = "".join(f"{kind}_temp_path {tmp_path};" for kind in kinds)
    (tmp_path / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {tmp_path}/pid; events {{}} http {{ {folders}"
        f"access_log off; server {{ listen {far}; {location.replace('127.0.0.1:8783', near)} }} }}"
    )
    command = [needs.program("nginx"), "-e", "stderr", "-c", tmp_path / "nginx.conf"]
    with running(shown, "--listen", near, "--url", public) as console, Popen(command) as nginx:
        try:
            eventually((tmp_path / "pid").exists)
            assert console.url == public
            session.headers["Host"] = "mail.example.org"
            base = f"http://{far}/hamwise"
            answer = session.get(f"{base}/?key={console.key}", allow_redirects=False)
            cookie, *attributes = answer.headers["Set-Cookie"].split("; ")
            assert {"Secure", "Path=/hamwise"} <= set(attributes)
            assert answer.headers["Location"] == "/hamwise/"
            session.headers.update(Cookie=cookie, Origin="https://mail.example.org")
            page = session.get(f"{base}/history").text
            targets = re.findall(r'(?:href|src|action|name="back" value)="([^#"]+)"', page)
            assert all(target.startswith("/hamwise/") for target in targets)
            assert "private@" in page
            assert session.post(f"{base}/do/undo", allow_redirects=False).status_code == 303
        finally:
            nginx.terminate()


def test_the_demo_opens_on_the_examples_and_leaves_nothing(session, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    with started(sys.executable, needs.REPOSITORY / "examples" / "demo.py") as console:
        assert "It is working" in session.get(console.entrance).text
        assert "move the message" in session.get(f"{console.url}/review").text
    assert console.process.returncode == 0
    assert not any(scratch.iterdir())


def test_the_browser_is_given_a_key_that_works_once(home, session, tmp_path, monkeypatch):
    browser, told = tmp_path / "browser", tmp_path / "told"
    browser.write_text(f'#!/bin/sh\necho "$1" > {told}.new; mv {told}.new {told}\n')
    browser.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(browser))
    with running(home, "--open") as console:
        eventually(told.exists)
        assert console.key not in told.read_text()
        assert [session.get(told.read_text().strip()).status_code for _ in range(2)] == [200, 401]
        assert session.get(console.url).status_code == 200


def test_an_address_beyond_loopback_needs_a_proxy(home, monkeypatch):
    unbound = Mock(**{"getsockname.return_value": ("0.0.0.0", 8783), "fileno.return_value": -1})
    monkeypatch.setattr(server, "listen", lambda *_: Listener("the console", unbound))
    with Filter(home) as filter, pytest.raises(UsageError, match="SSH tunnel"):
        server.serve(filter, None, "8783")


def test_it_needs_the_web_extra_and_no_other(shown, session):
    def without(*modules):
        script = (
            f"import sys; sys.modules.update(dict.fromkeys({modules}));"
            "from hamwise.cli.main import run; run()"
        )
        return [sys.executable, "-c", script, "--home", shown, "web", "--listen", "127.0.0.1:0"]

    assert b"'web' extra" in run(without("flask"), capture_output=True, timeout=300).stderr
    others = ("imapclient", "keyring", "authlib", "requests", "dns", "uvloop", "httptools", "numpy")
    with started(*without(*others)) as console:
        session.get(console.entrance)
        assert "Verdict now" in session.get(f"{console.url}/history/1").text


def test_a_socket_a_kept_key_and_a_clean_stop(home, tmp_path):
    path, file = tmp_path / "console.sock", tmp_path / "key"
    keys = set()
    for _ in range(2):
        with (
            running(home, "--listen", path, "--key-file", file) as console,
            socket.socket(socket.AF_UNIX) as client,
        ):
            client.connect(str(path))
            client.sendall(f"GET /?key={console.key} HTTP/1.0\r\nHost: localhost\r\n\r\n".encode())
            assert b" 303 " in client.recv(100)
        keys.add(console.key)
        assert console.process.returncode == 0
        assert not path.exists()
        file.write_text(f"\ufeff{console.key}\r\n\r\n", newline="")  # as Notepad saves it
    assert len(keys) == 1
    assert file.stat().st_mode & 0o777 == 0o600


def test_wrong_calls_get_one_sentence(console, home, tmp_path):
    short, public = tmp_path / "short", tmp_path / "public"
    for file, key, mode in ((short, "secret", 0o600), (public, "k" * 40, 0o644)):
        file.write_text(key)
        file.chmod(mode)
    for options, status, cause in (
        (["--listen", console.url.removeprefix("http://")], 1, b"already in use"),
        (["--url", "mail.example.org"], 2, b"an address like"),
        (["--key-file", short], 2, b"20 or more"),
        (["--key-file", public], 2, b"chmod 600"),
    ):
        done = needs.hamwise("--home", home, "web", "--listen", "0", *options, status=status)
        assert cause in done.stderr
        assert (done.stdout, done.stderr.count(b"\n")) == (b"", 1)
