"""The user's service, which runs `hamwise watch` for all the saved mailboxes of a home."""

import sys

from hamwise.setup.service.base import Service
from hamwise.setup.service.launchd import Launchd
from hamwise.setup.service.systemd import Systemd

__all__ = ["Service", "service_of"]


def service_of(home: str) -> Service:
    return Launchd(home) if sys.platform == "darwin" else Systemd(home)
