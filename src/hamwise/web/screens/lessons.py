"""What it was taught, and by whom."""

from flask import Blueprint, render_template

from hamwise.verdict import HAM, SPAM
from hamwise.web import addresses
from hamwise.web.addresses import given, one_of
from hamwise.web.console import console

routes = Blueprint("lessons", __name__)

_MOST_TEACHERS = 6


@routes.get("/lessons")
def show() -> str:
    lessons = console.filter.lessons
    found = lessons.find(
        user=console.user,
        by=given("by") or None,
        label=one_of("label", (HAM, SPAM)),
        search=given("search"),
        since=addresses.since(),
        until=addresses.until(),
        before=addresses.start(),
        limit=addresses.ROWS_A_PAGE + 1,
    )
    teachers = lessons.teachers(console.user)
    teachers.sort(key=lambda teacher: -teacher.contradicting * teacher.stands_out)
    shown = max(_MOST_TEACHERS, sum(teacher.stands_out for teacher in teachers))
    return render_template(
        "lessons.html",
        page=addresses.page_of(found, lambda lesson: lesson.id),
        teachers=teachers[:shown],
        more_teachers=len(teachers[shown:]),
    )
