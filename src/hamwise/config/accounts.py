"""The mailboxes that `hamwise setup` has connected."""

from hamwise.options import Option

OPTIONS: dict[str, Option] = {}
