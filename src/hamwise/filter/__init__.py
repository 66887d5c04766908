"""The one object that every interface calls."""

from hamwise.filter.filter import Filter

__all__ = ["Filter"]
