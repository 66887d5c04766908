"""Who is allowed, blocked and written to."""

from flask import Blueprint, render_template

from hamwise.web import addresses
from hamwise.web.addresses import ROWS_A_PAGE, given, one_of
from hamwise.web.console import console

routes = Blueprint("senders", __name__)

_STANDINGS = ("allowed", "blocked", "written to")


@routes.get("/senders")
def show() -> str:
    skipped = addresses.start() or 0
    found = console.filter.senders.find(
        console.user,
        search=given("search"),
        standing=one_of("standing", _STANDINGS),
        limit=ROWS_A_PAGE + 1,
        offset=skipped,
    )
    page = addresses.page_of(found, lambda _: skipped + ROWS_A_PAGE)
    return render_template("senders.html", page=page, standings=_STANDINGS)
