"""Someone with a mailbox, who does to it what a mail program and a mail server would."""

import itertools
import os
import random
import re
import time
from contextlib import closing
from datetime import UTC, datetime

import letters
from imapclient.imap_utf7 import encode

from hamwise import Filter
from hamwise.config import Settings
from hamwise.mail.skimmer import skim
from hamwise.watch.job import Job
from hamwise.watch.memory import Memory
from hamwise.watch.sorter import Sorter
from hamwise.watch.source import source_of

DAY = 24 * 3600
_FLAGS = {"S": b"\\Seen", "R": b"\\Answered", "F": b"\\Flagged", "T": b"\\Deleted"}
# A Maildir numbers its keywords for each folder. These people give all the same numbers.
_KEYWORDS = {"a": "$Junk", "b": "$NotJunk", "c": "Junk", "d": "NonJunk", "e": "$Unsure"}
_FLAGS |= {letter: keyword.encode() for letter, keyword in _KEYWORDS.items()}
_numbers = itertools.count()


def receipt(number):
    """Good mail of another kind, with some of the words of spam."""
    words = "order invoice parcel total paid receipt delivery item discount offer click"
    text = " ".join(random.Random(number).choices(words.split(), k=60))
    raw = letters.message("spam", 5000 + number, text=text, sender="orders@shop.example")
    return re.sub(rb"Subject: .*", b"Subject: Your order %d" % number, raw)


def ham(number):
    return letters.message("ham", number)


def spam(number):
    return letters.message("spam", number)


class Person:
    """Flags are written as in a Maildir. Messages are given and returned with LF."""

    def __init__(self, home, address):
        self.home = home
        self.address = address
        #: How far the watcher's clock is ahead, in seconds.
        self.later = 0

    def settle_in(self, each=30):
        """A mailbox as it is found on a first run."""
        self.make("Junk", "Trash", "Archive", "Sent")
        for number in range(each):
            self.deliver(ham(number), "Archive" if number % 3 else "INBOX", "S", days=90 - number)
            self.deliver(spam(number), "Junk", days=30 - number / 2)
        return self

    def open(self):
        return closing(source_of(self.address, "", Settings(), str(self.home)).open())

    def watch(self, move_gap=0):
        """One pass, in this process. Returns what was said."""
        said = []
        with Filter(self.home) as filter:
            source = source_of(self.address, "", filter.settings, str(self.home))
            with (
                closing(Memory(str(self.home), "", source.name)) as memory,
                closing(source.open()) as mailbox,
            ):
                job = Job(filter, source, memory, said.append, move_gap=move_gap)
                job.clock = lambda: time.time() + self.later
                Sorter(mailbox, job).sort()
        return "\n".join(said)

    def configure(self, settings):
        self.home.mkdir(exist_ok=True)
        (self.home / "config.toml").write_text(settings)

    def row(self, raw):
        """A message's newest row in the history, or None."""
        with Filter(self.home) as filter:
            rows = filter.history.find(limit=1000)
        return next((row for row in rows if row.digest == skim(raw).digest), None)

    def review(self, raw):
        """Why a message is in the review queue, or nothing."""
        with Filter(self.home) as filter:
            rows = filter.history.review(limit=1000)
        return " ".join(row.review for row in rows if row.digest == skim(raw).digest)

    def lesson(self, raw):
        with Filter(self.home) as filter:
            return filter.label_of(raw)

    def lessons(self):
        with Filter(self.home) as filter:
            head = filter.journal.totals("")
            return head.ham, head.spam

    def where(self, raw):
        """A folder's name for each copy that is not marked as deleted."""
        return [name for name, found, flags in self.mail() if found == raw and "T" not in flags]


class MaildirPerson(Person):
    def __init__(self, home, root, plus_plus):
        super().__init__(home, str(root))
        self._root, self._plus_plus = root, plus_plus
        self._folders = []
        self.make("INBOX")

    def path(self, folder):
        if not self._plus_plus:
            return self._root / folder
        name = "." + encode(folder).decode().replace("/", ".")
        return self._root if folder == "INBOX" else self._root / name

    def make(self, *folders):
        self._folders += folders
        for folder, box in itertools.product(folders, ("cur", "new", "tmp")):
            (self.path(folder) / box).mkdir(parents=True, exist_ok=True)
        for folder in folders:
            lines = [f"{number} {name}\n" for number, name in enumerate(_KEYWORDS.values())]
            (self.path(folder) / "dovecot-keywords").write_text("".join(lines[:4]))

    def rename(self, folder, name):
        self.path(folder).rename(self.path(name))
        self._folders[self._folders.index(folder)] = name

    def deliver(self, raw, folder="INBOX", flags="", days=0):
        draft = self.path(folder) / "tmp" / "draft"
        draft.write_bytes(raw)
        os.utime(draft, (time.time() - days * DAY,) * 2)
        draft.rename(self._new_file(folder, flags))

    def move(self, raw, source, target):
        """Under a new name, and into new/ if it has no flags, as Dovecot does it."""
        file = self._file(raw, source)
        file.rename(self._new_file(target, file.name.partition(":2,")[2]))

    def copy(self, raw, source, target):
        os.link(self._file(raw, source), self._new_file(target, ""))

    def flag(self, raw, folder, flags):
        file = self._file(raw, folder)
        file.rename(self.path(folder) / "cur" / f"{file.name.partition(':')[0]}:2,{flags}")

    def delete(self, raw, folder):
        self._file(raw, folder).unlink()

    def renumber(self, folder):
        for file in self._files(folder):
            file.rename(self._new_file(folder, file.name.partition(":2,")[2]))

    def mail(self):
        return sorted(
            (folder, file.read_bytes(), file.name.partition(":2,")[2])
            for folder in {*self._folders, "Junk", "Unsure"}
            for file in self._files(folder)
        )

    def _files(self, folder):
        return [file for box in ("new", "cur") for file in self.path(folder).glob(f"{box}/*")]

    def _file(self, raw, folder):
        return next(file for file in self._files(folder) if file.read_bytes() == raw)

    def _new_file(self, folder, flags):
        name = f"1772442840.M{next(_numbers)}P1.host" + ",U=7" * (not self._plus_plus)
        return self.path(folder) / (f"cur/{name}:2,{flags}" if flags else f"new/{name}")


class ImapPerson(Person):
    def __init__(self, home, server):
        self.user = f"robin{next(_numbers)}"
        super().__init__(home, server.address(self.user))
        self.server = server
        self.client = server.client(self.user)

    def make(self, *folders):
        for folder in folders:
            self.client.create_folder(folder.replace("/", "."))

    def rename(self, folder, name):
        self.client.select_folder("INBOX")
        self.client.rename_folder(folder, name)

    def deliver(self, raw, folder="INBOX", flags="", days=0):
        when = datetime.fromtimestamp(time.time() - days * DAY, UTC)
        self.client.append(folder.replace("/", "."), raw, [_FLAGS[flag] for flag in flags], when)

    def move(self, raw, source, target):
        self.copy(raw, source, target)
        self.delete(raw, source)

    def copy(self, raw, source, target):
        self.client.copy(self.uid(raw, source), target.replace("/", "."))

    def flag(self, raw, folder, flags):
        self.client.set_flags(self.uid(raw, folder), [_FLAGS[flag] for flag in flags])

    def delete(self, raw, folder):
        uid = self.uid(raw, folder)
        self.client.add_flags(uid, [b"\\Deleted"])
        self.client.expunge(uid)

    def renumber(self, folder):
        """As after a lost index: another UIDVALIDITY, and UIDs that name other messages."""
        before = self.client.folder_status(folder)[b"UIDVALIDITY"]
        self.client.logout()
        path = self.server.maildir(self.user) / ("" if folder == "INBOX" else f".{folder}")
        for file in [*path.glob("dovecot.index*"), path / "dovecot-uidlist"]:
            file.unlink()
        self.client = self.server.client(self.user)
        assert self.client.select_folder(folder)[b"UIDVALIDITY"] != before

    def mail(self):
        return sorted(
            (name.replace(".", "/"), raw, flags)
            for attributes, _, name in self.client.list_folders()
            if b"\\Noselect" not in attributes
            for raw, flags in self._messages(name).values()
        )

    def _messages(self, folder):
        self.client.select_folder(folder.replace("/", "."))
        found = self.client.fetch(self.client.search(), ["BODY.PEEK[]", "FLAGS"])
        return {
            uid: (
                items[b"BODY[]"].replace(b"\r\n", b"\n"),
                "".join(sorted(key for key, flag in _FLAGS.items() if flag in items[b"FLAGS"])),
            )
            for uid, items in found.items()
        }

    def uid(self, raw, folder):
        messages = self._messages(folder).items()
        return [next(uid for uid, (found, flags) in messages if found == raw and "T" not in flags)]
