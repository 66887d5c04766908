"""Each screen's main job, in Chromium, against the real command."""

import base64
import time
from datetime import date, timedelta

import needs
import pytest
from letters import message
from playwright.sync_api import expect

from hamwise import Filter
from hamwise.store.heartbeat import Heartbeat
from web.consoles import deliver, label_of, markup, newest, running, standings

PHONE = {"width": 360, "height": 740}


@pytest.fixture
def console(page, taught):
    with running(taught) as console:
        page.goto(console.entrance)
        yield console


def titled(subject, label="spam", number=900, **details):
    return message(label, number, **details).replace(b"Subject: ", f"Subject: {subject} ".encode())


def press(page, key):
    """A key that leads to another page."""
    with page.expect_navigation():
        page.keyboard.press(key)


def click(page, name, role="button", within=None):
    with page.expect_navigation():
        (within or page).get_by_role(role, name=name, exact=True).click()


def notice(page):
    return page.get_by_role("alert").inner_text()


def subjects(page):
    return [text.split()[0] for text in page.locator("[data-row] .subject-line").all_inner_texts()]


def test_the_overview_counts_mail_and_names_what_needs_attention(page, console, taught):
    yesterday = int(time.mktime((date.today() - timedelta(1)).timetuple())) + 43_200
    deliver(taught, titled("Older", "ham", 800), label="ham", time=yesterday)
    deliver(taught, *(message("spam", 900 + n) for n in range(3)), label="spam")
    deliver(taught, message("ham", 900), label="unsure")
    with Filter(taught) as filter:
        filter.learn(message("spam", 900), "ham")
    beat = Heartbeat(str(taught), "daemon", "127.0.0.1:1783")
    beat.ok()
    page.reload()
    assert page.locator(".tiles b").all_inner_texts() == ["1", "1", "3", "1"]
    expect(page.locator(".signs")).to_contain_text("· running")
    beat.failed("The disk is on fire.")
    page.reload()
    expect(page.locator(".health")).to_contain_text("needs your attention")
    expect(page.locator(".signs")).to_contain_text("The disk is on fire.")
    beat.close()
    page.locator(".chart").first.locator("a").nth(-2).click()
    expect(page.get_by_role("heading", name="History")).to_be_visible()
    assert subjects(page) == ["Older"]


def test_one_key_settles_each_message_in_review(page, console, taught):
    mail = {name: titled(name, number=900 + n) for n, name in enumerate(("A", "B", "C"))}
    deliver(taught, *mail.values(), label="unsure")
    press(page, "2")
    first, second, third = subjects(page)
    press(page, "s")
    assert "as spam. Did not move it: on a server, this only teaches." in notice(page)
    assert subjects(page) == [second, third]
    assert label_of(taught, mail[first]) == "spam"
    press(page, "u")
    assert subjects(page) == [first, second, third]
    assert label_of(taught, mail[first]) is None
    page.keyboard.press("j")
    press(page, "n")
    press(page, "d")  # the next one has taken its place
    assert subjects(page) == [first]
    assert [label_of(taught, mail[name]) for name in (second, third)] == ["ham", None]
    press(page, "s")
    expect(page.get_by_role("heading", name="Nothing to review")).to_be_visible()


def test_the_history_is_searched_and_many_are_taught_at_once(page, console, taught):
    wanted = [titled(f"Invoice{n}", number=900 + n, sender="bills@shop.example") for n in (1, 2)]
    deliver(taught, *wanted, label="spam", user="ada")
    deliver(taught, titled("Other", number=910), label="unsure", user="bo")
    click(page, "History", "link")
    assert subjects(page) == ["Other", "Invoice2", "Invoice1"]
    expect(page.get_by_text("only teach")).to_be_visible()
    page.get_by_label("Verdict").select_option("unsure")
    click(page, "Search")
    assert subjects(page) == ["Other"]
    page.get_by_label("User").fill("ada")
    click(page, "Search")
    click(page, "Show all", "link")
    page.keyboard.press("/")
    page.keyboard.type("bills@shop.example")
    press(page, "Enter")
    page.get_by_label("Choose all").check()
    click(page, "Not spam")
    assert "Taught 2 messages as ham." in notice(page)
    assert [label_of(taught, raw, "ada") for raw in wanted] == ["ham", "ham"]
    assert subjects(page) == ["Invoice2", "Invoice1"]
    click(page, "Undo")
    assert [label_of(taught, raw, "ada") for raw in wanted] == [None, None]
    page.keyboard.press("j")
    press(page, "b")
    assert standings(taught) == {("bills@shop.example", "ada"): "blocked"}


def test_a_message_shows_why_and_its_verdict_then_and_now(page, console, taught):
    deliver(taught, titled("Prize", sender="win@offers.example"), label="spam")
    entry = newest(taught)
    press(page, "3")
    page.keyboard.press("j")
    press(page, "Enter")
    for reason in entry.reasons:
        expect(page.locator(".reasons").first).to_contain_text(reason)
    expect(page.locator(".evidence .text [class^=spam]").first).to_be_visible()
    click(page, "Allow")
    assert standings(taught) == {("win@offers.example", ""): "allowed"}
    assert page.locator(".verdicts .badge").all_inner_texts()[0] == "Spam"
    assert page.locator(".verdicts .badge").all_inner_texts()[1] != "Spam"
    click(page, "Undo")
    assert not standings(taught)


def test_mail_in_a_watched_mailbox_is_moved_and_moved_back(page, console, taught, tmp_path):
    inbox = tmp_path / "Maildir"
    for folder in (inbox, inbox / ".Junk"):
        for box in ("cur", "new", "tmp"):
            (folder / box).mkdir(parents=True)
    needs.hamwise("--home", taught, "watch", inbox, "--once")
    raw = titled("Choir", "ham")
    (inbox / "new" / "1").write_bytes(raw)
    needs.hamwise("--home", taught, "watch", inbox, "--once")

    def junked():
        needs.hamwise("--home", taught, "watch", inbox, "--once")
        return [path.read_bytes() for path in inbox.glob(".Junk/[cn]*/*")]

    page.goto(f"{console.url}/history/{newest(taught).id}")
    expect(page.get_by_text("move the message")).to_be_visible()
    expect(page.locator(".evidence")).to_contain_text("Choir")  # fetched, since ham is not kept
    click(page, "Spam")
    assert "Moved it to Junk." in notice(page)
    assert (junked(), label_of(taught, raw)) == ([raw], "spam")
    click(page, "Undo")
    assert (junked(), label_of(taught, raw)) == ([], None)
    [file] = inbox.glob("[cn]*/*")
    file.unlink()
    page.reload()
    expect(page.get_by_role("heading", name="The text is not at hand")).to_be_visible()
    expect(page.get_by_role("button", name="Spam", exact=True)).to_be_disabled()


def test_a_contrary_teacher_stands_out_and_is_taken_back(page, console, taught):
    mail = [message("spam", n) for n in range(20)]
    with Filter(taught) as filter:
        filter.learn_many([(raw, "ham") for raw in mail[:12]], by="mallory")
        filter.learn_many([(message("spam", 100 + n), "spam") for n in range(60)], by="ada")
    click(page, "Lessons", "link")
    expect(page.get_by_role("row").nth(1)).to_contain_text("mallory")
    expect(page.get_by_text("Often contradicts")).to_have_count(1)
    click(page, "mallory", "link")
    click(page, "Take back", within=page.locator("[data-row]").first)
    assert "Took back 1 lesson, and restored 1 earlier one." in notice(page)
    page.get_by_text("Take back every lesson by mallory").click()
    click(page, "Take them all back")
    assert {label_of(taught, raw) for raw in (mail[0], mail[11])} == {"spam"}
    click(page, "Undo")
    assert [label_of(taught, raw) for raw in (mail[0], mail[11])] == ["ham", "spam"]


def test_senders_are_added_and_removed(page, console, taught):
    click(page, "Senders", "link")
    for who, button in (("Ada@Example.org", "Allow"), ("offers.example", "Block"), ("@", "Block")):
        page.get_by_label("Address or domain").fill(who)
        click(page, button)
    assert "Undo" not in notice(page)
    listed = standings(taught)
    assert sorted(listed.values()) == ["allowed", "blocked"]
    click(page, "Allowed", "link")
    assert subjects(page) == ["ada@example.org"]
    click(page, "Remove ada@example.org")
    assert list(standings(taught).values()) == ["blocked"]
    click(page, "Undo")
    assert standings(taught) == listed


def test_a_pasted_text_and_a_dropped_file_are_explained(page, console, taught):
    click(page, "Try", "link")
    page.get_by_role("textbox").fill("Name: Di\nMessage: casino bonus winner prize")
    press(page, "Control+Enter")
    expect(page.locator(".evidence .text")).to_contain_text("Message: casino bonus")
    click(page, "Try another", "link")
    raw = titled("Dropped")
    files = page.evaluate_handle(
        "text => { const t = new DataTransfer(); t.items.add(new File([text], 'a')); return t }",
        raw.decode(),
    )
    with page.expect_navigation():
        page.dispatch_event("main", "drop", {"dataTransfer": files})
    expect(page.get_by_role("heading", level=1)).to_contain_text("Dropped")
    expect(page.locator(".verdicts .badge")).to_have_text("Spam")
    assert label_of(taught, raw) is None
    before = page.inner_text(".verdicts")
    press(page, "n")
    assert label_of(taught, raw) == "ham"
    assert page.inner_text(".verdicts") != before
    press(page, "u")
    assert label_of(taught, raw) is None


def test_try_takes_the_user_who_is_typed_over_the_one_in_its_address(page, console, taught):
    page.goto(f"{console.url}/try?user=ada")
    page.locator("textarea").fill("casino bonus")
    page.get_by_label("For user").fill("bo")
    click(page, "Explain it")
    press(page, "Shift+S")
    assert [label_of(taught, "casino bonus", user) for user in ("ada", "bo")] == [None, "spam"]


def test_markup_and_right_to_left_text_stay_text_in_every_field(page, console, taught, elsewhere):
    tag, hebrew = "<img/src=x/onerror=window.ran=1>", "שלום עולם"
    bait = f"{hebrew} {tag} \u202e\u2066\x1b[2J {markup(elsewhere[0])} {'w' * 150}"
    subject = f"=?utf-8?b?{base64.b64encode(bait.encode()).decode()}?="
    raw = titled(subject, text=bait, sender=f'"{hebrew}{tag}" <"{tag}"@מבחן.example>')
    fields = dict.fromkeys(("recipient", "queue_id", "action", "review"), bait)
    deliver(taught, raw, label="unsure", user=f"a{tag}{hebrew}", **fields)
    with Filter(taught) as filter:
        filter.learn(raw + b"again", "spam", bait, by=bait, how=bait)
        filter.senders.block("offers.example", bait)
    beat = Heartbeat(str(taught), "watch", bait)
    beat.failed(bait)

    def check():
        text = page.inner_text("body") + str(page.locator("input").evaluate_all(values))
        assert hebrew in text
        assert tag in text
        assert not set(page.content()) & set("\u202e\u2066\x1b")
        assert page.evaluate("window.ran") is None
        assert page.locator("img, iframe, body script, body link").count() == 1  # the logo
        targets = page.locator("a").evaluate_all("all => all.map(a => a.getAttribute('href'))")
        assert all(target.startswith(("/", "#")) for target in targets)
        for size in (PHONE, {"width": 900, "height": 700}, {"width": 1280, "height": 800}):
            page.set_viewport_size(size)
            assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], page.url
            assert not page.locator(".card :is(button, .button)").evaluate_all(spilt), page.url

    values = "all => all.map(input => input.value)"
    spilt = """all => all.filter(button => button.getBoundingClientRect().right
        > button.closest('.card').getBoundingClientRect().right).map(button => button.innerText)"""
    for screen in ("", "review", "history", f"history/{newest(taught).id}"):
        page.goto(f"{console.url}/{screen}")
        check()
    click(page, "Spam")
    check()
    typed = {"history": ("Search", "User"), "lessons": ("Search", "Teacher")}
    for screen, labels in {**typed, "senders": ("Find a sender",)}.items():
        page.goto(f"{console.url}/{screen}")
        check()
        for label in labels:
            page.get_by_label(label, exact=True).fill(bait)
        press(page, "Enter")
        check()
    page.get_by_label("Address or domain").fill(bait)
    click(page, "Allow")
    check()
    page.goto(f"{console.url}/try")
    page.get_by_role("textbox").fill(raw.decode())
    click(page, "Explain it")
    check()
    beat.close()
    assert not elsewhere[1]


def test_a_form_on_another_site_changes_nothing(page, console, taught, elsewhere):
    page.goto(elsewhere[0])  # another port of the same host, to which the cookie is no bar
    page.set_content(
        f"<form method=post action={console.url}/do/change-senders>"
        "<input name=who value=offers.example><button name=change value=allow>Go</button></form>"
    )
    click(page, "Go")
    expect(page.get_by_text("came from another site")).to_be_visible()
    assert not standings(taught)


def test_the_key_works_from_a_link_on_another_site(page, taught, tmp_path):
    with running(taught) as console:
        (tmp_path / "link.html").write_text(f"<a href={console.entrance}>Open</a>")
        page.goto((tmp_path / "link.html").as_uri())
        page.get_by_role("link").click()
        expect(page.get_by_role("heading", name="Overview")).to_be_visible()
        assert page.url == f"{console.url}/"


def test_it_works_without_scripts_on_a_dark_phone(browser, taught):
    raw = titled("A")
    deliver(taught, raw, label="unsure")
    options = {"java_script_enabled": False, "viewport": PHONE, "color_scheme": "dark"}
    with running(taught) as console, browser.new_context(**options) as context:
        page = context.new_page()
        page.goto(console.entrance)
        expect(page.locator("body")).to_have_css("background-color", "rgb(15, 18, 23)")
        click(page, "History", "link")
        click(page, "Spam")
        assert "Choose one or more rows first." in notice(page)
        page.get_by_role("checkbox").check()
        click(page, "Spam")
    assert label_of(taught, raw) == "spam"
