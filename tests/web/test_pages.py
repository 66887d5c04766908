"""What the pages say when there is nothing, too much, a fault or another user. No browser."""

import gzip
import html
import io
import re
from contextlib import contextmanager
from datetime import date

import needs
import pytest
from letters import mbox, message
from postgres import postgres, scanner_home  # noqa: F401
from watch.dovecot import Dovecot
from watch.people import ImapPerson, spam

from hamwise import Filter
from hamwise.filter.teaching import login_name
from hamwise.mail.gtube import GTUBE
from hamwise.web.app import create_app
from hamwise.web.chart import chart
from hamwise.web.guard import Guard
from web.consoles import deliver, label_of, newest, standings, teach

SCREENS = ("/", "/review", "/history", "/lessons", "/senders", "/try")


@contextmanager
def opened(home, user=None):
    with Filter(home, background=True) as filter:
        client = create_app(filter, user, Guard("key", "http://localhost")).test_client()
        client.get("/?key=key")
        yield client


def act(client, action, **fields):
    """The notice that an action leaves, and what to post to undo it."""
    page = client.post(f"/do/{action}", data=fields, follow_redirects=True).text
    undo = re.search(r'name="notice" value="(\w+)"', page)
    return html.unescape(re.search(r'class="said wraps">(.*?)</p>', page)[1]), undo and undo[1]


def test_empty_screens_say_what_to_do_next(home):
    advice = ("hamwise setup", "search the history", "hamwise setup", "hamwise learn", "Allow or")
    with opened(home) as client:
        for screen, words in zip(SCREENS, (*advice, "Paste"), strict=True):
            answer = client.get(screen)
            assert (answer.status_code, words in answer.text) == (200, True), screen
        answer = client.post("/try", data={"text": "hello"}, follow_redirects=True)
        assert "Unsure" in answer.text


def test_a_history_that_is_switched_off_says_so(taught):
    (taught / "config.toml").write_text("history_days = 0")
    with opened(taught) as client:
        assert "switched off" in client.get("/history").text


def test_a_bad_address_gets_a_page_that_says_so(taught):
    with opened(taught) as client:
        for url, status, words in (
            ("/history/12345", 404, "12345"),
            ("/history/" + "9" * 30, 400, "not the number"),
            ("/history?since=someday", 400, "someday"),
            ("/history?until=9999-12-31", 400, "not a date"),
            ("/history?verdict=maybe", 400, "must be one of"),
            ("/lessons?start=-1", 400, "not the number"),
            ("/senders?start=999999999999999999&search=%00%25", 200, "No sender matches"),
            ("/history?search=%22%00*%27&user=%ff", 200, "No message matches"),
            ("/try/gone", 404, "Paste or drop it again"),
            ("/nowhere", 404, "no such page"),
        ):
            answer = client.get(url)
            assert (answer.status_code, words in answer.text) == (status, True), url


def test_pages_hold_every_row_once(taught):
    deliver(taught, *(message("spam", 900 + n) for n in range(60)))
    with Filter(taught) as filter:
        for n in range(60):
            filter.senders.block(f"{n}@offers.example")
    with opened(taught) as client:
        for url in ("/history?search=offers", "/lessons", "/senders"):
            rows = []
            while url:
                page = client.get(url).text
                rows += re.findall(r'name="(?:id|who)" value="(.+?)"', page)
                url = html.unescape("".join(re.findall(r'href="([^"]+)">Next page', page)))
            assert len(rows) == len(set(rows)) == 60


def test_ham_whose_text_was_not_kept_does_not_stop_the_others(taught):
    deliver(taught, message("ham", 900), label="ham")
    passed = newest(taught).id
    deliver(taught, message("spam", 900), label="unsure")
    with opened(taught) as client:
        assert "The text is not at hand" in client.get(f"/history/{passed}").text
        said, undo = act(client, "teach", id=[passed, newest(taught).id], label="spam")
        assert "as spam." in said
        assert "1 message could not be taught." in said
        assert label_of(taught, message("spam", 900)) == "spam"
        assert act(client, "undo", notice=undo)[0].startswith("Undone")
        assert "undone already" in act(client, "undo", notice=undo)[0]
    assert label_of(taught, message("spam", 900)) is None


def test_an_administrators_lesson_is_not_put_down_to_the_user(taught):
    deliver(taught, message("spam", 900), label="unsure", user="ada")
    with opened(taught) as client:
        act(client, "teach", id=newest(taught).id, label="spam")
    with Filter(taught) as filter:
        [lesson] = filter.lessons.find(user="ada")
    assert (lesson.by, lesson.how) == (login_name().lower(), "console")


def test_undo_leaves_a_lesson_that_was_there_before(taught):
    deliver(taught, message("spam", 1), label="unsure")
    with opened(taught) as client:
        act(client, "undo", notice=act(client, "teach", id=newest(taught).id, label="ham")[1])
        assert label_of(taught, message("spam", 1)) == "spam"
        act(client, "undo", notice=act(client, "teach", id=newest(taught).id, label="spam")[1])
        assert label_of(taught, message("spam", 1)) == "spam"


def test_a_message_that_was_known_leaves_the_review_all_the_same(taught):
    deliver(taught, message("spam", 1), label="unsure")
    with opened(taught) as client:
        act(client, "teach", id=newest(taught).id, label="spam")
        assert "Nothing to review" in client.get("/review").text


def test_many_are_moved_over_imap_though_one_has_gone(home, monkeypatch):
    needs.program("openssl")
    with Dovecot(needs.program("dovecot")) as dovecot:
        for name, value in dovecot.environment().items():
            monkeypatch.setenv(name, value)
        robin = ImapPerson(home, dovecot)
        robin.settle_in().watch()
        *kept, gone = mail = [spam(number) for number in (900, 901, 902)]
        for raw in mail:
            robin.deliver(raw)
        robin.watch()
        robin.delete(gone, "Junk")
        with opened(home) as client:
            said, undo = act(client, "teach", id=[robin.row(raw).id for raw in mail], label="ham")
            assert "Taught 3 messages as ham. Moved 2 to INBOX. 1 message could not be" in said
            robin.watch()
            assert [robin.where(raw) for raw in kept] == [["INBOX"]] * 2
            act(client, "undo", notice=undo)
        robin.watch()
        assert [(robin.where(raw), robin.lesson(raw)) for raw in kept] == [(["Junk"], None)] * 2
        robin.client.logout()


def test_an_account_that_cannot_be_opened_is_tried_once_for_many_messages(taught, tmp_path):
    url, tries = "imaps://robin@127.0.0.1:1", tmp_path / "tries"
    (taught / "config.toml").write_text(f'watch_password_command = "echo >> {tries}"')
    mail = [message("spam", 900 + n) for n in range(3)]
    deliver(taught, *mail, label="spam", source="watch", locator=f"00 {url}")
    with opened(taught) as client:
        ids = re.findall(r'name="id" value="(\d+)"', client.get("/history").text)
        assert "3 messages could not be moved" in act(client, "teach", id=ids, label="ham")[0]
    assert tries.read_text() == "\n"


@pytest.mark.parametrize("sender", ['"a b"@post.example', "*@post.example", "<@example>", "<>"])
def test_a_message_never_gets_a_whole_domain_listed(taught, sender):
    deliver(taught, message("spam", 900, sender=sender))
    with opened(taught) as client:
        said, _ = act(client, "change-senders", id=newest(taught).id, change="block")
    assert "without a proper sender's address" in said
    assert not standings(taught)


def test_the_test_string_is_not_said_to_be_learnt(taught):
    deliver(taught, message("ham", 900) + GTUBE)
    with opened(taught) as client:
        assert "never learnt" in act(client, "teach", id=newest(taught).id, label="ham")[0]


def test_a_users_message_that_was_not_kept_is_taught_for_that_user_on_try(taught):
    deliver(taught, raw := message("ham", 900), label="ham", user="ada")
    with opened(taught) as client:
        link = re.search(
            r'href="(.+?)">Go to Try', client.get(f"/history/{newest(taught).id}").text
        )
        page = client.post(link[1], data={"text": raw.decode()}, follow_redirects=True).text
        fields = dict(re.findall(r'name="(token|user)" value="(.+?)"', page))
        assert act(client, "teach-tried", label="spam", **fields)[0] == "Taught as spam for ada."
    assert (label_of(taught, raw, "ada"), label_of(taught, raw)) == ("spam", None)


@pytest.mark.parametrize(
    ("charset", "word"),
    [("iso-8859-1", "Grüße"), ("KOI8-R", "Привет"), ("utf-8", "Grüße"), ("unknown", "Привет")],
)
def test_pasted_mail_keeps_its_letters(taught, charset, word):
    text = f'Subject: {word}\r\nContent-Type: text/plain;\r\n charset="{charset}"\r\n\r\n{word}'
    with opened(taught) as client:
        page = client.post("/try", data={"text": text}, follow_redirects=True).text
    assert word in page.partition('<section class="text">')[2].partition("</section>")[0]


def test_a_host_whose_users_teach_only_their_own_filters_is_working(home):
    with Filter(home) as filter:
        filter.learn_many([(message("ham", n), "ham") for n in range(12)], "ada")
    deliver(home, message("ham", 900), user="ada")
    (home / "config.toml").write_text("history_days = 7")
    with opened(home) as client:
        page = client.get("/").text
    assert all(words in page for words in ("It is working", "for 1 user", "last 7 days"))


def test_one_users_console_neither_shows_nor_changes_anothers_mail(taught):
    raw = message("spam", 900, sender="secret@offers.example")
    deliver(taught, raw, label="unsure", user="bo")
    with Filter(taught) as filter:
        filter.learn(raw + b"more", "spam", "bo")
        filter.senders.block("secret@offers.example", "bo")
        entry, lesson = filter.history.find()[0].id, filter.lessons.find()[0].id
    with opened(taught, "Ada") as client:
        for url in (*SCREENS, "/history?user=bo", "/lessons?by=bo", f"/history/{entry}"):
            assert "secret" not in client.get(url).text, url
        for action, fields in (
            ("teach", {"id": entry, "label": "ham"}),
            ("dismiss", {"id": entry}),
            ("change-senders", {"id": entry, "change": "allow"}),
            ("change-senders", {"who": "secret@offers.example", "user": "bo", "change": "remove"}),
            ("take-back", {"id": lesson}),
            ("take-back-all", {"by": "bo"}),
            ("take-back-all", {"by": "admin"}),
        ):
            assert act(client, action, **fields)[1] is None, action
    assert label_of(taught, raw + b"more", "bo") == "spam"
    assert label_of(taught, message("ham", 1)) == "ham"
    assert standings(taught) == {("secret@offers.example", "bo"): "blocked"}


def test_taking_back_all_needs_a_teacher_or_a_date(taught):
    with opened(taught) as client:
        assert act(client, "take-back-all")[1] is None
    assert label_of(taught, message("ham", 1)) == "ham"


def test_try_reads_files_as_people_save_them(taught):
    raw = message("spam", 900)

    def tried(content):
        fields = {"file": (io.BytesIO(content), "mine.eml")}
        return client.post("/try", data=fields, follow_redirects=True).text

    def evidence(page):
        return page[page.index('class="verdicts"') :]

    with opened(taught) as client:
        clean = evidence(tried(raw))
        for saved in (
            raw.replace(b"\n", b"\r\n"),
            b"\xef\xbb\xbf" + raw,
            gzip.compress(mbox([raw])),
        ):
            assert evidence(tried(saved)) == clean
        pasted = client.post("/try", data={"text": "\r\n " + raw.decode()}, follow_redirects=True)
        assert evidence(pasted.text) == clean
        assert "mine.eml is empty." in tried(b"")
        assert "mine.eml holds more than one message." in tried(mbox([raw, raw]))
        assert "mine.eml is neither mail nor text." in tried(b"\x89PNG\r\n\x1a\n" + bytes(200))
        assert "Paste something" in client.post("/try", data={"text": " \n"}).text
        assert "up to 64 MB" in tried(bytes(65 << 20))


def test_a_database_that_is_down_gets_a_page_that_says_so(postgres, tmp_path):  # noqa: F811
    home = scanner_home(tmp_path / "scanner", postgres.new_database())
    teach(home)
    deliver(home, message("spam", 900), label="unsure")
    entry = newest(home).id
    with opened(home) as client, postgres.down():
        for url in (*SCREENS[:-1], f"/history/{entry}"):
            answer = client.get(url)
            assert (answer.status_code, "out of reach" in answer.text) == (503, True), url
        assert act(client, "teach", id=entry, label="spam")[1] is None
        with opened(home) as started_meanwhile:
            assert started_meanwhile.get("/").status_code == 503


@pytest.mark.parametrize("most", [0, 1, 4, 5, 9, 81, 33_333])
def test_a_chart_has_round_numbers_and_room_for_its_bars(most):
    drawn = chart({date(2026, 3, 1): {"ham": most}}, height=100)
    numbers = [number for number, _ in drawn.lines]
    assert 3 <= len(numbers) <= 5
    assert most <= numbers[-1] <= max(2, 2 * most)
    assert drawn.bars[0].blocks[0].height == pytest.approx(100 * most / numbers[-1], abs=0.1)
