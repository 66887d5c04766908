"""The console and `history:ID` reach a watched message from outside the watcher."""

import needs
import pytest
from watch.people import DAY, ham, spam

from hamwise import Filter
from hamwise.mail.skimmer import skim
from hamwise.watch.remote import GoneError, Move, Remote, fetch

every_kind = pytest.mark.parametrize(
    "person", ["maildir", "imap", "imap-without-move"], indirect=True
)


@pytest.fixture
def filter(robin):
    robin.deliver(ham(100))
    robin.deliver(spam(100))
    robin.watch()
    with Filter(robin.home) as filter:
        yield filter


def test_a_message_is_fetched_wherever_it_has_gone(robin, filter):
    row = robin.row(ham(100))
    assert fetch(filter, row).digest == skim(ham(100)).digest
    robin.move(ham(100), "INBOX", "Archive")
    needs.hamwise("--home", robin.home, "learn", "--ham", f"history:{row.id}")
    assert robin.lesson(ham(100)) == "ham"
    robin.delete(ham(100), "Archive")
    with pytest.raises(GoneError):
        fetch(filter, row)


@every_kind
@pytest.mark.parametrize("watcher_sees_each_move", [True, False])
def test_moves_and_their_undoing_teach_the_watcher_nothing(robin, filter, watcher_sees_each_move):
    good, bad = robin.row(ham(100)), robin.row(spam(100))
    with Remote(filter) as remote:
        moves = remote.move(good, "spam"), remote.move(bad, "ham")
        assert moves == (Move("INBOX", "Junk", True), Move("Junk", "INBOX", True))
        assert not remote.move(good, "spam").moved
        if watcher_sees_each_move:
            assert robin.watch() == ""
        assert (robin.where(ham(100)), robin.where(spam(100))) == (["Junk"], ["INBOX"])
        remote.move_back(good, moves[0])
        remote.move_back(bad, moves[1])
    robin.later = 8 * DAY
    assert robin.watch() == ""
    assert (robin.where(ham(100)), robin.where(spam(100))) == (["INBOX"], ["Junk"])
    robin.move(ham(100), "INBOX", "Junk")
    robin.move(spam(100), "Junk", "INBOX")
    assert robin.watch() == "Learnt 1 ham and 1 spam."


def test_a_move_by_hand_after_an_undo_is_a_lesson(robin, filter):
    row = robin.row(ham(100))
    with Remote(filter) as remote:
        remote.move_back(row, remote.move(row, "spam"))
    robin.move(ham(100), "INBOX", "Junk")
    assert robin.watch() == "Learnt 0 ham and 1 spam."
