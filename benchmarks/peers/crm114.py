"""CRM114's OSB classifier, trained on its errors and near misses."""

import email
import re
import subprocess

from benchmarks.peers.base import Peer

_BYTES_READ = 16_000
_THICK_THRESHOLD = 10  # did better than 5 and 20
_FLAGS = "<osb unique microgroom>"


class Crm114(Peer):
    name = "CRM114"
    programs = ("crm",)
    version_command = ("crm", "-v")
    settings = (
        f"`{_FLAGS[1:-1]}` on the first {_BYTES_READ:,} bytes of header and decoded text; "
        f"learns when its margin in pR is under {_THICK_THRESHOLD}; spam above pR 0"
    )
    threshold = 0.0

    def start(self) -> None:
        for label in ("ham", "spam"):
            self._learn(b"", label)  # makes the file

    def score(self, raw: bytes) -> float:
        program = f"isolate (:s:); {{ classify {_FLAGS} (spam.css | ham.css) (:s:) }}; "
        said = self._run(program + "output /:*:s:/", raw)
        return float(re.findall(rb"pR: *(\S+)", said)[0])

    def learn(self, raw: bytes, label: str) -> None:
        self.score_and_learn(raw, label)

    def score_and_learn(self, raw: bytes, label: str) -> float:
        score = self.score(raw)
        if (score if label == "spam" else -score) < _THICK_THRESHOLD:
            self._learn(raw, label)
        return score

    def _learn(self, raw: bytes, label: str) -> None:
        self._run(f"learn {_FLAGS} ({label}.css)", raw)

    def _run(self, program: str, raw: bytes) -> bytes:
        command = ["crm", f"-{{ {program} }}"]
        return subprocess.check_output(command, input=_decoded(raw)[:_BYTES_READ], cwd=self.folder)


def _decoded(raw: bytes) -> bytes:
    """CRM114 knows no MIME, so it is given the header and the text parts decoded."""
    header = re.split(rb"\r?\n\r?\n", raw, maxsplit=1)[0]
    parts = email.message_from_bytes(raw).walk()
    texts = [p.get_payload(decode=True) for p in parts if p.get_content_maintype() == "text"]
    return b"\n\n".join([header, *(text for text in texts if isinstance(text, bytes))])
