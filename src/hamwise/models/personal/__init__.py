"""A small model of one user's own lessons, which has its say in any shared model's score."""

from hamwise.models.personal.model import Personal

__all__ = ["Personal"]
