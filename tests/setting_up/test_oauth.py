"""OAuth2 against Dovecot, which has each token checked by a stand-in for the token server."""

import http.client
import ssl
from urllib.parse import urlsplit

import pytest
from setting_up.stand_ins import AUTOCONFIG, TokenServer, autoconfig

MICROSOFT = "login.microsoftonline.com/common/oauth2/v2.0"
QUIETLY = "--yes", "--no-service"


@pytest.fixture
def tokens(provider, email):
    server = TokenServer(email)
    provider.introspection.pages["/introspect"] = server.introspect
    for path in ("/authorize", "accounts.google.com/o/oauth2/v2/auth"):
        provider.web.pages[path] = server.authorize
    for path in ("/token", f"{MICROSOFT}/token"):
        provider.web.pages[path] = server.token
    for path in ("/device", f"{MICROSOFT}/devicecode"):
        provider.web.pages[path] = server.device
    return server


def sign_in(terminal, provider):
    """As a browser would. Returns the address that it is sent back to."""
    url = urlsplit(terminal.rest_of_line("To sign in, open "))
    context = ssl.create_default_context(cafile=provider.dovecot.certificate)
    browser = http.client.HTTPSConnection("127.0.0.1", provider.web.port, context=context)
    browser.request("GET", f"{url.path}?{url.query}", headers={"Host": url.netloc})
    return browser.getresponse().headers["Location"]


def visit(address):
    url = urlsplit(address)
    assert url.hostname == "127.0.0.1"
    browser = http.client.HTTPConnection(url.netloc)
    browser.request("GET", f"{url.path}?{url.query}")
    return browser.getresponse().status


def test_microsoft_by_a_code_and_then_by_refresh(machine, provider, tokens, email):
    provider.dns.records["example.org", "MX"] = ["0 example-org.mail.protection.outlook.com."]
    assert "--client-id" in machine.run("setup", email, *QUIETLY, status=2)
    with machine.terminal("setup", email, "--no-service") as terminal:
        terminal.answer("Client id: ", tokens.CLIENT)
        terminal.expect("ABCD-EFGH")
        terminal.answer("[Y/n] ", "")
        terminal.finish()
    assert "IMAP.AccessAsUser.All offline_access" in tokens.authorization["scope"]
    said = terminal.screen
    for _ in range(2):  # so the refresh token that replaces the first must have been saved
        tokens.access_tokens.clear()
        said += machine.run("watch", "--once")
    assert not [token for token in tokens.issued if token in said]
    assert [path.parent.name for path in machine.holders("refresh-")] == ["secrets"]

    tokens.is_down = True
    assert "no usable answer" in machine.run("watch", "--once", status=1)
    tokens.is_down = False
    tokens.refresh_tokens.clear()
    assert "run hamwise setup again" in machine.run("watch", "--once", status=1)
    assert "ABCD-EFGH" in machine.run("setup", email, "--no-service", stdin="y\n")
    machine.run("watch", "--once")


def test_google_in_a_browser(machine, provider, tokens):
    tokens.user, tokens.client_secret = "kim@gmail.com", "the-secret"
    words = "setup", tokens.user, "--no-service", "--client-id", tokens.CLIENT
    with machine.terminal(*words) as terminal:
        terminal.answer("The client's secret: ", tokens.client_secret)
        back = sign_in(terminal, provider)
        assert visit(back.replace("state=", "state=stale")) == 404
        assert visit(back) == 200
        terminal.answer("[Y/n] ", "")
        terminal.finish()
    assert tokens.authorization["access_type"] == "offline"
    assert "the-code" not in terminal.screen and "the-secret" not in terminal.screen
    machine.run("watch", "--once")


def test_a_domains_own_server_from_a_browser_elsewhere(machine, provider, tokens, email):
    provider.web.pages[AUTOCONFIG] = autoconfig(oauth=True)
    with machine.terminal("setup", email, "--no-service") as terminal:
        back = sign_in(terminal, provider)
        terminal.answer("paste its address here", "http://[oops")
        terminal.answer("That is not the address", back)
        terminal.answer("[Y/n] ", "")
        terminal.finish()
    machine.run("watch", "--once")


@pytest.mark.parametrize(("key", "status"), [("", 1), ("\x03", 130)], ids=["refused", "Ctrl-C"])
def test_no_consent_in_the_browser_leaves_nothing(machine, provider, tokens, email, key, status):
    provider.web.pages[AUTOCONFIG] = autoconfig(oauth=True)
    tokens.consents = False
    with machine.terminal("setup", email) as terminal:
        back = sign_in(terminal, provider)
        terminal.expect("paste its address here")
        terminal.type(key) if key else visit(back)
        *_, sentence = terminal.finish(status)
    assert (key or "access_denied" in sentence) and machine.files() == {}


def test_an_issuer_and_the_ways_that_it_fails(machine, provider, tokens, url):
    def setup(client=tokens.CLIENT, status=1):
        options = "--issuer", "https://login.test/realm/", "--client-id", client
        return machine.run("setup", url, *QUIETLY, *options, status=status)

    assert "--issuer" in machine.run("setup", url, *QUIETLY, "--client-id", "x", status=2)
    assert "openid-configuration" in setup()
    provider.web.pages["/realm/.well-known/openid-configuration"] = {
        "token_endpoint": "https://login.test/token",
        "device_authorization_endpoint": "https://login.test/device",
    }
    assert "(invalid_client: No such client)" in setup("another")
    tokens.gives_refresh_tokens = False
    assert "offline access" in setup()
    tokens.gives_refresh_tokens, tokens.user, user = True, "somebody@else.test", tokens.user
    assert "refused the login" in setup()
    assert machine.files() == {}
    tokens.user = user
    setup(status=0)


def test_a_token_from_the_environment_is_not_saved(machine, tokens, url):
    tokens.access_tokens.add("for-an-hour")
    machine.environment["HAMWISE_TOKEN"] = "for-an-hour"
    assert "--token-command" in machine.run("setup", url, "--yes", status=2)
    machine.run("setup", url, *QUIETLY)
    assert not machine.holders("for-an-hour")
    machine.run("watch", "--once")
