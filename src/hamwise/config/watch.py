"""The settings of `hamwise watch`."""

from hamwise.options import Option

OPTIONS: dict[str, Option] = {}
