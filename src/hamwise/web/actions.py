"""What the buttons do. Each action returns to its screen with a notice, which can undo it."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial, wraps

from flask import Blueprint, redirect, request, url_for
from werkzeug import Response

from hamwise.errors import HamwiseError, UsageError
from hamwise.filter.history import Entry, NotFoundError
from hamwise.filter.lessons import Undone
from hamwise.mail.addresses import typed_sender
from hamwise.verdict import HAM, SPAM
from hamwise.web import settling
from hamwise.web.addresses import given, number, one_of, since
from hamwise.web.console import Notice, console
from hamwise.web.wording import plural

routes = Blueprint("actions", __name__, url_prefix="/do")

_OWN_URL = re.compile(r"/(?!/)[\w/%?=&+.~-]*", re.ASCII)


def _action(act: Callable[[], Notice]) -> Callable[[], Response]:
    @routes.post(f"/{act.__name__.replace('_', '-')}")
    @wraps(act)
    def answer() -> Response:
        try:
            with console.acting:
                notice = act()
        except HamwiseError as error:
            notice = Notice(str(error), failed=True)
        back = given("back") if _OWN_URL.fullmatch(given("back")) else url_for("overview.show")
        joint = "&" if "?" in back else "?"
        return redirect(f"{back}{joint}done={console.notices.add(notice)}", 303)

    return answer


@_action
def teach() -> Notice:
    return settling.settle(_chosen_entries(), _label())


@_action
def teach_tried() -> Notice:
    label = _label()
    lesson = settling.teach(console.tried_letter(given("token")), label, console.asked_user)
    if lesson is None:
        return Notice(f"It had been taught as {label} already.")
    whose = f" for {console.asked_user}" if console.asked_user else ""
    return Notice(f"Taught as {label}{whose}.", [partial(console.filter.lessons.undo, [lesson])])


@_action
def dismiss() -> Notice:
    history, entries = console.filter.history, _chosen_entries()
    for entry in entries:
        history.dismiss(entry.id)
    undo = [partial(history.dismiss, entry.id, False) for entry in entries]
    return Notice(f"Dismissed {plural(len(entries), 'message')}, and taught nothing.", undo)


@_action
def change_senders() -> Notice:
    """Of the sender that was typed, or of the chosen messages, each for its own user."""
    senders = console.filter.senders
    changes = {"allow": senders.allow, "block": senders.block, "remove": senders.remove}
    change = changes[_required("change", *changes)]
    if is_typed := "who" in request.form:
        named = [(given("who"), console.asked_user)]
    else:
        named = list(dict.fromkeys((entry.sender, entry.user) for entry in _chosen_entries()))
    made, failures = [], []
    for who, user in named:
        try:
            made.append(change(who if is_typed else _one_address(who), user or None))
        except HamwiseError as error:
            failures.append(str(error))
    said = [each.said for each in made]
    if len(made) > 2:
        said = [f"{given('change').capitalize()}ed {plural(len(made), 'sender')}."]
    undo = [partial(senders.revert, each) for each in reversed(made)]
    return Notice(" ".join(said + failures[:1]), undo, bool(failures))


@_action
def take_back() -> Notice:
    ids = [number(given("only"))] if given("only") else _chosen()
    return _taken_back(console.filter.lessons.undo(ids, user=console.user))


@_action
def take_back_all() -> Notice:
    lessons = console.filter.lessons
    return _taken_back(lessons.undo(by=given("by") or None, since=since(), user=console.user))


@_action
def undo() -> Notice:
    notice = console.notices.get(given("notice"))
    if not (notice and notice.undo):
        raise NotFoundError("That was undone already, or is too long ago to undo here.")
    steps, notice.undo = notice.undo, []
    failed, cause = [], ""
    for step in steps:
        try:
            step()
        except HamwiseError as error:
            failed.append(step)
            cause = str(error)
    if failed:  # its own Undo tries those steps again
        return Notice(f"It could not all be undone. {cause}", failed, failed=True)
    return Notice("Undone." if notice.failed else f"Undone: {notice.said}")


def _taken_back(undone: Undone) -> Notice:
    said = f"Took back {plural(undone.count, 'lesson')}"
    if undone.restored:
        said += f", and restored {plural(undone.restored, 'earlier one')}"
    redo = partial(console.filter.lessons.redo, undone)
    return Notice(f"{said}.", [redo] if undone.count else [])


def _one_address(sender: str) -> str:
    """Mail from `@example.org` or `*@example.org` must not get that whole domain listed."""
    with suppress(UsageError):
        if "@" in (address := typed_sender(sender)):
            return address
    raise UsageError("A message without a proper sender's address cannot be allowed or blocked.")


def _label() -> str:
    return _required("label", HAM, SPAM)


def _required(name: str, *choices: str) -> str:
    if (choice := one_of(name, choices)) is None:
        raise UsageError(f"No {name} was given.")
    return choice


def _chosen() -> list[int]:
    if not (ids := request.form.getlist("id")):
        raise UsageError("Choose one or more rows first.")
    return list(dict.fromkeys(map(number, ids)))


def _chosen_entries() -> list[Entry]:
    return [console.entry(id) for id in _chosen()]
