"""Paste or drop a message or a text, and see why. Nothing is stored unless it is taught."""

import re
from contextlib import suppress
from itertools import islice
from tempfile import NamedTemporaryFile

import webencodings
from flask import Blueprint, redirect, render_template, request, url_for
from werkzeug import Response

from hamwise.errors import HamwiseError, UsageError
from hamwise.mail.letter import Letter
from hamwise.mail.mailboxes.messages import EMPTY, NOT_TEXT, messages
from hamwise.mail.reader import excerpt_of
from hamwise.web.console import console

routes = Blueprint("try", __name__)

_CHARSET = re.compile(r"""^content-type:[^:]{0,200}?charset=["']?([\w-]+)""", re.I | re.M)


@routes.get("/try")
def show() -> str:
    return render_template("try.html", complaint="")


@routes.post("/try")
def take() -> Response | tuple[str, int]:
    try:
        token = console.tried.add(_letter())
    except HamwiseError as error:
        return render_template("try.html", complaint=str(error)), 400
    return redirect(url_for(".result", token=token, user=console.asked_user), 303)


@routes.get("/try/<token>")
def result(token: str) -> str:
    letter = console.tried_letter(token)
    return render_template(
        "tried.html",
        token=token,
        sender=excerpt_of(letter).sender.decode(errors="replace"),
        explanation=console.filter.explain(letter, console.asked_user),
        taught=console.filter.label_of(letter, console.asked_user),
    )


def _letter() -> Letter:
    """By way of a file, so that every kind of file that `explain` reads is read alike."""
    upload = request.files.get("file")
    name = upload.filename if upload and upload.filename else "What you pasted"
    with NamedTemporaryFile(prefix="hamwise-") as file:
        if upload:
            upload.save(file)
        else:
            file.write(_as_it_was_sent(request.form.get("text", "").lstrip()))
        file.flush()
        try:
            found = list(islice(messages([file.name]), 2))
        except HamwiseError as error:
            raise UsageError(str(error).replace(file.name, name)) from None
    if not found or found[0].doubt == EMPTY:
        raise UsageError(f"{name} is empty." if upload else "Paste something, or choose a file.")
    if found[0].doubt == NOT_TEXT:
        raise UsageError(f"{name} is neither mail nor text. Save the message as an .eml file.")
    if len(found) > 1:
        raise UsageError(f"{name} holds more than one message. Try one at a time.")
    return found[0].letter


def _as_it_was_sent(pasted: str) -> bytes:
    """Mail is read in the charset that it names, which copying it has not changed."""
    for label in dict.fromkeys(_CHARSET.findall(pasted)):
        encoding = webencodings.lookup(label)
        if encoding and not encoding.name.startswith(("utf-16", "replacement")):
            with suppress(UnicodeError):
                return bytes(webencodings.encode(pasted, encoding))
    return pasted.encode()
