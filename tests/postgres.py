"""A private PostgreSQL server, on loopback."""

import contextlib
import glob
import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import needs
import pytest

PASSWORD = "hush-4711"


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def eventually(condition, seconds=30):
    """Wait for something that a background thread or another process brings about."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not come about"
        time.sleep(0.01)
    return result


class Server:
    def __init__(self):
        found = shutil.which("initdb") or max(
            glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=""
        )
        self._programs = Path(found or needs.lacking("PostgreSQL")).parent
        self._folder = Path(tempfile.mkdtemp(prefix="hamwise-postgres-"))
        self._data = self._folder / "data"
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        self._numbers = itertools.count()
        self.port = free_port()
        (self._folder / "password").write_text(PASSWORD)
        if self._user:
            for path in (self._folder, self._folder / "password"):
                shutil.chown(path, self._user)
        self._run(
            "initdb", "-Uhamwise", "-Apassword", "--pwfile=password", "-EUTF8", "--no-locale", "-N"
        )
        with open(self._data / "postgresql.conf", "a") as settings:
            settings.write(
                f"port = {self.port}\nlisten_addresses = '127.0.0.1'\n"
                "unix_socket_directories = ''\nautovacuum = off\n"
            )
        self.start()

    def start(self):
        if not (self._data / "postmaster.pid").exists():
            self._run("pg_ctl", "start", "-w", "-l", "log")

    def stop(self, mode="immediate"):
        """By default as in a crash."""
        if (self._data / "postmaster.pid").exists():
            self._run("pg_ctl", "stop", "-w", "-m", mode)

    @contextlib.contextmanager
    def down(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    @contextlib.contextmanager
    def frozen(self):
        """It keeps its connections open and accepts new ones, but says nothing."""
        rows = self.sql(
            "postgres", "SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()"
        )
        pids = [int((self._data / "postmaster.pid").read_text().split()[0]), *(r[0] for r in rows)]
        try:
            _signal(pids, signal.SIGSTOP)
            yield
        finally:
            _signal(pids, signal.SIGCONT)

    @contextlib.contextmanager
    def pooled(self):
        """A new database's address at a PgBouncer, which gives each transaction any session."""
        name, port = f"pooled{next(self._numbers)}", free_port()
        self.sql("postgres", f"CREATE DATABASE {name}")
        (self._folder / "users").write_text(f'"hamwise" "{PASSWORD}"\n')
        (self._folder / "pooler.ini").write_text(
            f"[databases]\n{name} = host=127.0.0.1 port={self.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = plain\nauth_file = users\npool_mode = transaction\n"
            "default_pool_size = 3\nserver_round_robin = 1\n"
            "server_reset_query = DISCARD ALL\nserver_reset_query_always = 1\n"
        )
        command = [needs.program("pgbouncer"), "--quiet", "pooler.ini"]
        with subprocess.Popen(command, user=self._user, cwd=self._folder) as pooler:
            try:
                eventually(lambda: _listens(port))
                yield self.address(name).replace(f":{self.port}/", f":{port}/")
            finally:
                pooler.kill()

    def address(self, database):
        return f"postgresql://hamwise:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        """The address of an empty schema, which is made far sooner than a database."""
        name = f"journal{next(self._numbers)}"
        self.sql("postgres", f"CREATE SCHEMA {name}")
        return f"{self.address('postgres')}?options=-csearch_path%3D{name}"

    def sql(self, database, statement):
        """`database` is a name or an address."""
        import psycopg

        address = database if "://" in database else self.address(database)
        with psycopg.connect(address, autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def close(self):
        self.stop()
        shutil.rmtree(self._folder)

    def _run(self, program, *arguments):
        done = subprocess.run(
            [self._programs / program, "-D", self._data, *arguments],
            user=self._user,
            cwd=self._folder,
            capture_output=True,
        )
        assert done.returncode == 0, done.stderr.decode()


def _listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def _signal(pids, number):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


@pytest.fixture(scope="module")
def postgres():
    with contextlib.closing(Server()) as server:
        yield server


def scanner_home(folder, address):
    """A home whose journal is at `address`."""
    folder.mkdir(mode=0o700)
    (folder / "config.toml").write_text(f'journal = "{address}"\n')
    return folder
