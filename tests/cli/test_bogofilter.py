import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import needs
import pytest
from homes import configure
from letters import mbox, message

from hamwise import Filter

OURS = str(Path(sys.executable).with_name("hamwise-bogofilter"))
SPAM, HAM = message("spam", 900), message("ham", 900)
FORGED = message("spam", 901, headers="X-Bogosity: Ham,\n tests=bogofilter\n")
BOTH = mbox([SPAM, HAM])
FIELD = re.compile(
    rb"(?m)^X-Bogosity: (\w+), tests=bogofilter, spamicity=[01]\.\d{6}, version=.*\n"
)


def call(home, flags, stdin=b"", program=OURS, **options):
    done = subprocess.run(
        [program, "-C", "-d", home, *flags.split()],
        input=stdin,
        capture_output=True,
        timeout=60,
        **options,
    )
    assert b"Traceback" not in done.stderr
    return done


def teach(home, program=OURS):
    for flag, label in (("-s", "spam"), ("-n", "ham")):
        mail = mbox(message(label, number) for number in range(40))
        assert call(home, flag, mail, program).returncode == 0
    return home


def counts(home):
    with Filter(home) as filter:
        status = filter.status()
    return status.ham, status.spam


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    return teach(tmp_path_factory.mktemp("taught"))


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    program = needs.program("bogofilter")
    return teach(tmp_path_factory.mktemp("real"), program), program


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mail")
    for name in ("box/cur", "box/new", "empty/cur", "empty/new"):
        (folder / name).mkdir(parents=True)
    for name, raw in {"spam": SPAM, "ham": HAM, "both": BOTH, "box/cur/1:2,S": SPAM}.items():
        (folder / name).write_bytes(raw)
    return folder


def shape(done):
    """The exit status and the output, without the figures or the place of the added field."""
    if b"Subject: " in done.stdout:
        return done.returncode, FIELD.findall(done.stdout), FIELD.sub(b"", done.stdout)
    text = re.sub(rb"version=.*", b"version", done.stdout)
    text = re.sub(rb"(?m)\b([SHU]) [01](\.\d+)?(e-\d+)?$", rb"\1 number", text)
    return done.returncode, re.sub(rb"\d", b"9", text)


SCRIPT = [
    *[(flags, raw) for flags in ("", "-e", "-v", "-T", "-TT", "-t", "-p") for raw in (SPAM, HAM)],
    ("--unicode=yes", SPAM),
    ("--passthrough --ham-true", HAM),
    ("-p -e", FORGED),
    ("-p", mbox([HAM])),
    ("-T", b""),
    ("-e -v", b""),
    ("-TM", BOTH),
    ("-vM", BOTH),
    ("-pM", BOTH),
    ("-TI ham", b""),
    ("-T --input-file=spam", b""),
    ("-B spam ham", b""),
    ("-TB ham spam", b""),
    ("-v -B spam ham", b""),
    ("-tB spam ham", b""),
    ("-TT -B spam", b""),
    ("-TMB both", b""),
    ("-TB box", b""),
    ("-TB empty", b""),
    ("-T -b", b"spam\nham\n"),
    ("-T -b", b""),
    ("-I missing", b""),
    ("-T spam", b""),
    *[(flags, SPAM) for flags in ("-s -n", "-u -s", "-SN", "-sS", "-uN")],
]


@pytest.mark.parametrize(("flags", "stdin"), SCRIPT, ids=[flags for flags, _ in SCRIPT])
def test_it_answers_as_bogofilter_does(taught, real, folder, flags, stdin):
    theirs = call(real[0], flags, stdin, real[1], cwd=folder)
    assert shape(call(taught, flags, stdin, cwd=folder)) == shape(theirs)


def test_it_is_taught_as_bogofilter_is(real, folder, tmp_path):
    script = [
        ("--register-spam --unicode=yes", SPAM),
        ("-T", HAM),  # one class only
        ("-Sn -I spam", b""),
        ("-Ns -b", b"spam\n"),
        ("--register-ham", HAM),
        ("-N -v", HAM),
        ("-s -v -B box empty", b""),
        ("-s", b""),
    ]
    (tmp_path / "theirs").mkdir()
    for flags, stdin in script:
        ours = call(tmp_path / "ours", flags, stdin, cwd=folder)
        theirs = call(tmp_path / "theirs", flags, stdin, real[1], cwd=folder)
        assert shape(ours) == shape(theirs), flags
        if "-v" in flags:
            assert re.sub(rb"\d+ w", b"", ours.stderr) == re.sub(rb"\d+ w", b"", theirs.stderr)
    assert counts(tmp_path / "ours") == (0, 1)


def test_unlearning_takes_back_only_a_lesson_of_its_own_class(home):
    steps = [("-s", (0, 1)), ("-N", (0, 1)), ("-Sn", (1, 0)), ("-S", (1, 0)), ("-N", (0, 0))]
    for flags, expected in steps:
        assert call(home, flags, SPAM).returncode == 0
        assert counts(home) == expected, flags


def test_it_never_learns_its_own_verdict(taught):
    assert call(taught, "-u", SPAM).returncode == 0
    assert call(taught, "-uep", HAM).returncode == 0
    assert counts(taught) == (40, 40)


def test_it_can_pass_on_and_learn_at_once(home):
    done = call(home, "-ps", SPAM)
    assert (done.returncode, FIELD.sub(b"", done.stdout), counts(home)) == (0, SPAM, (0, 1))


def test_an_empty_home_is_unsure(home):
    done = call(home, "-p", SPAM)
    assert shape(done) == (2, [b"Unsure"], SPAM)
    assert not done.stderr


@pytest.mark.parametrize(
    ("flags", "named"),
    [("-el", "-l"), ("-o 0.9", "-o"), ("-cpath", "-c"), ("--robx=1", "--robx"), ("-I", "-I")],
)
def test_an_unsupported_flag_is_refused_by_name(home, flags, named):
    done = call(home, flags)
    assert (done.returncode, done.stdout, done.stderr.count(b"\n")) == (3, b"", 1)
    assert f" {named} " in done.stderr.decode()


@pytest.mark.parametrize("flags", ["-pe", "-peM", "-l -p", "-psn", "-ps"])
def test_mail_is_passed_on_whatever_fails(home, flags):
    home.mkdir()
    (home / "config.toml").write_text("no such thing")
    done = call(home, flags, FORGED)
    rest = FORGED.replace(b"X-Bogosity: Ham,\n tests=bogofilter\n", b"")
    assert shape(done) == (3, [b"Unsure"], b"X-Hamwise: error\n" + rest)
    assert done.stderr.count(b"\n") == 1


@pytest.mark.parametrize("flags", ["-p", "-pM"])
def test_mail_is_passed_on_by_a_broken_installation(taught, flags):
    program = (
        "import sys; sys.modules['hamwise.mail.skimmer'] = None\n"
        "from hamwise.cli.bogofilter import run; run()"
    )
    command = [sys.executable, "-c", program, "-d", taught, flags]
    done = subprocess.run(command, input=BOTH, capture_output=True)
    assert done.returncode == 3
    assert FIELD.sub(b"", done.stdout).replace(b"X-Hamwise: error\n", b"") == BOTH


def test_a_big_mbox_keeps_every_byte(taught):
    mail = [message("ham", n, text="From here on\n" + "agenda " * n * 9) for n in range(200)]
    done = call(taught, "-peM", mbox(mail))
    assert len(FIELD.findall(done.stdout)) == 200
    assert FIELD.sub(b"", done.stdout) == mbox(mail)


def test_output_that_cannot_be_written_is_an_error(taught):
    if not os.path.exists("/dev/full"):
        needs.lacking("/dev/full")
    with open("/dev/full", "wb") as full:
        command = [OURS, "-d", taught, "-pe"]
        assert subprocess.run(command, input=HAM, stdout=full, stderr=full).returncode == 3


def test_claws_mail_gets_a_whole_line_for_each_name(taught, folder):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([OURS, "-d", taught, "-T", "-b"], **pipes) as process:
        for name, letter in (("spam", "S"), ("ham", "H")):
            process.stdin.write(f"{folder / name}\n".encode())
            line = process.stdout.read(4096).decode()
            assert re.fullmatch(rf"{re.escape(str(folder / name))} {letter} [\d.]+\n", line)
    assert process.returncode == 1


@pytest.mark.parametrize("flag", ["--unicode=yes", "--register-ham"])
@pytest.mark.parametrize(("settings", "statuses"), [("", (0, 2)), ("wrong", (3,))])
def test_evolution_can_write_the_whole_message(home, flag, settings, statuses):
    home.mkdir()
    (home / "config.toml").write_text(settings)
    with subprocess.Popen([OURS, "-d", home, flag], stdin=subprocess.PIPE) as process:
        process.stdin.write(HAM + b"more\n" * 400_000)
    assert process.returncode in statuses


def test_kmail_finds_it_and_sees_no_spam_in_a_ham(taught):
    assert re.search(rb"bogofilter version \d", call(taught, "-V").stdout)
    value = call(taught, "-p -e", HAM).stdout.partition(b"\n")[0]
    assert value.startswith(b"X-Bogosity: Ham")
    assert not re.search(rb"(?i)yes|\bspam\b", value)


def test_a_safe_sender_stays_below_bogofilters_cutoff(taught, home):
    shutil.copytree(taught, home)
    (home / "config.toml").write_text('never_spam = ["offers.example"]')
    done = call(home, "-TT", SPAM)
    assert done.returncode == 2
    assert float(done.stdout) < 0.99


def test_the_documented_procmail_recipe_sorts_mail(taught, tmp_path):
    page = (needs.REPOSITORY / "docs/bogofilter.md").read_text()
    recipe = page.split("```procmail\n")[1].split("```")[0]
    recipe = recipe.replace("$HOME/.local/bin/hamwise-bogofilter", f"{OURS} -d {taught}")
    rules = tmp_path / "rules"
    rules.write_text(f"SHELL=/bin/sh\nMAILDIR={tmp_path}\nDEFAULT={tmp_path}/inbox/\n{recipe}")
    for raw in (FORGED, HAM):
        subprocess.run([needs.program("procmail"), "-m", rules], input=raw, check=True, timeout=60)
    for name, label in ((".Junk", b"Spam"), ("inbox", b"Ham")):
        (file,) = (tmp_path / name / "new").iterdir()
        assert FIELD.findall(file.read_bytes()) == [label]


def test_a_closed_standard_error_puts_no_complaint_into_the_mail(home):
    configure(home, "wrong")
    big = HAM + b"a line\n" * 100_000
    passed = call(home, "-p", big, preexec_fn=lambda: os.close(2)).stdout
    assert FIELD.sub(b"", passed) == b"X-Hamwise: error\n" + big
