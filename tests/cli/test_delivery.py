"""What a process for one message imports. Most of its time goes into that."""

import os
import subprocess
import sys

import pytest
from homes import configure, taught
from letters import message
from needs import hamwise

#: The modules of a delivery, by their beginnings. These alone keep clear of `typing`, `re`,
#: `argparse`, `dataclasses` and `pathlib`; all others are ordinary Python.
DELIVERY = """
    errors excerpt options printable verdict config text mail
    cli.main cli.delivery cli.exits cli.filter cli.bogofilter
    filter store models.base models.cascade models.classifier models.ngrams models.personal
    models.calibration models.combiner models.decision models.duplicates models.grounds
    models.guard models.linear models.senders models.servers models.spec models.starter
    models.tables signs starter
""".split()  # noqa: SIM905
#: Within those, a delivery must do without these.
NOT_DELIVERY = """
    mail.mailboxes cli.bogofilter.teaching filter.background filter.explaining filter.explanation
    filter.status filter.workers store.batch store.checking store.export store.postgres
    store.change store.sharing store.lessons store.migration store.history.queries filter.history
    filter.lessons filter.senders filter.sent_mail filter.services filter.teaching filter.when
    starter.generator starter.messages starter.phrases
""".split()  # noqa: SIM905
#: All that they may import beyond what Python loads by itself.
LIBRARIES = """
    __future__ _sqlite3 _struct _weakref binascii cython_runtime fcntl gc itertools lz4 math mmap
    encodings unicodedata webencodings xxhash
""".split()  # noqa: SIM905

PLAIN = message("spam", 500)
HTML = message(
    "ham",
    500,
    '<style>p {color: red}</style><p>Tom &amp; Ann <a href="https://x.example/">=C3=A9</a>',
    headers="Content-Type: text/html; charset=utf-8\nContent-Transfer-Encoding: quoted-printable\n",
)


def imported(home, job, raw):
    """Not by the installed script, since some versions of pip make that import `re`."""
    environment = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1", "HAMWISE_HOME": str(home)}
    done = subprocess.run(
        [sys.executable, "-c", *job], input=raw, capture_output=True, env=environment, check=True
    )
    assert b"X-Hamwise: error" not in done.stdout
    return {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}


def is_among(name, beginnings):
    return any(f"{name}.".startswith(f"{beginning}.") for beginning in beginnings)


@pytest.fixture(scope="module")
def configured(tmp_path_factory):
    home = taught(taught(tmp_path_factory.mktemp("delivery")), 2, 100, "ann")
    configure(home, 'ham_cost = 20\nnever_spam = ["x.example"]\n[aliases]\n"a@x.example" = "ann"')
    hamwise("--home", home, "filter", stdin=PLAIN)
    return home


@pytest.mark.parametrize("raw", [PLAIN, HTML], ids=["plain", "html"])
@pytest.mark.parametrize(
    ("module", "words"),
    [
        ("main", "filter"),
        ("main", "--user ann filter"),
        ("main", "filter --user=ann"),
        ("bogofilter", "-pe"),
    ],
)
def test_a_delivery_with_settings_imports_only_its_own_few_modules(configured, module, words, raw):
    job = [f"from hamwise.cli.{module} import run; run()", *words.split()]
    names = imported(configured, job, raw) - imported(configured, ["pass"], b"")
    ours = {name.removeprefix("hamwise.") for name in names if name.startswith("hamwise.")}
    assert "filter.updater" in ours
    assert not {name for name in ours - {"cli", "models"} if not is_among(name, DELIVERY)}
    assert not {name for name in ours if is_among(name, NOT_DELIVERY)}
    assert not {name for name in names if not is_among(name, ["hamwise", *LIBRARIES])}


def test_the_remembered_settings_never_outlive_the_file(home):
    def verdict():
        return hamwise("--home", home, "filter", stdin=PLAIN).stdout

    configure(taught(home), 'http_password = "sesame"')
    assert verdict() == verdict() and b"X-Spam-Status" in verdict()
    remembered = home / "model" / "settings"
    remembered.write_bytes(remembered.read_bytes()[:-1])
    assert b"X-Spam-Status" in verdict()
    configure(home, 'headers = "own"')
    hamwise("--home", home, "status")
    assert b"sesame" not in remembered.read_bytes()
    assert b"X-Spam-Status" not in verdict()
    configure(home, "headers = 3")
    assert b"X-Hamwise: error" in verdict()
    (home / "config.toml").unlink()
    assert b"X-Spam-Status" in verdict()
    assert b"own" not in remembered.read_bytes()
