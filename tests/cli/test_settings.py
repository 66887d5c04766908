"""`config.toml` as people save and mistype it."""

import os

import pytest
from homes import configure
from needs import hamwise

from hamwise.config import Settings, default_home
from hamwise.errors import UsageError

CLEAN = 'ham_cost = 50\nheaders = "own"\nper_user = true\n'


def loaded(home, content):
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return vars(Settings.load(home))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        "\n# mine\n\n" + CLEAN.replace("\n", "  \n\n\t").rstrip(),
        'Ham_Cost = "50"\nHEADERS = "Own"\nper_user = "True"\n',
    ],
)
def test_other_ways_of_saving_give_the_same_settings(home, content):
    assert loaded(home, content) == loaded(home, CLEAN) != vars(Settings())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("ham_cots = 5", "did you mean 'ham_cost'"),
        ("ham-cost = 5", "did you mean 'ham_cost'"),
        ("self = 5", "no setting 'self'"),
        ("[serve]\nspamd = 'a'", "no setting 'serve'"),
        ("ham_cost = -1", "'ham_cost' must be a number from"),
        ("ham_cost = nan", "'ham_cost' must be a number from"),
        ("max_lessons = 10.5", "whole number"),
        ("max_lessons = true", "whole number"),
        ("headers = 'mine'", "all or own"),
        ("per_user = 1", "true or false"),
        ("never_spam = 'a@b'", "a list of texts"),
        ("aliases = {a = 1}", "a table of texts"),
        ("\nmodel = ppm", "line 2"),
        (CLEAN.encode("utf-16"), "UTF-8"),
    ],
)
def test_a_mistake_is_refused_with_its_file_and_cause(home, content, cause):
    with pytest.raises(UsageError) as refusal:
        loaded(home, content)
    assert cause in str(refusal.value) and "config.toml" in str(refusal.value)


def test_a_home_with_a_tilde_has_its_settings_too(home, tmp_path):
    configure(home, "ham_cots = 5")
    done = hamwise("--home=~/home", "status", env=os.environ | {"HOME": str(tmp_path)}, status=2)
    assert b"ham_cost" in done.stderr


def test_the_default_home(monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", "/data")
    monkeypatch.setenv("HAMWISE_HOME", "/mine")
    assert default_home() == "/mine"
    monkeypatch.delenv("HAMWISE_HOME")
    assert default_home() == "/data/hamwise"


def test_a_refused_setting_does_not_show_a_password(home):
    home.mkdir()
    (home / "config.toml").write_text('journal = ["postgresql://me:secret@db.example/mail"]')
    complaint = hamwise("--home", home, "status", status=2).stderr
    assert b"'journal' must be text" in complaint
    assert b"secret" not in complaint
