"""Running `hamwise watch` for a person."""

import subprocess
import threading
from contextlib import contextmanager

import needs


def watch(person, *options, address=None, status=0):
    words = ["--home", person.home, "watch", address or person.address, *options]
    done = needs.hamwise(*words, status=status)
    return (done.stdout + done.stderr).decode()


@contextmanager
def running(*arguments):
    """Gives a function that reads the output up to some words, and says whether they came."""
    words = [needs.HAMWISE, *arguments]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        watchdog = threading.Timer(45, process.kill)  # before it would look of its own accord
        watchdog.start()

        def says(words):
            return any(words in line for line in process.stdout)

        try:
            yield says
        finally:
            watchdog.cancel()
            process.terminate()
        assert b"Traceback" not in process.stdout.read()
    assert process.returncode == 0


@contextmanager
def waiting(person, address=None, *options):
    with running("--home", person.home, "watch", address or person.address, *options) as says:
        assert says(b"From now on")
        yield says
