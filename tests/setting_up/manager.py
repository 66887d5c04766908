"""Stands in for systemctl, loginctl and launchctl. It really runs what a service's file says.

Its state is files in $MANAGER_STATE. Tests make the switches `absent`, `crashes`, `refuses`,
`hangs` and `no-linger` there.
"""

import os
import plistlib
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

STATE = Path(os.environ["MANAGER_STATE"])
UNITS = Path.home() / ".config/systemd/user"


def is_on(switch):
    return (STATE / switch).exists()


def is_running(name):
    try:
        pid = (STATE / f"{name}.pid").read_text()
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def stop(name):
    if is_running(name):
        os.kill(int((STATE / f"{name}.pid").read_text()), signal.SIGTERM)
    while is_running(name):
        time.sleep(0.05)
    (STATE / f"{name}.pid").unlink(missing_ok=True)


def start(name, command, environment):
    if is_on("refuses"):
        sys.exit("Job failed because of unavailable resources.\nSee the log.")
    for kept in ("HOME", "PYTHONPATH", "STAND_INS"):
        environment[kept] = os.environ[kept]
    with open(STATE / "log", "a") as log:
        service = subprocess.Popen(
            ["false"] if is_on("crashes") else command,
            env=environment,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    (STATE / f"{name}.pid").write_text(str(service.pid))
    if is_on("hangs"):
        (STATE / "hangs").unlink()
        time.sleep(60)


def systemctl(_, verb, *rest):
    name = rest[-1] if rest else ""
    link = UNITS / "default.target.wants" / name
    if verb == "enable" and not link.is_symlink():
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(UNITS / name)
    elif verb == "disable":
        stop(name)
        link.unlink(missing_ok=True)
        if link.parent.exists() and not any(link.parent.iterdir()):
            link.parent.rmdir()
    elif verb == "restart":
        stop(name)
        lines = (UNITS / name).read_text().replace("%%", "%").splitlines()
        unit = dict(line.split("=", 1) for line in lines if "=" in line)
        variables = dict(word.split("=", 1) for word in shlex.split(unit["Environment"]))
        start(name, shlex.split(unit["ExecStart"].replace("$$", "$")), variables)
    return verb == "is-active" and not is_running(name)


def loginctl(verb, *rest):
    if verb == "show-user":
        print(f"Linger={'yes' if is_on('linger') else 'no'}")
    elif verb == "disable-linger":
        (STATE / "linger").unlink(missing_ok=True)
    elif is_on("no-linger"):
        sys.exit("Could not enable linger: Access denied")
    else:
        (STATE / "linger").touch()


def launchctl(verb, target, path=None):
    name = "".join(target.split("/")[2:])
    if verb == "bootstrap":
        agent = plistlib.loads(Path(path).read_bytes())
        start(agent["Label"], agent["ProgramArguments"], agent["EnvironmentVariables"])
    elif verb == "bootout":
        stop(name)
    elif verb == "print" and name:
        print(f"state = {'running' if is_running(name) else 'not running'}")
        return not is_on(f"{name}.pid")
    return False


if __name__ == "__main__":
    sys.exit(
        "Failed to connect to bus" if is_on("absent") else globals()[sys.argv[1]](*sys.argv[2:])
    )
