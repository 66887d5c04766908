"""The mail that a command's PATHs stand for, read in one process or shared out among the cores."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from hamwise.cli.exits import complain
from hamwise.errors import HamwiseError, UsageError
from hamwise.filter import Filter
from hamwise.filter.workers import cores, in_order
from hamwise.mail.letter import Letter
from hamwise.mail.mailboxes.folders import AS_TEXT, NAMED, File
from hamwise.mail.mailboxes.messages import Message, Section, messages_in, sections
from hamwise.mail.mailboxes.selection import listing

#: Places in the list of files, each with the section of the file to read, or None for all.
Task = list[tuple[int, Section | None]]
Result = TypeVar("Result")

FILES_A_TASK = 64
# Fewer tasks than this are done sooner than a worker starts.
_TASKS_A_WORKER = 2


def add_text_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--text", action="store_true", help="each input is plain text, not mail")


class Inputs:
    """Files, and messages in the history, in the order in which they were given."""

    def __init__(self, filter: Filter, text: bool = False) -> None:
        self.files: list[File] = []
        self._filter, self._text = filter, text
        self._recorded: dict[int, Message] = {}
        self._last, self._number = (-1, ""), 0

    def add(self, paths: Sequence[str], label: str = "", beside: Sequence[str] = ()) -> Inputs:
        """A path that does not exist raises here, before any mail is read."""
        beside = [*paths, *beside]
        for path in paths:
            if path.startswith("history:") and not os.path.exists(path):
                from hamwise.cli.recorded import recorded_letter

                self._recorded[len(self.files)] = Message(recorded_letter(self._filter, path), path)
                self.files.append((path, NAMED))
            else:
                found = listing([path], complain, label, beside)
                self.files += [(file, AS_TEXT) for file, _ in found] if self._text else found
        return self

    def __iter__(self) -> Iterator[Message]:
        for place in range(len(self.files)):
            yield from self.messages(place)

    def messages(self, place: int, section: Section | None = None) -> Iterable[Message]:
        if place in self._recorded:
            return [self._recorded[place]]
        path, found = self.files[place]
        return messages_in(path, found, section)

    def shared_out(
        self, work: Callable[[Task], Iterable[Result]], jobs: int | None = None
    ) -> Iterator[Result]:
        """The results of all tasks, in the order of the files."""
        tasks = self._tasks()
        jobs = min(jobs or cores(), len(tasks) // _TASKS_A_WORKER)
        if jobs > 1:
            yield from in_order(work, tasks, jobs)
        else:
            for task in tasks:
                yield from work(task)

    def source(self, place: int, path: str, one_of_several: bool) -> str:
        """Names messages in the order of their results: a worker cannot number a section's."""
        if not one_of_several:
            return path
        self._number = self._number + 1 if (place, path) == self._last else 1
        self._last = place, path
        return f"{path}:{self._number}"

    def _tasks(self) -> list[Task]:
        count = len(self.files)
        if count > FILES_A_TASK:  # few of them are big, and asking each for its size would slow all
            whole: Task = [(place, None) for place in range(count)]
            return [whole[at : at + FILES_A_TASK] for at in range(0, count, FILES_A_TASK)]
        tasks: list[Task] = [[]]
        for place, file in enumerate(self.files):
            if parts := sections(*file):
                tasks += [[(place, part)] for part in parts]
                tasks.append([])
            else:
                tasks[-1].append((place, None))
        return [task for task in tasks if task]


def one_letter(filter: Filter, source: str, text: bool = False) -> Letter:
    """The message in a file or in the history, or the one that `classify` calls by this name."""
    name = "Standard input" if source == "-" else source
    if container := _container(source):
        within = Inputs(filter, text).add([container])
        found = list(islice((it for it in within if source in _names(it)), 2))
        if not found:
            raise UsageError(f"{container} has no message {source[len(container) + 1 :]}.")
    else:
        found = list(islice(Inputs(filter, text).add([source]), 2))
    if not found:
        raise UsageError(f"{name} holds no message.")
    if found[0].refused:
        raise HamwiseError(f"{name} {found[0].doubt}, so it cannot be read.")
    if len(found) > 1 and not found[1].stray:
        hint = "" if source == "-" else f": name one, such as {found[1].source}"
        raise UsageError(f"{name} holds more than one message{hint}.")
    return found[0].letter


def _container(source: str) -> str:
    """The file that `MBOX:NUMBER` or `ARCHIVE/MEMBER` begins with, or nothing."""
    if os.path.exists(source):
        return ""
    ends = (at for at, sign in enumerate(source) if sign in ":/")
    return next((source[:at] for at in ends if os.path.isfile(source[:at])), "")


def _names(message: Message) -> tuple[str, str]:
    return message.path, f"{message.path}:{message.number or 1}"
