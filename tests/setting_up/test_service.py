"""The service's file, and the keyring that it reads."""

import os
import plistlib
import subprocess
import sys
import time

import needs
import pytest
from watch.dovecot import PASSWORD

from hamwise.setup.service.launchd import Launchd
from hamwise.setup.undo import Undo


def test_systemd_accepts_the_unit_of_an_awkward_home(machine, maildir, tmp_path):
    home = machine.folder / 'my "100%" $HOME é'
    machine.switch("no-linger")
    assert "enable-linger" in machine.run("--home", home, "setup", maildir.address, "--yes")
    machine.wait_for_log(maildir.address)
    (tmp_path / "run").mkdir()
    checked = subprocess.run(
        [needs.program("systemd-analyze"), "--user", "verify", machine.unit],
        env={"HOME": machine.folder, "XDG_RUNTIME_DIR": tmp_path / "run"},
        capture_output=True,
    )
    assert (checked.returncode, checked.stdout + checked.stderr) == (0, b"")


def test_each_home_has_its_own_service_and_other_units_are_left_alone(machine, maildir):
    machine.unit.parent.mkdir(parents=True)
    machine.unit.write_text("[Service]\nExecStart=/bin/true\n")
    machine.switch("linger")
    before = machine.files()
    for home in ("one", "two"):
        machine.run("--home", home, "setup", maildir.address, "--yes")
    assert len(machine.services()) == 2
    assert "nothing to remove" in machine.run("setup", "--remove")
    for home in ("one", "two"):
        machine.run("--home", home, "setup", "--remove", "--delete-lessons", "--yes")
    assert machine.files() == before and (machine.state / "linger").exists()


def test_with_no_address_it_starts_the_service_afresh(machine, maildir):
    machine.switch("absent")
    assert "leave this running: hamwise watch" in machine.run("setup", maildir.address, stdin="\n")
    (machine.state / "absent").unlink()
    machine.run("setup", stdin="\n")
    before = machine.services()
    assert maildir.address in machine.run("setup")
    assert len(machine.services()) == 1 and machine.services() != before


def test_a_launch_agent(machine, maildir, monkeypatch):
    machine.run("setup", maildir.address, "--yes", "--no-service")
    for name, value in machine.environment.items():
        monkeypatch.setenv(name, value)
    service = Launchd(str(machine.home))
    with Undo() as undo:
        service.install(undo)
    machine.wait_for_log(maildir.address)
    agent = plistlib.loads(
        (machine.folder / "Library/LaunchAgents/local.hamwise.plist").read_bytes()
    )
    assert agent["KeepAlive"] and agent["RunAtLoad"] and agent["Label"] == "local.hamwise"
    assert Launchd(str(machine.home)).is_installed and not Launchd("another").is_installed
    service.uninstall()
    assert not (service.path.exists() or machine.services())


@pytest.fixture
def desktop(machine, tmp_path):
    """GNOME's keyring, unlocked, on a bus of its own that starts no other program."""
    keyring, bus = needs.program("gnome-keyring-daemon"), needs.program("dbus-daemon")
    folder = tmp_path / "desktop"
    folder.mkdir(0o700)
    (folder / "bus.conf").write_text(
        f"""<busconfig><type>session</type><listen>unix:path={folder}/bus</listen>
        <policy context="default"><allow own="*"/><allow send_destination="*"/>
        <allow receive_sender="*"/></policy></busconfig>"""
    )
    command = [bus, f"--config-file={folder}/bus.conf", "--print-address"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as bus:
        session = {"DBUS_SESSION_BUS_ADDRESS": bus.stdout.readline().strip(), "DISPLAY": ":none"}
        with subprocess.Popen(
            [keyring, "--foreground", "--unlock", "--components=secrets"],
            env={"HOME": folder, "XDG_RUNTIME_DIR": folder, **session},
            stdin=subprocess.PIPE,
        ) as keyring:
            try:
                keyring.stdin.write(b"login")
                keyring.stdin.close()
                machine.environment |= session
                deadline = time.monotonic() + 60
                while keyring_items(machine) is None:
                    assert time.monotonic() < deadline
                    time.sleep(0.2)
                yield
            finally:
                keyring.terminate()
                bus.terminate()


def keyring_items(machine):
    """How many there are; None if the keyring does not answer."""
    code = "import secretstorage as s; print(len([*s.Collection(s.dbus_init()).get_all_items()]))"
    done = subprocess.run(
        [sys.executable, "-c", code], env=machine.environment, capture_output=True
    )
    return None if done.returncode else int(done.stdout)


def test_on_a_desktop_the_password_goes_into_the_keyring(machine, desktop, url):
    quietly = "setup", url, "--yes", "--no-service"
    machine.switch("refuses")
    machine.run("setup", url, "--yes", stdin=PASSWORD, status=1)
    assert (keyring_items(machine), machine.files()) == (0, {})

    assert "in your keyring" in machine.run(*quietly, stdin=PASSWORD)
    assert (keyring_items(machine), machine.holders(PASSWORD)) == (1, [])
    machine.run("watch", "--once", DISPLAY="")
    away = f"unix:path={os.devnull}"
    assert "keyring" in machine.run("watch", "--once", status=1, DBUS_SESSION_BUS_ADDRESS=away)

    machine.run(*quietly, "--no-keyring")
    assert keyring_items(machine) == 0 and machine.holders(PASSWORD)
    machine.run(*quietly, stdin=PASSWORD)
    assert (keyring_items(machine), machine.holders(PASSWORD)) == (1, [])
    machine.run("setup", "--remove")
    assert keyring_items(machine) == 0
