"""List what it was taught, newest first, with who taught it and how.

examples:
  hamwise lessons --since 7d
  hamwise lessons --by alice --search newsletter
  hamwise lessons --teachers
  hamwise undo 1234
"""

import argparse

from hamwise.cli.listing import (
    add_listing_options,
    add_since_option,
    print_rows,
    shown_time,
    since_of,
)
from hamwise.cli.parser import open_filter
from hamwise.errors import UsageError
from hamwise.filter.lessons import Lesson, Teacher
from hamwise.verdict import HAM, SPAM


def configure(parser: argparse.ArgumentParser) -> None:
    add_listing_options(parser)
    add_since_option(parser)
    parser.add_argument("--by", metavar="NAME", help="only this teacher's")
    parser.add_argument("--label", type=str.lower, choices=(HAM, SPAM), help="only this class")
    parser.add_argument(
        "--teachers", action="store_true", help="list the teachers, and who contradicts the others"
    )


def run(arguments: argparse.Namespace) -> int:
    wanted = {name: getattr(arguments, name) for name in ("user", "by", "label", "search")}
    since = since_of(arguments)
    if arguments.teachers and (since or arguments.by or arguments.label or arguments.search):
        raise UsageError("--teachers counts all lessons, so only --user can narrow it.")
    if_none = "No lesson matches." if any(wanted.values()) or since else "There are no lessons."
    with open_filter(arguments) as filter:
        if arguments.teachers:
            print_rows(filter.lessons.teachers(arguments.user), arguments, _teacher, if_none)
        else:
            print_rows(filter.lessons.each(since=since, **wanted), arguments, _lesson, if_none)
    return 0


def _lesson(lesson: Lesson) -> dict[str, str]:
    return {
        "ID": str(lesson.id),
        "Time": shown_time(lesson.time),
        "Label": lesson.label + " (corrected)" * lesson.overrode,
        "By": lesson.by,
        "How": lesson.how,
        "For": lesson.user,
        "Sender": lesson.sender,
        "Subject": lesson.subject,
    }


def _teacher(teacher: Teacher) -> dict[str, str]:
    return {
        "Teacher": teacher.name or "(unknown)",
        "Ham": f"{teacher.ham:,}",
        "Spam": f"{teacher.spam:,}",
        "Last lesson": shown_time(teacher.last),
        "Against the others": f"{teacher.contradicting:,}" + " (many)" * teacher.stands_out,
    }
