"""Rspamd's Bayes filter alone, with a Redis of its own, on loopback."""

import http.client
import json
import os
import shutil
import socket
import time
from pathlib import Path
from subprocess import DEVNULL
from typing import Any, ClassVar

from benchmarks.peers.base import CACHE, Peer

_HOST = "127.0.0.1"
_TIMEOUT = 120  # seconds

_CONFIG = """
lua = "{folder}/probability.lua";
options {{
    filters = "";
    url_tld = "${{SHAREDIR}}/effective_tld_names.dat";
    classify_headers = ["User-Agent", "X-Mailer", "Content-Type", "X-MimeOLE"];
    allow_raw_input = true;
    words_decay = 600;
    task_timeout = {timeout}s;
    disable_hyperscan = true;
    disable_monitoring = true;
    tempdir = "{folder}";
    hs_cache_dir = "{folder}";
    dns {{ nameserver = ["{host}:{dns_port}"]; }}
}}
logging {{ type = "file"; filename = "{folder}/log"; level = "error"; }}
actions {{ reject = 15; add_header = 6; }}
group "statistics" {{ symbols {{ BAYES_SPAM {{ weight = 5.1; }} BAYES_HAM {{ weight = -3; }} }} }}
classifier "bayes" {{
    tokenizer {{ name = "osb"; }}
    cache {{ }}
    backend = "redis";
    servers = "{folder}/redis.sock";
    timeout = {timeout}s;
    new_schema = true;
    min_tokens = 1;
    min_learns = 1;
    statfile {{ symbol = "BAYES_HAM"; spam = false; }}
    statfile {{ symbol = "BAYES_SPAM"; spam = true; }}
    {learn_condition}
}}
worker "normal" {{ bind_socket = "{host}:{port}"; count = {workers}; }}
worker "controller" {{ bind_socket = "{host}:{controller_port}"; secure_ip = "{host}"; }}
"""

# Rspamd's own symbols round the probability, and say nothing when it is near a half.
_PROBABILITY = """
rspamd_config:register_symbol{name = 'PROBABILITY', type = 'postfilter', callback = function(task)
  local probability = task:get_mempool():get_variable('bayes_prob', 'double') or 0.5
  task:insert_result('PROBABILITY', 0.0, string.format('%.17g', probability))
end}
"""


class Rspamd(Peer):
    """Scans at `port` and learns at `controller_port`, both on 127.0.0.1."""

    name = "Rspamd Bayes"
    programs = ("rspamd", "redis-server")
    version_command = ("rspamd", "--version")
    settings = (
        "Redis back end; no modules, rules or maps; `min_learns` and `min_tokens` 1; "
        "the unrounded Bayes probability; spam above 0.5; its stock learning condition"
    )
    threshold = 0.5
    learn_condition: ClassVar[str] = "return require('lua_bayes_learn').can_learn"

    def __init__(self, workers: int = 1) -> None:
        self.workers = workers

    def start(self) -> None:
        # Rspamd insists on a name server. It gets this socket, which never answers.
        deaf = self.cleanup.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        deaf.bind((_HOST, 0))
        self.port, self.controller_port = _free_ports(2)
        condition = self.learn_condition and f'learn_condition = "{self.learn_condition}";'
        config = _CONFIG.format(
            folder=self.folder,
            host=_HOST,
            port=self.port,
            controller_port=self.controller_port,
            dns_port=deaf.getsockname()[1],
            workers=self.workers,
            timeout=_TIMEOUT,
            learn_condition=condition,
        )
        (self.folder / "rspamd.conf").write_text(config)
        (self.folder / "probability.lua").write_text(_PROBABILITY)
        _copy_compiled(CACHE, self.folder)
        options: dict[str, object] = {"stdout": DEVNULL, "stderr": DEVNULL}
        if os.geteuid() == 0:  # Rspamd does not run as root
            for path in (self.folder, *self.folder.iterdir()):
                shutil.chown(path, "nobody")
            options |= {"user": "nobody", "group": "nogroup", "extra_groups": []}
        redis = ["--port", "0", "--unixsocket", f"{self.folder}/redis.sock", "--save", ""]
        self.spawn(["redis-server", *redis], **options)
        private = [f"--var={name}={self.folder}" for name in _FOLDERS]
        command = ["rspamd", "--no-fork", "-c", f"{self.folder}/rspamd.conf", *private]
        #: The main process, whose children are the workers.
        self.process = self.spawn(command, **options)
        self._wait()
        _copy_compiled(self.folder, CACHE)

    def score(self, raw: bytes) -> float:
        reply = self._post(self.port, "/checkv2", raw)
        return float(reply["symbols"]["PROBABILITY"]["options"][0])

    def learn(self, raw: bytes, label: str) -> None:
        error = self._post(self.controller_port, f"/learn{label}", raw).get("error", "")
        if error and not any(reason in error for reason in _DECLINED):
            raise RuntimeError(f"Rspamd did not learn: {error}")

    def _post(self, port: int, path: str, raw: bytes) -> Any:
        connection = http.client.HTTPConnection(_HOST, port, timeout=_TIMEOUT)
        try:
            connection.request("POST", path, raw)
            return json.loads(connection.getresponse().read().decode(errors="replace") or "{}")
        finally:
            connection.close()

    def _wait(self) -> None:
        deadline = time.monotonic() + _TIMEOUT
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                if (self.folder / "redis.sock").exists():
                    self.score(b"Subject: ready\n\nready\n")
                    return
            except ConnectionError:
                pass
            time.sleep(0.05)
        log = self.folder / "log"
        raise RuntimeError(f"Rspamd did not start. {log.read_text() if log.exists() else ''}")


class RspamdLearningAll(Rspamd):
    settings = "the same, with no learning condition"
    learn_condition = ""


_FOLDERS = ("CONFDIR", "LOCAL_CONFDIR", "DBDIR", "RUNDIR", "LOGDIR")
# Its own reasons to pass over a lesson.
_DECLINED = ("already", "less tokens", "learn conditions")


def _copy_compiled(source: Path, target: Path) -> None:
    """Rspamd takes ten seconds to compile its list of domain endings, so the result is kept."""
    target.mkdir(parents=True, exist_ok=True)
    for path in source.glob("*.hsmp"):
        if not (target / path.name).exists():
            Path(shutil.copy(path, target / str(os.getpid()))).replace(target / path.name)


def _free_ports(count: int) -> list[int]:
    sockets = [socket.create_server((_HOST, 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in sockets]
    for listener in sockets:
        listener.close()
    return ports
