"""Verdicts on mail that has to be passed on whatever fails, and their place in the history.

The rest of hamwise is imported only when it is needed, so that even a broken installation passes
the mail on.
"""

from __future__ import annotations

import sys

from hamwise.cli.exits import complain
from hamwise.errors import describe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.filter import Filter
    from hamwise.mail.letter import Letter
    from hamwise.mail.spool import Spool
    from hamwise.verdict import Verdict


class Delivery:
    """None of its methods raises. A failure is said once, and kept in `failure`."""

    def __init__(self, home: str | None, user: str | None = None, model: str | None = None) -> None:
        self.failure = ""
        self.filter: Filter | None = None
        #: The last message, if it could be read.
        self.letter: Letter | None = None
        self._verdict: Verdict | None = None
        self._home, self._user, self._model = home, user, model

    def judge(self, message: Spool) -> Verdict | None:
        self.letter = self._verdict = None
        try:
            from hamwise.mail.skimmer import skim_file

            self.letter = skim_file(message.rewound())
            self.filter = self.filter or self._open()
            self._verdict = self.filter.classify(self.letter, self._user)
        except Exception as error:
            self.fail(describe(error))
        return self._verdict

    def fail(self, sentence: str) -> None:
        if sentence != self.failure:
            complain(sentence)
        self.failure = sentence

    def record(self, action: str) -> None:
        """Note what became of the last message. Call it once that is on its way."""
        try:
            from hamwise.store.heartbeat import note_delivery

            note_delivery(self._folder(), "" if self._verdict else self.failure)
            if self.filter and self.letter and self.filter.settings.history_days:
                action = action if self._verdict else self.failure
                self.filter.record(
                    self.letter, self._verdict, "filter", user=self._user, action=action
                )
        except Exception as error:
            complain(describe(error))

    def close(self) -> None:
        try:
            if self.filter:
                self.filter.close()
        except Exception as error:
            complain(describe(error))

    def _folder(self) -> str:
        from hamwise.config import default_home

        return self._home or default_home()

    def _open(self) -> Filter:
        from hamwise.config import Settings
        from hamwise.filter import Filter

        settings = Settings.load(self._folder(), remember=True)
        settings = settings.but(model=self._model) if self._model else settings
        _import_sqlite()
        return Filter(self._home, settings, hurried=True)


def _import_sqlite() -> None:
    """Import it without `functools`, which it wants only to cache statements.

    That spares a delivery a twentieth of its time. No other thread runs yet to see the stand-in.
    """
    if "functools" not in sys.modules:
        sys.modules["functools"] = stand_in = type(sys)("functools")
        vars(stand_in)["lru_cache"] = lambda size: lambda prepare: prepare
        try:
            import _sqlite3  # noqa: F401
        finally:
            del sys.modules["functools"]
