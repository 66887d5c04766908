"""The peers' online scores. They take long and do not depend on hamwise, so they are kept."""

import hashlib
import json
import os

from benchmarks.mail import Mail
from benchmarks.peers.base import CACHE, Peer


def online_scores(peer: type[Peer], mail: Mail) -> list[float]:
    """Measured anew whenever the peer's version, its settings, a message or a label differs."""
    digest = hashlib.sha256(f"{peer.version()} {peer.settings}".encode())
    for raw, label in mail:
        digest.update(f"{label} {len(raw)}\n".encode() + raw)
    path = CACHE / f"{peer.__name__}-{digest.hexdigest()[:16]}.json"
    if not path.exists():
        with peer() as running:
            measured = running.online(mail)
        CACHE.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}")
        partial.write_text(json.dumps(measured))
        partial.replace(path)
    scores: list[float] = json.loads(path.read_text())
    return scores
