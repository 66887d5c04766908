"""`share_after`: one user cannot spoil the shared model, and several can teach it."""

import random

import needs
import pytest
from homes import holders, scores_of
from letters import lessons, message

from hamwise import Filter
from hamwise.store.checking import check_journal

PITCH = (
    "Dear {name}, your parcel {number} is waiting at our depot because the address on it could not "
    "be read. Confirm where you live within two days and settle the small handling fee, or it goes "
    "back to its sender. Our drivers work on every weekday from eight until late in the evening."
)


@pytest.fixture
def filter(set_up):
    with Filter(set_up("per_user = true\nshare_after = 2")) as filter:
        yield filter


def campaign(name, number):
    text = PITCH.format(name=name, number=number * 7919)
    head = f"From: depot@parcel{number}.example\nTo: {name}@home.example\nSubject: Your parcel"
    return f"{head}\nMessage-ID: <{number}@x>\n\n{text}\n".encode()


def newsletter(number):
    return message("ham", number, sender="news@shop.example")


def shared(filter):
    found = filter.lessons.each(user="")
    return sorted((it.by, it.label) for it in found if it.how == "agreement")


def test_one_user_alone_changes_nobody_elses_scores(filter):
    filter.learn_many(lessons(20))
    before = scores_of(filter, "bob")
    filter.learn_many([(newsletter(number), "spam") for number in range(100, 130)], "eve")
    assert scores_of(filter, "bob") == before and shared(filter) == []
    assert filter.classify(newsletter(200), "eve").label == "spam"


def test_a_second_user_lets_through_only_as_many_lessons_as_they_gave(filter):
    filter.learn_many([(newsletter(number), "spam") for number in range(30)], "eve")
    filter.learn(newsletter(50), "spam", "bob")
    assert shared(filter) == [("bob", "spam"), ("eve", "spam")]


def test_users_who_disagree_teach_nothing_until_one_side_is_larger(filter):
    for number, (user, label) in enumerate(zip("abcde", ["spam"] * 2 + ["ham"] * 3, strict=True)):
        filter.learn(newsletter(number), label, user)
        expected = {1: "ab", 2: "ab", 4: "cde"}.get(number, "")
        assert "".join(by for by, _ in shared(filter)) == expected


def test_a_campaign_that_three_report_is_caught_for_a_fourth(filter):
    filter.learn_many(lessons(60))
    assert filter.classify(campaign("di", 4), "di").label != "spam"
    for number, user in enumerate(["ann", "bob", "cy"], 1):
        filter.learn(campaign(user, number), "spam", user)
    assert [by for by, _ in shared(filter)] == ["ann", "bob", "cy"]
    assert filter.classify(campaign("di", 4), "di").label == "spam"


@pytest.mark.parametrize("way", ["forget", "correct", "undo", "remove"])
@pytest.mark.parametrize("same_message", [False, True])
def test_the_copies_go_when_one_user_takes_their_word_back(filter, home, way, same_message):
    filter.learn_many(lessons(12))
    before, theirs = scores_of(filter), campaign("zqxjk", 1)
    filter.learn(theirs, "spam", "eve")
    filter.learn(theirs if same_message else campaign("bob", 2), "spam", "bob")
    assert scores_of(filter) != before
    {
        "forget": lambda: filter.forget(theirs, "eve"),
        "correct": lambda: filter.learn(theirs, "ham", "eve"),
        "undo": lambda: filter.lessons.undo(by="eve"),
        "remove": lambda: filter.remove_user("eve"),
    }[way]()
    assert shared(filter) == [] and scores_of(filter) == before
    assert check_journal(filter.journal) == 25 + (way == "correct")
    assert way == "correct" or same_message or not holders(home, "zqxjk")


def test_users_do_not_overrule_the_administrator(filter):
    filter.learn(newsletter(1), "ham")
    for user in ("ann", "bob"):
        filter.learn(newsletter(1), "spam", user)
    assert filter.label_of(newsletter(1)) == "ham"


def test_an_undo_and_its_redo_and_an_import_keep_the_votes(filter, home, tmp_path):
    for number, user in enumerate(["ann", "bob"]):
        filter.learn(campaign(user, number), "spam", user)
    agreed = shared(filter)
    filter.lessons.redo(filter.lessons.undo(by="ann"))
    assert shared(filter) == agreed
    exported, new = needs.hamwise("--home", home, "export", "-").stdout, tmp_path / "new"
    new.mkdir()
    (new / "config.toml").write_text("share_after = 2")
    needs.hamwise("--home", new, "import", "-", stdin=exported)
    assert needs.hamwise("--home", new, "export", "-").stdout == exported
    with Filter(new) as imported:
        imported.forget(campaign("ann", 0), "ann")
        assert shared(imported) == []


def test_unrelated_texts_are_no_agreement(filter):
    chance = random.Random(1)
    for number in range(60):
        text = " ".join(chance.sample(PITCH.split(), 30))
        filter.learn(
            message("spam", number, text, f"s{number}@x.example"), "spam", f"u{number % 6}"
        )
    assert shared(filter) == []
