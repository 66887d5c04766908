"""The settings of `hamwise watch`."""

from hamwise.options import Option

OPTIONS = {
    "watch_junk": Option(""),
    "watch_ignore": Option([]),
    "watch_limit": Option(2_000, between=(20, 1_000_000)),
    "watch_interval": Option(60, between=(1, 1_500)),  # an IDLE must be renewed in 29 minutes
    "watch_password_command": Option(""),
    "watch_token_command": Option(""),
}
