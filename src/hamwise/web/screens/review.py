"""The few messages that are worth a look, most doubtful first."""

from flask import Blueprint, render_template

from hamwise.explanation.content import shortened
from hamwise.filter.history import Entry, NotFoundError
from hamwise.mail.reader import excerpt_of
from hamwise.web.console import console

routes = Blueprint("review", __name__)

_AT_A_TIME = 15
_OPENING = 300


@routes.get("/review")
def show() -> str:
    entries = console.filter.history.review(console.user, _AT_A_TIME)
    return render_template("review.html", doubts=[(entry, _opening(entry)) for entry in entries])


def _opening(entry: Entry) -> str:
    """The first words of the text that was kept. No mailbox is asked, so that the list is quick."""
    try:
        text = excerpt_of(console.filter.history.letter(entry.id)).text
    except NotFoundError:
        return ""
    return shortened(text.decode(errors="replace"), _OPENING)
