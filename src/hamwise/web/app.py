"""The Flask application: its screens, what their templates may use, and the pages for failures."""

import logging
from contextlib import suppress

from flask import Flask, render_template, request
from jinja2 import StrictUndefined
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from hamwise.errors import HamwiseError, TemporaryError, UsageError, describe
from hamwise.explanation import content, html
from hamwise.filter import Filter
from hamwise.filter.history import NotFoundError
from hamwise.printable import printable
from hamwise.web import actions, addresses, wording
from hamwise.web.console import Console, console
from hamwise.web.guard import Guard
from hamwise.web.screens import history, lessons, message, overview, review, senders, trying

MOST_MEGABYTES = 64

_FAILURES = {
    400: ("That did not work", None),
    401: ("The console needs its key", "Open the address that hamwise web printed at its start."),
    403: ("Refused", None),
    404: ("Not here", "The console has no such page."),
    413: ("Too large", f"The console takes a message of up to {MOST_MEGABYTES} MB."),
    503: ("The database is out of reach", None),
}

log = logging.getLogger("hamwise")


def create_app(filter: Filter, user: str | None, guard: Guard) -> Flask:
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = app.config["MAX_FORM_MEMORY_SIZE"] = MOST_MEGABYTES << 20
    app.extensions["hamwise"] = Console(filter, filter.settings.user(user) or None)
    guard.protect(app)
    for part in (overview, review, history, message, lessons, senders, trying, actions):
        app.register_blueprint(part.routes)
    sheet = html.style()
    app.add_url_rule("/explanation.css", "style", lambda: Response(sheet, mimetype="text/css"))
    app.register_error_handler(Exception, _failure)
    app.jinja_options = {
        "undefined": StrictUndefined,
        "finalize": _plain,
        "trim_blocks": True,
        "lstrip_blocks": True,
    }
    app.jinja_env.globals.update(
        console=console,
        given=addresses.given,
        here=addresses.here,
        to_review=_to_review,
        evidence=html.evidence,
        reasons=html.reasons,
        sentences=content.sentences,
    )
    app.jinja_env.filters.update(
        percent=content.percent,
        thousands="{:,}".format,
        plural=wording.plural,
        recipient=wording.recipient,
        ago=wording.ago,
        day=wording.day,
        briefly=wording.briefly,
        in_full=wording.in_full,
    )
    return app


def _plain(value: object) -> object:
    """Escaping leaves the control characters by which text turns its neighbours around."""
    return printable(value) if type(value) is str else value


def _to_review() -> int:
    with suppress(HamwiseError):  # the screen itself says what is wrong, if it needs the history
        return console.filter.history.review_count(console.user)
    return 0


def _failure(error: Exception) -> tuple[str, int]:
    if isinstance(error, HTTPException):
        status = error.code or 500
        heading, sentence = _FAILURES.get(status, (error.name, None))
        sentence = sentence or error.description
    else:
        kinds = {NotFoundError: 404, TemporaryError: 503, UsageError: 400}
        status = next((code for kind, code in kinds.items() if isinstance(error, kind)), 500)
        heading, sentence = _FAILURES.get(status, ("Something went wrong",))[0], describe(error)
        if not isinstance(error, HamwiseError):
            log.exception("The console failed at %s.", printable(request.path))
    page = render_template("failure.html", status=status, heading=heading, sentence=sentence)
    return page, status
