"""An estimate of label noise: the share of lessons that were given the wrong label.

Where labels are sound, a lesson that flatly contradicts the model is a valuable correction.
Where a steady few in a hundred do, most of those are wrong, and the cascade then rests less on
any single lesson. It still learns every one.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.models.tables import Tables

_SURE_OF = 0.6
_LESSONS_REMEMBERED = 1000
# So many contradictions are put down to the model's own errors.
_OWN_ERRORS = 5
# The shares of contradictions at which labels begin to count as noisy, and fully do.
_FROM, _TO = 0.015, 0.03


class LabelNoise:
    def __init__(self, tables: Tables) -> None:
        # Fading counts of recent lessons: all, those it was sure of, and those that contradicted.
        self._recent = tables.open("label_noise", 3 * 8).view("d")
        self._derive()

    def note(self, spam: bool, margin: float) -> None:
        recent, kept, sure = self._recent, 1 - 1 / _LESSONS_REMEMBERED, abs(margin) > _SURE_OF
        recent[0] = kept * recent[0] + 1
        recent[1] = kept * recent[1] + sure
        recent[2] = kept * recent[2] + (sure and (margin > 0) != spam)
        self._derive()

    def _derive(self) -> None:
        lessons, sure, contradicted = self._recent
        share = (contradicted - _OWN_ERRORS) / (sure + 1)
        # Someone who teaches only mistakes confirms nothing, and is not noisy for that.
        steady = sure - contradicted > lessons / 5
        #: From 0 for sound labels to 1 for noisy ones.
        self.level: float = min(max((share - _FROM) / (_TO - _FROM), 0.0), 1.0) * steady
