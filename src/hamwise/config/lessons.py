"""The settings of the journal, the history, users and senders."""

from hamwise.errors import UsageError
from hamwise.mail.addresses import typed_sender
from hamwise.options import Option


class _Senders(Option):
    """A list of addresses and domains. An entry that could match nobody is refused."""

    def check(self, name: str, value: object) -> object:
        entries = super().check(name, value)
        assert isinstance(entries, list)
        try:
            for entry in filter(str.strip, entries):
                typed_sender(entry)
        except UsageError as error:
            raise UsageError(f"In '{name}', {error}") from None
        return entries


OPTIONS = {
    #: How many lessons of each class the shared model keeps.
    "max_lessons": Option(20_000, between=(10, 10_000_000)),
    #: Addresses and domains whose mail is never filed as spam, as with `hamwise senders allow`.
    "never_spam": _Senders([]),
    #: A `postgresql://` address that holds the lessons and the history in place of the home.
    "journal": Option(""),
    #: Whether the user names that reach the daemon get a personal filter each.
    "per_user": Option(False),
    #: How many users must agree before their lessons teach the shared model too; 0 is never.
    "share_after": Option(0, between=(0, 1000)),
    #: Users whose every lesson teaches the shared model too.
    "trusted_users": Option([]),
    #: Names, addresses and domains that stand for another user.
    "aliases": Option({}),
    #: How many lessons of each class each user keeps.
    "max_user_lessons": Option(2_000, between=(10, 10_000_000)),
    #: How many days of verdicts the history keeps; 0 keeps none.
    "history_days": Option(30, between=(0, 3650)),
    #: The size beyond which the history drops its oldest texts and rows.
    "history_megabytes": Option(2_000, between=(1, 10_000_000)),
    #: Which mail the history keeps the text of: spam and unsure mail, all, or none.
    "history_text": Option("spam", words=("spam", "all", "none")),
}
