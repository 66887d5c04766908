"""Which mail servers are the user's own, and so whose checks of a sender count (RFC 8601).

A server is the user's own if it wrote the topmost results of several ham lessons as it took them
in. Spam has no vote, since a spammer can write any field.
"""

from __future__ import annotations

from xxhash import xxh3_64_intdigest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from hamwise.excerpt import Check, Excerpt
    from hamwise.models.tables import Tables

    #: Whether the sender is verified; the check that failed, if one did; and whether it is known
    #: that the user's own server said so.
    Outcome = tuple[bool, str, bool]

# A big provider has a dozen or more, each with a name of its own.
_SERVERS = 32
_VOTES_NEEDED = 3
_METHODS = {b"dmarc": 1, b"dkim": 2, b"spf": 4, b"compauth": 8}
_ANY_METHOD = 15
# It stands for the writer of Received-SPF. No field can give this name.
_UNNAMED_SPF = b" "


class Servers:
    def __init__(self, tables: Tables, named: Sequence[bytes]) -> None:
        """With any `named` in the settings, only those are the user's own."""
        self._named = named
        # For each server: the hash of its name, its votes, and the methods that it reports.
        self._slots = tables.open("servers", 3 * 8 * _SERVERS).view("Q")
        self._derive()

    def learn(self, ham: Excerpt) -> None:
        if (server := ham.border_server) is None:
            return
        slots, key = self._slots, xxh3_64_intdigest(server)
        at = max(range(0, len(slots), 3), key=lambda at: (slots[at] == key, -slots[at + 1]))
        if slots[at] != key:
            slots[at], slots[at + 1], slots[at + 2] = key, 0, 0
        slots[at + 1] += 1
        for name, method, _ in ham.checks:
            slots[at + 2] |= _METHODS[method] if name == server else 0
        self._derive()

    def _derive(self) -> None:
        slots = self._slots
        #: The methods that each own server reports, by the hash of its name.
        self.own: dict[int, int] = {
            xxh3_64_intdigest(name): _ANY_METHOD for name in self._named
        } or {
            slots[at]: slots[at + 2]
            for at in range(0, len(slots), 3)
            if slots[at + 1] >= _VOTES_NEEDED
        }


def is_passed_on_top(checks: Sequence[Check]) -> bool:
    """Whether the sender would be verified if the topmost server were the user's own."""
    return bool(checks) and outcome(checks, {xxh3_64_intdigest(checks[0][0]): _ANY_METHOD})[0]


def outcome(checks: Sequence[Check], own: dict[int, int]) -> Outcome:
    """What came of the checks of a sender at the user's own servers.

    A server writes its results above any forged ones, so the first result of a method counts. A
    pass by a method that the server never reports must be forged too.
    """
    if not checks:
        return False, "", False
    server = next((name for name, _, _ in checks if xxh3_64_intdigest(name) in own), None)
    if server is None:
        # Nobody gains by forging a failure, so while no server is known the topmost may tell one.
        server, trusted = _UNNAMED_SPF if own else checks[0][0], 0
    else:
        trusted = own[xxh3_64_intdigest(server)]
    results: dict[bytes, bytes] = {}
    for name, method, result in checks:
        forged = result == b"pass" and trusted and not trusted & _METHODS[method]
        if name in (server, _UNNAMED_SPF) and not forged:
            results.setdefault(method, result)
    if (server, b"dmarc", b"fail") in checks:  # wherever it stands, since nobody forges that
        return False, "DMARC", bool(trusted)
    # Forwarding breaks SPF and lists break DKIM, so a pass for the sender's domain excuses both.
    if b"pass" in results.values():
        return bool(trusted), "", False
    failed = [method for method, result in results.items() if result == b"fail"]
    return False, failed[0].decode().upper() if failed else "", bool(trusted and failed)
