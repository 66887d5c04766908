"""Which of the messages under a path are lessons, and what is said of the others."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from hamwise.mail.fields import readable
from hamwise.mail.mailboxes.folders import IN_FOLDER, NAMED, File, files, may_hold_spam
from hamwise.mail.mailboxes.messages import NO_HEADER, Message, messages_in
from hamwise.verdict import HAM, SPAM

Say = Callable[[str], None]
#: Where some messages lie, and why they are no lessons, in words that follow "because".
Objection = tuple[str, str]

_MOST_NAMED = 20
_may_hold_spam = cache(may_hold_spam)


def lessons(
    paths: Sequence[str], label: str, say: Say, beside: Sequence[str] = ()
) -> Iterator[Message]:
    """The messages to learn with a label. `beside` are the paths that the command reads too."""
    with Remarks(say) as remarks:
        for file in listing(paths, say, label, beside):
            for message in messages_in(*file):
                against = objection(message, label, file)
                remarks.note(message.source, message.doubt, is_mail(message), against, label)
                if is_mail(message) and not against:
                    yield message


def listing(
    paths: Sequence[str], say: Say, label: str = "", beside: Sequence[str] = ()
) -> list[File]:
    """The files under the paths. It says which folders are left out, unless they are given too."""
    junk: list[str] = []
    subfolders: list[str] = []
    listed: list[File] = []
    for path in paths:
        listed += files(path, junk.append if label == HAM else None, subfolders.append)
    given = {os.path.realpath(path) for path in (*paths, *beside)} if junk or subfolders else ()
    for folder in junk:
        if os.path.realpath(folder) not in given:
            say(f"{folder} was not learnt as ham because of its name; give its path to force that.")
    if unread := [folder for folder in subfolders if os.path.realpath(folder) not in given]:
        more = f" and {len(unread) - _MOST_NAMED} more" * (len(unread) > _MOST_NAMED)
        names = ", ".join(unread[:_MOST_NAMED]) + more
        say(f"These subfolders of a Maildir were left out, since you did not name them: {names}.")
    return listed


def is_mail(message: Message) -> bool:
    """Whether it can be learnt. Text without a header can, unless it merely lay in a folder."""
    return not message.stray and message.doubt in ("", NO_HEADER)


def objection(message: Message, label: str, file: File) -> Objection | None:
    """Junk and Trash are no ham. Of a whole account, only Junk is spam."""
    alone = not message.number and message.path == file[0]
    if alone and (file[1] == NAMED or label == SPAM):
        return None
    if label == HAM:
        for name in _filing(message, file):
            if _may_hold_spam(name):
                where = message.path if message.in_mbox else os.path.dirname(message.path)
                return where, f"they are filed under {name}"
        return None
    names = _filing(message, (file[0], NAMED))
    if names and not any(map(_is_junk, names)) and _has_junk(file[0]):
        return file[0], "they lie outside its Spam folder"
    return None


class Remarks:
    """Says what was not learnt, in a bounded number of lines."""

    def __init__(self, say: Say) -> None:
        self._say = say
        self._doubts = 0
        self._left_out: Counter[tuple[str, str, str]] = Counter()

    def note(
        self, source: str, doubt: str, mail: bool, against: Objection | None, label: str
    ) -> None:
        if against and mail:
            self._left_out[*against, label] += 1
        elif doubt:
            self._doubts += 1
            if self._doubts <= _MOST_NAMED:
                outcome = "and was learnt as bare text" if mail else "so it was not learnt"
                self._say(f"{'Standard input' if source == '-' else source} {doubt}, {outcome}.")

    def __enter__(self) -> Remarks:
        return self

    def __exit__(self, *details: object) -> None:
        if self._doubts > _MOST_NAMED:
            self._say(f"{self._doubts - _MOST_NAMED} more files were not plain mail.")
        counts = self._left_out.most_common()
        for (where, reason, label), count in counts[:_MOST_NAMED]:
            where = "standard input" if where == "-" else where
            if count == 1:
                reason = reason.replace("they are", "it is", 1).replace("they lie", "it lies", 1)
            some = "1 message in {} was" if count == 1 else f"{count} messages in {{}} were"
            self._say(f"{some.format(where)} not learnt as {label}, because {reason}.")
        if rest := sum(count for _, count in counts[_MOST_NAMED:]):
            self._say(f"{rest} more were not learnt, because of their folders or labels.")


def _filing(message: Message, file: File) -> list[str]:
    """The names that a message is filed under, but for the path that the user gave."""
    path, found = file
    *names, member = message.path[len(path) + 1 :].split("/")
    labels = message.letter.value(b"x-gmail-labels")
    if labels or message.letter.value(b"x-gm-thrid"):
        # These decide, since Takeout calls its one mbox "All mail Including Spam and Trash".
        names += [name.strip(' "') for name in readable(labels).decode().split(",")]
        return list(filter(None, names))
    if message.in_mbox:
        names.append(member)
    # A message file's name is often its subject, and says nothing of where it was filed.
    name = path.rpartition("/")[2]
    is_box = member or message.number or name.isalpha() or (message.in_mbox and name[0].isalpha())
    if found == IN_FOLDER and is_box:
        names.append(name)
    return list(filter(None, names))


@cache
def _is_junk(name: str) -> bool:
    from hamwise.mail.mailboxes.roles import Role, role_of

    return role_of(name) in (Role.JUNK, Role.IGNORED)


def _has_junk(path: str) -> bool:
    """Whether an archive or Takeout's mbox has Junk in it. A pipe cannot be read twice."""
    return os.path.isfile(path) and _scan_for_junk(path, os.stat(path).st_ctime_ns)


@cache
def _scan_for_junk(path: str, version: int) -> bool:
    found = messages_in(path)
    return any(_is_junk(name) for message in found for name in _filing(message, (path, NAMED)))
