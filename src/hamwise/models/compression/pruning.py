"""Which lessons the trees hold, and which of them stay when the trees grow too big."""

from collections.abc import Sequence

from hamwise.models.tables import Tables

#: A lesson's number, and whether it is spam.
Entry = tuple[int, bool]


class LessonList:
    """The lessons in the trees, oldest first. Its table holds their count, then their entries."""

    def __init__(self, tables: Tables) -> None:
        self.table = tables.open("lessons", 4096)

    def entries(self) -> list[Entry]:
        words = self.table.view("q")
        return [(word >> 1, bool(word & 1)) for word in words[1 : words[0] + 1]]

    def append(self, number: int, spam: bool) -> None:
        count = self.table.view("q")[0] + 1
        if 8 * count == self.table.size:
            self.table.grow(2 * self.table.size)
        words = self.table.view("q")
        words[0], words[count] = count, number << 1 | spam

    def clear(self) -> None:
        self.table.clear(4096)


def newest(entries: Sequence[Entry], each: int) -> list[Entry]:
    """The last `each` lessons of either class, in the order in which they came."""
    left = [each, each]
    kept = []
    for number, spam in reversed(entries):
        if left[spam]:
            left[spam] -= 1
            kept.append((number, spam))
    return kept[::-1]


def survivors(entries: Sequence[Entry]) -> list[Entry]:
    """Section 3.1: of N lessons, the newest N/4 spam and N/4 ham."""
    return newest(entries, max(len(entries) // 4, 1))
