"""The uncertain region: the scores at which the first stage has been seen to err (equation 18)."""

from hamwise.models.tables import Tables

#: Where no lessons are set aside, this many recent ones are the validation part.
RECENT = 500
# The table: the lessons so far, the bounds, then a ring of the recent lessons' errors.
_LESSONS, _LOWER, _UPPER, _RING = 0, 1, 2, 3


class Region:
    """The bounds are log ratios of spam over ham, so they are -ln f_UB and -ln f_LB.

    `train` is how many lessons are learnt before the validation part begins, or "all".
    """

    def __init__(self, tables: Tables, train: int | str) -> None:
        self.table = tables.open("region", 8 * (_RING + RECENT)).view("d")
        self.train = train

    def bounds(self) -> tuple[float, float]:
        return self.table[_LOWER], self.table[_UPPER]

    def note(self, log_ratio: float, spam: bool) -> bool:
        """Take in the first stage's score of a new lesson. Returns whether to learn the lesson."""
        error = min(log_ratio, 0.0) if spam else max(log_ratio, 0.0)
        set_aside = self.train != "all" and self.table[_LESSONS] >= self.train
        if self.train == "all":
            self._replace_oldest(error)
        elif set_aside:
            self._widen(error)
        self.table[_LESSONS] += 1
        return not set_aside

    def _widen(self, error: float) -> None:
        self.table[_LOWER] = min(self.table[_LOWER], error)
        self.table[_UPPER] = max(self.table[_UPPER], error)

    def _replace_oldest(self, error: float) -> None:
        table = self.table
        place = _RING + int(table[_LESSONS]) % RECENT
        expired, table[place] = table[place], error
        if expired:
            table[_LOWER] = min(0.0, *table[_RING:])
            table[_UPPER] = max(0.0, *table[_RING:])
        elif error:
            self._widen(error)
