"""How far to believe a lesson that flatly contradicts the model.

Where labels are sound, such a lesson is the most valuable kind: a correction. Where a steady few
in a hundred contradict it, most of those are slips, and learning them in full would spoil the
verdicts on everything like them.
"""

from __future__ import annotations

from math import exp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.models.tables import Tables

_SURE = 0.8
_LESSONS_REMEMBERED = 400
# So many contradictions are put down to the model's own errors.
_OWN_ERRORS = 0.005
_LOG_ODDS_A_MARGIN = 8.0


class Trust:
    def __init__(self, tables: Tables) -> None:
        # Recent lessons, fading: all of them, those that confirmed it, those that contradicted it.
        self._recent = tables.open("trust", 3 * 8).view("d")

    def in_lesson(self, agreement: float) -> float:
        """The chance that a label is right. `agreement` is the margin, signed toward the label."""
        recent, kept = self._recent, 1 - 1 / _LESSONS_REMEMBERED
        recent[0] = lessons = kept * recent[0] + 1
        recent[1] = confirmed = kept * recent[1] + (agreement > _SURE)
        recent[2] = contradicted = kept * recent[2] + (agreement < -_SURE)
        slips = (contradicted - 2) / (confirmed + contradicted + 1) - _OWN_ERRORS
        # Corrections confirm nothing, and a dragged folder is one long run: both are believed.
        if agreement >= 0 or not 0 < slips < 0.15 or confirmed < 0.2 * lessons:
            return 1.0
        return float(1 / (1 + slips * exp(-_LOG_ODDS_A_MARGIN * agreement)))
