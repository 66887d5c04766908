"""Teachers, undoing, and what pruning spares, over both databases."""

import random

import needs
import pytest
from homes import holders, scores_of
from letters import lessons, message

from hamwise import Filter, HamwiseError
from hamwise.filter.filter import record_of
from hamwise.store.checking import check_journal

GTUBE = "XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X"


@pytest.fixture
def filter(set_up):
    with Filter(set_up()) as filter:
        yield filter


def listed(filter, **wanted):
    return list(filter.lessons.each(**wanted))


def test_a_lesson_names_its_teacher_and_its_message(filter, monkeypatch):
    monkeypatch.setenv("SUDO_USER", "admin")
    filter.learn(message("ham", 1, sender="Ann <Ann@Club.example>"), "ham", by="Bob", how="move")
    filter.learn(message("spam", 1), "spam", "cy")
    filter.learn("Name: Di\nMessage: buy followers", "spam")
    text, own, shared = listed(filter)
    assert (shared.by, shared.how, shared.user, shared.sender) == (
        "bob",
        "move",
        "",
        "ann@club.example",
    )
    assert (own.by, own.user, own.label) == ("cy", "cy", "spam")
    assert (text.by, text.sender, text.subject) == ("admin", "", "Name: Di Message: buy followers")
    assert listed(filter, by="BOB") == listed(filter, search="CLUB ann") == [shared]
    assert listed(filter, user="cy") == [own] == [filter.lessons.of(message("spam", 1), "cy")]
    assert listed(filter, before=own.id) == listed(filter, label="ham") == [shared]
    assert filter.lessons.letter(own.id).digest == filter.digest_of(message("spam", 1))


def test_texts_that_look_like_a_header_are_each_a_lesson(filter):
    assert all(filter.learn(f"Name: Di\nMessage: buy {n}", "spam") for n in ("likes", "views"))
    assert filter.forget("Name: Di\nMessage: buy likes") and len(listed(filter)) == 1


def test_the_test_string_is_never_learnt(filter):
    assert not filter.learn(message("ham", 1, f"Hello.\n{GTUBE}"), "spam")
    assert listed(filter) == []


def test_undoing_a_teacher_gives_the_lessons_and_scores_from_before(filter):
    filter.learn_many(lessons(20), by="ann")
    before = listed(filter), scores_of(filter)
    flipped = [(raw, "ham" if label == "spam" else "spam") for raw, label in lessons(15, 12)]
    for mail in (flipped, lessons(2, 12), flipped[:3]):
        filter.learn_many(mail, by="eve")
    spoilt = listed(filter), scores_of(filter)
    assert [it.name for it in filter.lessons.teachers() if it.stands_out] == ["eve"]
    undone = filter.lessons.undo(by="eve")
    assert undone.restored == 16 and (listed(filter), scores_of(filter)) == before != spoilt
    for _ in range(2):
        filter.lessons.redo(undone)
        assert (listed(filter), scores_of(filter)) == spoilt
    assert check_journal(filter.journal) == len(spoilt[0])


def test_undoing_is_as_if_that_teacher_had_never_taught(filter):
    chance, acts, spoken = random.Random(3), [], {}
    for _ in range(150):
        number, by = chance.randrange(12), chance.choice(["ann", "bob", "eve"])
        if (number, by) not in spoken:  # a teacher who repeats themselves leaves no second row
            spoken[number, by] = label = chance.choice(["ham", "spam"])
            acts.append((number, label, by))
            filter.learn(message("ham", number), label, by=by)
    for gone in ("eve", "ann"):
        filter.lessons.undo(by=gone)
        acts = [act for act in acts if act[2] != gone]
        expected = {number: label for number, label, _ in acts}
        assert [filter.label_of(message("ham", n)) for n in range(12)] == list(
            map(expected.get, range(12))
        )
        assert check_journal(filter.journal) == len(expected)


def test_one_lesson_or_a_period_is_undone_and_a_wrong_call_changes_nothing(filter):
    records = [record_of(*lesson) for lesson in lessons(3)]
    for when, record in enumerate(records):
        record.time = 1000 * when
    filter.learn_records(records)
    filter.learn(message("ham", 0), "spam", "ann")
    filter.learn(message("ham", 0), "spam")
    before = listed(filter)
    for wrong in ({}, {"ids": [before[0].id, 999]}, {"ids": [before[0].id], "user": "ann"}):
        with pytest.raises(HamwiseError):
            filter.lessons.undo(**wrong)
    assert listed(filter) == before and before[0].overrode
    assert filter.lessons.undo([before[0].id]).restored == 1
    assert filter.label_of(message("ham", 0)) == "ham"
    assert filter.lessons.undo(since=4000, user="ann").count == 1
    assert filter.lessons.undo(since=4000).count == 2
    assert [it.time for it in listed(filter)] == [3000, 2000, 1000, 0]


def test_forget_takes_the_overridden_lessons_too_and_undo_wipes(filter, home):
    one, other = message("ham", 1, "zqxjk"), message("ham", 2, "vwpfy")
    for label in ("ham", "spam"):
        filter.learn(one, label, by=label)
    filter.learn(other, "ham", by="eve")
    assert filter.forget(one) and filter.lessons.undo(by="eve").count == 1
    assert filter.lessons.undo(by="spam").count == 0
    assert listed(filter) == holders(home, "zqxjk") + holders(home, "vwpfy") == []


def test_an_archive_does_not_push_out_corrections(set_up):
    with Filter(set_up("max_lessons = 20")) as filter:
        filter.learn_many(lessons(6, 900))
        corrected, confirmed, single = message("ham", 900), message("ham", 901), message("ham", 999)
        filter.learn_many([(corrected, "spam"), *lessons(6, 800)])
        for raw in (confirmed, single):
            filter.learn(raw, "ham")
        filter.learn_many(lessons(100))
        kept = [filter.label_of(raw) for raw in (corrected, confirmed, single, message("ham", 902))]
        assert kept == ["spam", "ham", "ham", None]
        assert filter.label_of(message("ham", 99)) == "ham" and filter.status().ham <= 20


def test_nor_does_it_when_corrections_fill_most_of_the_room(set_up):
    with Filter(set_up("max_lessons = 20")) as filter:
        corrections = [message("ham", number) for number in range(900, 916)]
        for raw in corrections:
            filter.learn(raw, "ham", by="ann")
        filter.learn_many(lessons(11), by="bob")
        assert {filter.label_of(raw) for raw in corrections} == {"ham"}
        assert ("ann", 16) in [(it.name, it.ham) for it in filter.lessons.teachers("")]
        assert filter.status().ham <= 20


def test_an_export_carries_what_an_undo_needs(filter, home, tmp_path):
    filter.learn_many(lessons(2), by="ann")
    filter.learn(message("ham", 0), "spam", by="eve", how="move")
    filter.senders.block("offers.example", "ann")
    exported = needs.hamwise("--home", home, "export", "-").stdout
    needs.hamwise("--home", tmp_path / "new", "import", "-", stdin=exported)
    with Filter(tmp_path / "new") as new:
        assert next((it.by, it.how) for it in listed(new)) == ("eve", "move")
        assert new.lessons.undo(by="eve").restored == 1
        assert new.senders.find() == filter.senders.find()
