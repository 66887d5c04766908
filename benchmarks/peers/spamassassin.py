"""SpamAssassin's Bayes filter alone, in one Perl process."""

from pathlib import Path
from subprocess import PIPE

from benchmarks.peers.base import Peer

_CONFIG = """
loadplugin Mail::SpamAssassin::Plugin::Check
loadplugin Mail::SpamAssassin::Plugin::Bayes
include /usr/share/spamassassin/20_aux_tlds.cf
include /usr/share/spamassassin/23_bayes.cf
include /usr/share/spamassassin/60_bayes_stopwords.cf
dns_available no
bayes_path {folder}/bayes
bayes_min_ham_num 1
bayes_min_spam_num 1
bayes_auto_learn 0
bayes_auto_expire 0
lock_method flock
"""


class SpamAssassin(Peer):
    name = "SpamAssassin Bayes"
    programs = ("perl", "spamassassin")
    version_command = ("spamassassin", "--version")
    settings = (
        "only the Check and Bayes plugins, with the stock stop words; minimum lessons 1; "
        "no autolearn, expiry or DNS; learns everything; spam above 0.5"
    )
    threshold = 0.5

    def start(self) -> None:
        (self.folder / "site").mkdir()
        (self.folder / "bayes.cf").write_text(_CONFIG.format(folder=self.folder))
        script = str(Path(__file__).with_suffix(".pl"))
        self._perl = self.spawn(["perl", script, str(self.folder)], stdin=PIPE, stdout=PIPE)

    def score(self, raw: bytes) -> float:
        return float(self._ask("score", raw))

    def learn(self, raw: bytes, label: str) -> None:
        self._ask(label, raw)

    def _ask(self, verb: str, raw: bytes) -> bytes:
        assert self._perl.stdin and self._perl.stdout
        self._perl.stdin.write(f"{verb} {len(raw)}\n".encode() + raw)
        self._perl.stdin.flush()
        answer = self._perl.stdout.readline()
        if not answer:
            raise RuntimeError("SpamAssassin stopped without an answer.")
        return answer
