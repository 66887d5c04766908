"""The filters that hamwise is measured against, each run from a private configuration.

with Bogofilter() as peer:
    peer.learn(raw, "spam")
    peer.score(raw) > peer.threshold
"""

from benchmarks.peers.base import Peer
from benchmarks.peers.bogofilter import Bogofilter
from benchmarks.peers.crm114 import Crm114
from benchmarks.peers.rspamd import Rspamd, RspamdLearningAll
from benchmarks.peers.spamassassin import SpamAssassin

#: A peer that is listed with two settings is shown with the better one on each corpus.
PEERS: list[type[Peer]] = [Bogofilter, Crm114, SpamAssassin, Rspamd, RspamdLearningAll]

__all__ = ["PEERS", "Bogofilter", "Crm114", "Peer", "Rspamd", "SpamAssassin"]
