"""bogofilter's command line. `getopt` would cost a delivery more than the verdict does."""

from __future__ import annotations

import os
import sys

from hamwise.errors import HamwiseError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

HELP = """\
usage: hamwise-bogofilter [FLAGS] < message

hamwise with bogofilter's flags. Exits 0 for spam, 1 for ham, 2 for unsure, 3 for an error.

classifying:
  -p        pass the message on, with an X-Bogosity header
  -e        exit 0 for ham and unsure too
  -v        print the X-Bogosity line
  -t, -T    print S, H or U and the spamicity; -TT prints the number alone
  -u        accepted, but it learns nothing: a filter must not learn its own verdicts

teaching:
  -s, -n    learn as spam, as ham
  -S, -N    take back a spam lesson, a ham lesson; -Ns and -Sn correct one

input:
  -I PATH   read this instead of standard input
  -B PATHS  read these files and folders
  -b        read the names of files and folders from standard input, one a line
  -M        classify each message of an mbox

others:
  -d DIR    the home (default: $HAMWISE_HOME, then the same as hamwise's)
  -C, -q    accepted, and change nothing
  -V, -h    print the version, this help

examples:
  hamwise-bogofilter -s -B ~/Maildir/.Junk
  hamwise-bogofilter -p -e < message.eml"""

_LONG = {
    "--help": "h", "--version": "V", "--passthrough": "p", "--ham-true": "e",
    "--update-as-scored": "u", "--classify-mbox": "M", "--classify-stdin": "b",
    "--classify-files": "B", "--register-spam": "s", "--register-ham": "n",
    "--unregister-spam": "S", "--unregister-nonspam": "N", "--no-config-file": "C",
    "--bogofilter-dir": "d", "--input-file": "I", "--terse": "t", "--fixed-terse-format": "T",
    "--quiet": "q", "--verbosity": "v",
}  # fmt: skip
# With those that are refused, so that the letters of their values are not taken for flags.
_WITH_VALUE = "dIckLmOoxy"
_AT_ODDS = ("sn", "SN", "sS", "nN", "us", "un", "uS", "uN", "bB", "bI", "BI")


class Call:
    """What was asked for. A wrong call is read to its end too, to see whether mail is at stake."""

    def __init__(self, words: list[str]) -> None:
        #: Each flag's letter, as often as it was given.
        self.flags = ""
        #: The first thing that is wrong with the call, as a sentence.
        self.fault = ""
        self._values: dict[str, str] = {}
        self._names: list[str] = []
        rest = iter(words)
        for word in rest:
            if word == "--":
                self._names += rest
            elif word.startswith("--"):
                self._read_long(word, rest)
            elif word.startswith("-") and word != "-":
                self._read_bundle(word, rest)
            else:
                self._names.append(word)
        for pair in _AT_ODDS:
            if self.has(pair[0]) and self.has(pair[1]):
                self._refuse(f"-{pair[0]} and -{pair[1]} cannot be used together")
        if self._names and not self.has("B"):
            self._refuse(f"{self._names[0]} is not a flag, and a file's name needs -I or -B")

    def has(self, letters: str) -> bool:
        """Whether any of these flags was given."""
        return any(letter in self.flags for letter in letters)

    @property
    def home(self) -> str | None:
        return self._values.get("d")

    @property
    def reads_standard_input(self) -> bool:
        return not self.has("BI")

    def files(self) -> Iterator[tuple[str, bool]]:
        """Each file to read, and whether it was named. With -b, as soon as its name has come."""
        for name in self._paths():
            for path in _files(name):
                yield path, path == name

    def paths(self) -> Iterator[str]:
        """All but empty folders, as Junk often is when a nightly job comes to learn it."""
        return filter(_files, self._paths())

    def _paths(self) -> Iterator[str]:
        if self.has("b"):
            yield from filter(
                None, (os.fsdecode(line.rstrip(b"\r\n")) for line in sys.stdin.buffer)
            )
        else:
            yield from self._names if self.has("B") else [self._values.get("I", "-")]

    def _read_long(self, word: str, rest: Iterator[str]) -> None:
        name, equals, value = word.partition("=")
        letter = _LONG.get(name)
        if name == "--unicode":  # mail is always read as Unicode
            _ = equals or next(rest, "")
        elif letter is None:
            self._refuse(f"The flag {name} is not supported")
        elif letter in _WITH_VALUE:
            self._take(letter, value if equals else next(rest, ""))
        else:
            self.flags += letter
            if letter == "B" and value:
                self._names.append(value)

    def _read_bundle(self, word: str, rest: Iterator[str]) -> None:
        for after, letter in enumerate(word[1:], 2):
            if letter not in _LONG.values():
                self._refuse(f"The flag -{letter} is not supported")
            if letter in _WITH_VALUE:
                self._take(letter, word[after:] or next(rest, ""))
                return
            self.flags += letter

    def _take(self, letter: str, value: str) -> None:
        if value:
            self.flags += letter
            self._values[letter] = value
        else:
            self._refuse(f"The flag -{letter} needs a value")

    def _refuse(self, reason: str) -> None:
        self.fault = self.fault or f"{reason}; see hamwise-bogofilter --help."


def _files(name: str) -> list[str]:
    if name == "-":
        return [name]
    from hamwise.mail.mailboxes.folders import files  # a delivery does without it

    try:
        return [path for path, _ in files(name)]
    except HamwiseError:
        return []
