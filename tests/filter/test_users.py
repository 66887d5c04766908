"""Users: who they are, their quotas, whom they teach, and `hamwise users`."""

import json

import needs
from homes import PROBES, configure, rebuilt_scores, scores, scores_of, taught
from letters import lessons

from hamwise import Filter


def listed(home):
    lines = needs.hamwise("--home", home, "users", "--json").stdout.splitlines()
    return {user["user"]: user for user in map(json.loads, lines)}


def test_a_users_lessons_change_nobody_elses_score(home):
    shared, bobs = scores(taught(taught(home), 12, 100, "bob")), scores(home, "bob")
    with Filter(home) as filter:
        wrong = {"ham": "spam", "spam": "ham"}
        filter.learn_many([(raw, wrong[label]) for raw, label in lessons(50)], "ann")
        assert scores_of(filter, "ann") != shared
    assert scores(home) == scores(home, "nobody yet") == shared
    assert scores(home, "bob") == bobs


def test_a_trusted_user_teaches_everyone_for_as_long_as_they_are_trusted(home, tmp_path):
    before = scores(taught(taught(home), 5, 100, "ann"))
    configure(home, 'trusted_users = ["ANN+home"]')
    assert scores(home, "bob") == scores(taught(taught(tmp_path / "plain"), 5, 100)) != before
    assert scores(taught(home, 1, 200, "ann")) == rebuilt_scores(home) != before
    assert listed(home)["ann"]["trusted"]
    configure(home, "")
    assert scores(home, "bob") == before


def test_case_tags_and_aliases_make_no_new_user_and_a_name_is_no_path(home):
    configure(home, '[aliases]\n"A.Smith@example.org" = "ann"\n"@example.net" = ""')
    names = ["Ann", "ann+lists", "a.smith+x@EXAMPLE.org", "<ann@example.net>", "../../x", "a\0\n"]
    for number, name in enumerate(names):
        taught(home, 1, number, name)
    assert {name: user["ham"] for name, user in listed(home).items()} == {
        "../../x": 1,
        "a?": 1,
        "ann": 4,
    }
    assert {len(path.name) for path in (home / "model" / "users").iterdir()} == {32}
    assert [path.name for path in home.parent.iterdir()] == ["home"]


def test_a_quota_drops_only_that_users_oldest_lessons(home):
    configure(home, "max_user_lessons = 12")
    taught(taught(taught(home), 3, 0, "bob"), 13, 0, "ann")
    with Filter(home) as filter:
        assert [raw for raw, _ in lessons(13) if filter.label_of(raw, "ann")] == [
            raw for raw, _ in lessons(7, 6)
        ]
        assert (filter.status().ham, filter.status("bob").ham) == (15, 3)
    assert scores(home, "ann") == rebuilt_scores(home, "ann")


def test_status_and_users_point_out_who_teaches_but_gets_no_verdict(home):
    taught(taught(taught(home), 1, 0, "ann"), 2, 0, "bob")
    needs.hamwise("--home", home, "--user", "bob", "filter", stdin=PROBES[0])
    with Filter(home) as filter:
        assert filter.status().never_judged == ["ann"]
        assert "[aliases]" in filter.status().advice
    _, ann, bob = needs.hamwise("--home", home, "users").stdout.decode().splitlines()
    assert ann.endswith("ann (no verdict yet)")
    assert bob.split()[:2] == ["2", "2"] and bob.endswith("bob")


def test_removing_a_name_that_became_an_alias_spares_the_user_it_stands_for(home):
    taught(taught(taught(home), 1, 0, "ann"), 2, 0, "ann@example.org")
    configure(home, '[aliases]\n"ann@example.org" = "ann"')
    done = needs.hamwise("--home", home, "users", "remove", "Ann@example.org")
    assert done.stdout == b"Removed ann@example.org with 4 lessons.\n"
    assert list(listed(home)) == ["ann"]


def test_what_a_removed_user_taught_everybody_stays_without_their_name(home):
    with Filter(home) as filter:
        filter.learn_many(lessons(1), by="ann")
        assert b"keeps 2 lessons" in needs.hamwise("--home", home, "users", "remove", "ann").stdout
        assert [lesson.by for lesson in filter.lessons.each()] == ["", ""]


def test_wrong_calls_remove_nothing(home):
    before = scores(taught(home))
    assert (
        b"no user 'eve'" in needs.hamwise("--home", home, "users", "remove", "eve", status=1).stderr
    )
    for words in (["remove"], ["remove", ""], ["remove", " <> "], ["list", "ann"]):
        needs.hamwise("--home", home, "users", *words, status=2)
    assert scores(home) == before


def test_layers_beyond_the_memory_limit_come_back_from_disk(home, monkeypatch):
    monkeypatch.setattr("hamwise.filter.layers._MOST_BYTES", 1)
    users = ["ann", "bob", "cat"]
    expected = [
        scores(taught(taught(home), 2, 100 * n, user), user) for n, user in enumerate(users, 1)
    ]
    with Filter(home, background=True) as filter:
        assert [scores_of(filter, user) for user in users * 2] == expected * 2
        assert not filter._models.layers.loaded
