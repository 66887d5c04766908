"""From a letter to its verdict: the shared model, the user's layer, then safe senders."""

from __future__ import annotations

from itertools import islice

from hamwise.filter.safe_senders import anyone_is_safe, why_safe
from hamwise.mail.reader import excerpt_of
from hamwise.verdict import SPAM, UNSURE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from hamwise.config import Settings
    from hamwise.excerpt import Excerpt
    from hamwise.filter.models import Models
    from hamwise.mail.letter import Letter
    from hamwise.models.classifier import Classifier
    from hamwise.models.personal import Personal
    from hamwise.verdict import Verdict

_AT_ONCE = 64


class Judge:
    def __init__(self, models: Models, settings: Settings) -> None:
        self.models = models
        self.settings = settings

    def verdict(self, letter: Letter, user: str) -> Verdict:
        [verdict] = self._verdicts([excerpt_of(letter)], user)
        return self._spared(verdict, letter, user)

    def verdicts(self, letters: Iterable[Letter], user: str) -> Iterator[Verdict]:
        """A stage at a time over several letters is faster: its code and tables stay cached."""
        letters = iter(letters)
        while some := list(islice(letters, _AT_ONCE)):
            verdicts = self._verdicts(list(map(excerpt_of, some)), user)
            anyone = anyone_is_safe(self.settings, self.models.journal)
            for letter, verdict in zip(some, verdicts, strict=True):
                yield self._spared(verdict, letter, user) if anyone else verdict

    def why_safe(self, letter: Letter, user: str) -> str:
        return why_safe(letter, user, self.settings, self.models.journal)

    def _verdicts(self, excerpts: list[Excerpt], user: str) -> list[Verdict]:
        return self.models.consult(
            user, lambda shared, own: [self._weigh(excerpt, shared, own) for excerpt in excerpts]
        )

    def _spared(self, verdict: Verdict, letter: Letter, user: str) -> Verdict:
        if verdict.label == SPAM and self.why_safe(letter, user):
            verdict.label = UNSURE
        return verdict

    def _weigh(self, excerpt: Excerpt, shared: Classifier, own: Classifier | None) -> Verdict:
        margin = shared.model.margin(excerpt)
        score = shared.scale.score(margin)
        if own is None:
            return shared.scale.verdict(score, margin, self.settings.ham_cost)
        layer: Personal = own.model  # type: ignore[assignment]
        score = layer.blend(excerpt, score, shared.scale, own.scale).score
        return shared.scale.verdict(score, margin, self.settings.ham_cost, own.scale)
