"""The settings of `hamwise serve`."""

from hamwise.options import Option

OPTIONS: dict[str, Option] = {}
