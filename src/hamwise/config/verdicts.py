"""The settings that decide a verdict."""

from hamwise.options import Option

OPTIONS = {
    "model": Option("cascade"),
    "ham_cost": Option(10.0, between=(0.01, 1e9)),
    "headers": Option("all", words=("all", "own")),
}
