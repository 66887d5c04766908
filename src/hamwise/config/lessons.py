"""The settings of the journal, the history, users and senders."""

from hamwise.options import Option

OPTIONS = {
    "max_lessons": Option(20_000, between=(10, 10_000_000)),
    "never_spam": Option([]),
    "journal": Option(""),
    "per_user": Option(False),
    "trusted_users": Option([]),
    "aliases": Option({}),
    "max_user_lessons": Option(2_000, between=(10, 10_000_000)),
}
