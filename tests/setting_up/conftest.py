import itertools
from typing import NamedTuple

import needs
import pytest
from setting_up.machine import Machine
from setting_up.stand_ins import Dns, Web
from watch.dovecot import Dovecot
from watch.people import MaildirPerson

_IMAP_HOSTS = ("post.example.org", "post.elsewhere.test", "imap.gmail.com", "outlook.office365.com")
_WEB_HOSTS = (
    "example.org",
    "autoconfig.example.org",
    "autoconfig.thunderbird.net",
    "login.test",
    "login.microsoftonline.com",
    "accounts.google.com",
    "oauth2.googleapis.com",
)
# Dovecot asks the token server about each token. Logins that start with "short" have no domain.
_PASSDBS = """
passdb {{
  driver = oauth2
  mechanisms = xoauth2
  args = {folder}/oauth2.conf
  result_failure = return-fail
}}
passdb {{
  driver = static
  username_filter = short*@*
  args = nopassword=y
  deny = yes
}}
"""
_OAUTH2 = """
introspection_mode = post
introspection_url = http://127.0.0.1:{port}/introspect
username_attribute = email
active_attribute = active
active_value = true
"""
_numbers = itertools.count()


class Provider(NamedTuple):
    dovecot: Dovecot
    web: Web
    introspection: Web
    dns: Dns


@pytest.fixture(scope="session")
def _provider(tmp_path_factory):
    needs.program("openssl")
    folder = tmp_path_factory.mktemp("provider")
    with Web() as introspection, Dns() as dns:
        (folder / "oauth2.conf").write_text(_OAUTH2.format(port=introspection.port))
        with (
            Dovecot(
                needs.program("dovecot"),
                names=(*_IMAP_HOSTS, *_WEB_HOSTS, "mail.example.org"),
                first=_PASSDBS.format(folder=folder),
            ) as dovecot,
            Web(dovecot.folder) as web,
        ):
            yield Provider(dovecot, web, introspection, dns)


@pytest.fixture
def provider(_provider):
    """Of example.org, which so far publishes nothing."""
    for state in (
        _provider.web.pages,
        _provider.web.asked,
        _provider.dns.records,
        _provider.dns.asked,
    ):
        state.clear()
    return _provider


@pytest.fixture
def machine(tmp_path, provider):
    needs.program("setsid")
    machine = Machine(tmp_path, provider.dovecot.certificate, provider.dns.port)
    machine.route({f"{host}:993": provider.dovecot.port for host in _IMAP_HOSTS})
    machine.route({"post.example.org:143": provider.dovecot.starttls_port})
    machine.route({f"{host}:443": provider.web.port for host in _WEB_HOSTS})
    yield machine
    machine.close()


@pytest.fixture
def email():
    return f"robin{next(_numbers)}@example.org"


@pytest.fixture
def url(email):
    return f"imaps://{email}@post.example.org"


@pytest.fixture
def maildir(tmp_path):
    return MaildirPerson(None, tmp_path / "Mail", plus_plus=True)
