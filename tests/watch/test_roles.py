"""Which folder is which."""

import pytest
from imapclient import imap_utf7

from hamwise.errors import UsageError
from hamwise.mail.mailboxes.roles import Folder, Role, encoded, path_of, role_of, with_roles


@pytest.mark.parametrize(
    ("name", "role"),
    [
        ("SPAM", Role.JUNK),
        ("INBOX/Junk E-mail", Role.JUNK),
        ("[Gmail]/Spam", Role.JUNK),
        ("Courrier indesirable", Role.JUNK),
        ("迷惑メール", Role.JUNK),
        ("Work/Spam", Role.IGNORED),
        ("Junk/old", Role.IGNORED),
        ("learn-spam", Role.IGNORED),
        ("Trash/Work", Role.TRASH),
        ("Gelöschte Elemente", Role.TRASH),
        (".INBOX.Junk", Role.JUNK),
        ("[Gmail].Spam", Role.JUNK),
        (".&BCEEPwQwBDw-", Role.JUNK),
        ("Gel&APY-schte Elemente.mbox", Role.TRASH),
        ("Trash.sbd/Work", Role.TRASH),
        ("old_spam", Role.IGNORED),
        ("Not spam", Role.OTHER),
        ("R&D-2026", Role.OTHER),
        ("[Gmail].Important", Role.VIEW),
        ("Important", Role.OTHER),
        ("Calendar/Birthdays", Role.VIEW),
        ("Work/Notes", Role.OTHER),
        ("Inbox", Role.INBOX),
        ("Archives/2025", Role.ARCHIVE),
        ("INBOX/Sent Items", Role.SENT),
        ("INBOX/Choir", Role.OTHER),
    ],
)
def test_roles_by_name(name, role):
    assert role_of(name) == role


def test_settings_overrule_names():
    folders = [Folder(name, (name,)) for name in ("Junk", "Lists", "Rubbish")]
    found = with_roles(folders, junk="RUBBISH", given={"lists": Role.IGNORED})
    assert [(folder.name, folder.role) for folder in found] == [
        ("Rubbish", Role.JUNK),
        ("Junk", Role.IGNORED),
        ("Lists", Role.IGNORED),
    ]
    with pytest.raises(UsageError, match="Junk, Lists, Rubbish"):
        with_roles(folders, junk="Spam")


@pytest.mark.parametrize("name", ["Unsure", "Şüpheli", "R&D", "疑わしい mail", "🙂"])
def test_names_are_encoded_as_imap_does(name):
    assert encoded(name) == imap_utf7.encode(name).decode()
    assert path_of(encoded(name)) == (name,)
