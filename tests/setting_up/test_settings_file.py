"""Saving a mailbox leaves the rest of config.toml as the user wrote it."""

import pytest

from hamwise.config import Settings
from hamwise.errors import UsageError
from hamwise.setup import settings_file
from hamwise.watch.account import Account
from hamwise.watch.saved import saved_mailboxes

FIRST, SECOND = "imaps://kim@post.example.org", '/mail/"Entwürfe" \\ #1'
WRITTEN = """\
# My settings.

ham_cost   = 20  # I am careful

# Who is who
[aliases]
"k@example.org" = 'kim'
"""


def addresses(home):
    return [mailbox.address for mailbox in saved_mailboxes(Settings.load(str(home)))]


@pytest.mark.parametrize(
    "text",
    [
        WRITTEN,
        WRITTEN.rstrip(),
        f"\n\n{WRITTEN}\n\n",
        "\ufeff" + WRITTEN.replace("\n", "\r\n"),
        WRITTEN.replace("\n", "\r\n", 3),
        "# only a comment",
    ],
)
def test_the_rest_stays_byte_for_byte(tmp_path, text):
    path = tmp_path / "config.toml"
    path.write_bytes(text.encode())
    path.chmod(0o640)
    for address in (FIRST, SECOND, FIRST):
        settings_file.save(str(tmp_path), {"address": address, "ignore": ["A", "B"]})
    assert addresses(tmp_path) == [FIRST, SECOND]
    saved = path.read_bytes().decode()
    assert saved.endswith(text.removeprefix("\ufeff"))
    if text.startswith("\ufeff"):
        assert saved.startswith("\ufeff") and saved.count("\n") == saved.count("\r\n")
    for address in (FIRST, SECOND):
        settings_file.remove(str(tmp_path), address)
    assert (path.read_bytes().decode(), path.stat().st_mode & 0o777) == (text, 0o640)


@pytest.mark.parametrize(
    "text",
    [
        f'Mailboxes = [{{ Address = "{FIRST}/", Junk = "Spam" }}]  # mine\n',
        f'mailboxes = [\n  # mine\n  {{ address = "{FIRST}", junk = "Spam" }}\n]',
        f'[[mailboxes]]\naddress = "{FIRST}" # mine\njunk = "Spam"\n\n[aliases]\na = "b"',
        f'[[mailboxes]]\naddress = "{FIRST}" # mine\njunk = "Spam"',
    ],
)
def test_mailboxes_that_the_user_wrote(tmp_path, text):
    (tmp_path / "config.toml").write_text(text)
    settings_file.save(str(tmp_path), {"address": SECOND})
    settings_file.save(str(tmp_path), {"address": FIRST, "junk": "", "user": "kim", "limit": 50})
    assert Settings.load(str(tmp_path)).mailboxes == [
        {"address": FIRST, "user": "kim", "limit": 50},
        {"address": SECOND},
    ]
    assert "# mine" in (tmp_path / "config.toml").read_text()
    settings_file.remove(str(tmp_path), FIRST)
    assert addresses(tmp_path) == [SECOND]


def test_a_link_stays_and_a_setting_may_be_added_at_the_end(home, tmp_path):
    home.mkdir()
    (tmp_path / "dotfile").touch()
    (home / "config.toml").symlink_to(tmp_path / "dotfile")
    settings_file.save(str(home), {"address": FIRST})
    with open(tmp_path / "dotfile", "a") as file:
        file.write("ham_cost = 20\n")
    assert (addresses(home), Settings.load(str(home)).ham_cost) == ([FIRST], 20)


def test_a_mailbox_inherits_all_but_what_is_about_one_server():
    tables = [{"address": FIRST, "junk": "Spam"}, {"address": "~/Mail", "user": "Ann"}]
    settings = Settings(mailboxes=tables, watch_junk="Bin", watch_password_command="pass")
    first, second = saved_mailboxes(settings)
    assert (first.settings.watch_junk, second.settings.watch_junk) == ("Spam", "Bin")
    assert (first.settings.watch_password_command, second.user) == ("", "ann")


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (["~/Mail"], "address ="),
        ([{"junk": "Spam"}], "needs an address"),
        ([{"address": FIRST, "password": "hunter2"}], "no setting 'password'"),
        ([{"address": FIRST, "limit": 1}], "'limit' must be"),
    ],
)
def test_a_mistake_is_named(value, cause):
    with pytest.raises(UsageError, match=cause) as refusal:
        Settings(mailboxes=value)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("login", ["kim@example.org", "a:b", "100%41", "dom\\kim/shared"])
@pytest.mark.parametrize("host", ["post.example.org", "::1"])
def test_any_account_is_read_back_from_its_url(login, host):
    for account in (Account(login, host, 993), Account(login, host, 993, starttls=True)):
        assert Account.parse(account.url) == account
