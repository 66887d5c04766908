"""Every verdict, to search and to act on."""

from flask import Blueprint, render_template

from hamwise.verdict import HAM, SPAM, UNSURE
from hamwise.web import addresses
from hamwise.web.addresses import given, one_of
from hamwise.web.console import console

routes = Blueprint("history", __name__)

_VIEWS = {
    HAM: "Ham",
    UNSURE: "Unsure",
    SPAM: "Spam",
    "corrected": "Corrected since",
    "disagreed": "Other filter disagreed",
    "error": "Not judged",
}


@routes.get("/history")
def show() -> str:
    view = one_of("verdict", list(_VIEWS))
    entries = console.filter.history.find(
        user=console.asked_user,
        label=None if view in ("corrected", "disagreed") else view,
        corrected=view == "corrected",
        disagreed=view == "disagreed",
        search=given("search"),
        since=addresses.since(),
        until=addresses.until(),
        before=addresses.start(),
        limit=addresses.ROWS_A_PAGE + 1,
    )
    page = addresses.page_of(entries, lambda entry: entry.id)
    return render_template("history.html", page=page, views=_VIEWS)
