import contextlib
import functools

import needs
import pytest
from watch.dovecot import Dovecot
from watch.people import ImapPerson, MaildirPerson

_CAPABILITIES = {
    "imap": "",
    "imap-without-move": "IMAP4rev1 UIDPLUS IDLE",
    "imap-bare": "IMAP4rev1",
}


@pytest.fixture(scope="session")
def servers():
    with contextlib.ExitStack() as stack:

        @functools.cache
        def server(kind):
            needs.program("openssl")
            return stack.enter_context(Dovecot(needs.program("dovecot"), _CAPABILITIES[kind]))

        yield server


@pytest.fixture(params=["maildir", "imap"])
def person(request, home, tmp_path, servers, monkeypatch):
    """With an empty inbox. Other kinds are "mbsync" and the keys of `_CAPABILITIES`."""
    if request.param in _CAPABILITIES:
        server = servers(request.param)
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)
        person = ImapPerson(home, server)
        yield person
        person.client.logout()
    else:
        yield MaildirPerson(home, tmp_path / "Mail", plus_plus=request.param == "maildir")


@pytest.fixture
def robin(person):
    """After a first run that passed the check."""
    assert "From now on" in person.settle_in().watch()
    return person
