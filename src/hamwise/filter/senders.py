"""`Filter.senders`: listing, allowing, blocking and removing senders."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING

from hamwise.config import Settings
from hamwise.errors import HamwiseError
from hamwise.filter.safe_senders import never_spam
from hamwise.mail.addresses import typed_sender
from hamwise.store.database import where
from hamwise.store.heading import terms_of
from hamwise.store.journal import SHARED, Journal
from hamwise.store.records import ALLOWED, BLOCKED, JUNKED, WRITTEN_TO, key_of

if TYPE_CHECKING:
    from hamwise.store.senders import Row

STANDINGS = (ALLOWED, BLOCKED, WRITTEN_TO)


@dataclass(frozen=True)
class Sender:
    sender: str
    standing: str
    #: Whom it holds for; empty for everybody.
    user: str
    #: Who wrote to them, and when the entry was made; 0 if that is not known.
    by: str
    time: int
    #: Written to, but not safe, since their mail was taught as spam.
    overruled: bool = False
    #: It comes from `never_spam`, so only the settings file can change it.
    fixed: bool = False

    def as_json(self) -> dict[str, object]:
        return asdict(self)


@dataclass(frozen=True)
class Change:
    sender: str
    #: What was done, as a sentence.
    said: str
    removed: list["Row"] = field(repr=False)
    added: list["Row"] = field(repr=False)


class Senders:
    def __init__(self, settings: Settings, journal: Journal) -> None:
        self._settings = settings
        self._journal = journal

    def find(
        self,
        user: str | None = None,
        *,
        search: str = "",
        standing: str | None = None,
        limit: int | None = None,
        offset: int = 0,
    ) -> list[Sender]:
        """The entries by standing and name. A user sees their own and everybody's."""
        database, terms = self._journal.database, terms_of(search)
        owner = None if user is None else key_of(self._settings.user(user))
        shown = f"standing IN {STANDINGS}"
        condition, values = where({shown: True, "standing = ?": standing, "owner IN (0, ?)": owner})
        condition += f" AND {database.position}(address, ?) > 0" * len(terms)
        order = "ORDER BY standing, address, owner, writer LIMIT ?"
        end = offset + limit if limit else 1 << 62
        rows = self._journal.senders.rows(f"{condition} {order}", [*values, *terms, end])
        query = "SELECT sender, owner FROM senders WHERE standing = ? AND sender IN"
        junked = set(
            database.among(query, [key_of(row[1]) for row in rows[-(limit or 0) :]], JUNKED)
        )
        found = [
            Sender(name, ALLOWED, SHARED, "", 0, fixed=True)
            for name in sorted(never_spam(self._settings))
            if standing in (None, ALLOWED) and all(term in name for term in terms)
        ]
        for whose, name, kind, by, when in rows:
            lessons = {(key_of(name), it) for it in (key_of(SHARED), key_of(whose), owner)}
            overruled = kind == WRITTEN_TO and not junked.isdisjoint(lessons)
            found.append(Sender(name, kind, whose, by, when or 0, overruled))
        return found[offset:end]

    def allow(self, who: str, user: str | None = None) -> Change:
        """Never file this sender's mail as spam, unless it looks forged."""
        return self._set(typed_sender(who), self._settings.user(user), ALLOWED)

    def block(self, who: str, user: str | None = None) -> Change:
        """Always file this sender's mail as spam."""
        name, owner = typed_sender(who), self._settings.user(user)
        if owner == SHARED:
            self._refuse_if_fixed(name)
        return self._set(name, owner, BLOCKED)

    def remove(self, who: str, user: str | None = None) -> Change:
        """Delete a user's entries on a sender, or those that hold for everybody."""
        name, owner = self._stored_name(who), self._settings.user(user)
        rows = self._rows(name, STANDINGS)
        theirs = [row for row in rows if row[0] == owner]
        if not theirs:
            self._refuse_if_fixed(name)
            others = sorted({row[0] for row in rows})
            if not others:
                raise HamwiseError(f"{name} is not listed; hamwise senders shows who is.")
            if SHARED in others:
                raise HamwiseError(f"{name} is listed for everybody, so no one user can remove it.")
            whom = "only for other users" if owner else f"for the user {others[0]}: give --user"
            raise HamwiseError(f"{name} is listed {whom}.")
        self._journal.senders.replace(theirs, [])
        self._journal.database.scrub()
        was = " or ".join(sorted({row[2] for row in theirs})).replace(WRITTEN_TO, "safe")
        still = ", but it is still in never_spam" * (name in never_spam(self._settings))
        return Change(name, f"{name} is no longer {was}{_for(owner)}{still}.", theirs, [])

    def revert(self, change: Change) -> None:
        self._journal.senders.replace(change.added, change.removed)

    def _set(self, name: str, owner: str, standing: str) -> Change:
        old = [row for row in self._rows(name, (ALLOWED, BLOCKED)) if row[0] == owner]
        if [row[2] for row in old] == [standing]:
            return Change(name, f"{name} is {standing} already{_for(owner)}.", [], [])
        new: list[Row] = [(owner, name, standing, "", None)]
        self._journal.senders.replace(old, new)
        whose = name if "@" in name else f"{name} and its subdomains"
        effect = "always spam" if standing == BLOCKED else "never filed as spam"
        unless = ", unless it looks forged" * (standing == ALLOWED)
        return Change(name, f"Mail from {whose} is now {effect}{_for(owner)}{unless}.", old, new)

    def _rows(self, name: str, standings: tuple[str, ...]) -> list["Row"]:
        return self._journal.senders.rows(f"sender = ? AND standing IN {standings}", [key_of(name)])

    def _stored_name(self, who: str) -> str:
        """An address that was written to may have any shape."""
        return who if self._rows(who, STANDINGS) else typed_sender(who)

    def _refuse_if_fixed(self, name: str) -> None:
        if name in never_spam(self._settings):
            raise HamwiseError(f"{name} is in never_spam: take it out of config.toml.")


def _for(owner: str) -> str:
    return f" for {owner}" if owner else ""
