"""Is it working, and what has it done?"""

from flask import Blueprint, render_template

from hamwise.verdict import HAM, SPAM, UNSURE
from hamwise.web.chart import chart
from hamwise.web.console import console

routes = Blueprint("overview", __name__)

_DAYS = 30


@routes.get("/")
def show() -> str:
    kept = console.filter.settings.history_days
    days = console.filter.history.days(min(_DAYS, kept or _DAYS), console.user)
    mail = {day.date: {HAM: day.ham, UNSURE: day.unsure, SPAM: day.spam} for day in days}
    # A mistake is drawn as what the mail really was.
    mistakes = {day.date: {HAM: day.false_spam, SPAM: day.missed_spam} for day in days}
    return render_template(
        "overview.html",
        status=console.filter.status(console.user),
        days=days,
        total=sum(day.ham + day.unsure + day.spam for day in days),
        mail=chart(mail, height=170),
        mistakes=chart(mistakes, height=140),
    )
