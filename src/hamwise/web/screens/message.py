"""One message: why it got its verdict then, and what it would get now."""

from flask import Blueprint, render_template

from hamwise.errors import HamwiseError, describe
from hamwise.watch.remote import Remote
from hamwise.web.addresses import number
from hamwise.web.console import console

routes = Blueprint("message", __name__)


@routes.get("/history/<id>")
def show(id: str) -> str:
    entry = console.entry(number(id))
    try:
        with Remote(console.filter) as remote:
            letter = console.letter(entry, remote)
    except (HamwiseError, OSError) as error:
        explanation, missing = None, describe(error)
    else:
        explanation, missing = console.filter.explain(letter, entry.user), ""
    return render_template("message.html", entry=entry, explanation=explanation, missing=missing)
