"""What is fuzzed, and what must hold for any input. Each target takes the fuzzer's bytes."""

import functools
import gzip
import io
import tempfile
from collections.abc import Callable, Iterator
from hashlib import sha256
from itertools import groupby
from math import isfinite
from pathlib import Path
from typing import Any

from lz4.block import compress

from fuzz.seeds import EXAMPLES
from hamwise import Filter
from hamwise.config import Settings
from hamwise.errors import HamwiseError
from hamwise.lab import results
from hamwise.lab.corpus import Index
from hamwise.mail.html import split_html
from hamwise.mail.letter import Letter
from hamwise.mail.mailboxes import mbox, selection
from hamwise.mail.marking import Marks, marked
from hamwise.mail.reader import excerpt_of
from hamwise.mail.skimmer import Skimmer, letter_of_text, skim
from hamwise.models.spec import MODELS
from hamwise.protocols import http, milter, spamd
from hamwise.protocols.requests import ProtocolError, Request
from hamwise.store import export
from hamwise.text.tidy import tidy

_MARK = Marks([("X-Fuzzed", "yes")], ())
_SPECS = [*MODELS, "ppm:order=2,adaptive=false", "cgp:method=1,free_order=true,words=all"]


def reader(data: bytes) -> None:
    data = _stretched(data)
    letter = skim(data)
    skimmer = Skimmer()
    for piece in _pieces(data):
        skimmer.feed(piece)
    assert skimmer.letter().pack() == letter.pack(), "the pieces change the letter"
    stored = Letter.unpack(letter.pack())
    assert stored.digest == letter.digest, "storing changes the digest"
    assert _read(stored) == _read(letter), "storing changes the excerpt"
    output = b"".join(marked(io.BytesIO(data), _MARK))
    before, _, after = output.partition(b"X-Fuzzed: yes")
    assert data.startswith(before) and after.endswith(data[len(before) :]), "marking loses bytes"


def html(data: bytes) -> None:
    _read(skim(b"Content-Type: text/html\n\n" + _stretched(data)))


def css(data: bytes) -> None:
    """As a style sheet, as a `style` attribute, and as a selector, on a page with some of each."""
    data = _stretched(data)
    body = b'<div class="a b" id=c title=d-e><i></i><p style="%b">x</p><table><td>y' % data[:999]
    for sheet in (data, data + b"{display:none}"):
        tidy(split_html(b"<style>%b</style>%b" % (sheet, body))[0])


def attachment(data: bytes) -> None:
    for kind in (b"text/calendar", b"image/svg+xml"):
        _read(skim(b"Content-Type: %b\n\n%b" % (kind, _stretched(data))))


def text(data: bytes) -> None:
    typed = _stretched(data).decode("utf-8", "ignore")
    tidied = tidy(typed.encode())
    assert tidy(tidied) == tidied, "tidying twice changes the text"
    _read(Letter.unpack(letter_of_text(typed).pack()))


def packed_file(data: bytes) -> None:
    """Archives and compressed files. Changed bytes fail a checksum, so they are packed too."""
    path = Path(_folder().name, "packed")
    for content in (data, gzip.compress(data, 1)):
        path.write_bytes(content)
        try:
            for message in selection.lessons([str(path)], "ham", lambda sentence: None):
                message.letter.pack()
        except HamwiseError:
            pass


def letter(data: bytes) -> None:
    """A letter from an import file need not be one that the skimmer could have made."""
    for packed in (data, compress(data)):
        try:
            unpacked = Letter.unpack(packed)
        except ValueError:
            continue
        _read(unpacked)
        assert len(unpacked.digest) == 16
        _judge("cascade", unpacked)


def models(data: bytes) -> None:
    spec = _SPECS[len(data) % len(_SPECS)]
    _judge(spec, skim(data))
    if len(data) % 61 == 0:  # seldom, since a new model is slow to set up
        with Filter.scratch(Settings(model=spec)) as filter:
            filter.learn_many([(data, "spam"), (data[len(data) // 2 :], "ham")])
            assert isfinite(filter.classify(data[::-1]).score)


def mailbox(data: bytes) -> None:
    whole = list(mbox.letters([data]))
    split = list(mbox.letters(_pieces(data)))
    assert [one.pack() for one in whole] == [one.pack() for one in split], "the pieces matter"
    assert b"".join(piece for piece, _ in mbox.split(_pieces(data))) == data, "it loses bytes"
    for one in whole:
        mbox.is_deleted(one)


def spamd_request(data: bytes) -> None:
    events = _events(spamd.RequestParser, [data])
    assert events == _events(spamd.RequestParser, _pieces(data)), "the pieces matter"
    if events and isinstance(head := events[0], Request):
        try:
            spamd.lesson_of(head)
        except ProtocolError:
            return
        message = io.BytesIO(b"".join(event for event in events if isinstance(event, bytes)))
        length, reply = spamd.echoed(head, message, _MARK)
        assert length == sum(map(len, reply)), "the reply is not as long as it says"


def milter_session(data: bytes) -> None:
    assert _events(milter.Conversation, [data]) == _events(milter.Conversation, _pieces(data))


def http_request(data: bytes) -> None:
    assert _events(http.RequestParser, [data]) == _events(http.RequestParser, _pieces(data))


def index(data: bytes) -> None:
    """As an index, and as a results file."""
    path = Path(_folder().name, "index")
    path.write_bytes(data)
    for parse in (Index, results.read):
        try:
            parse(str(path))
        except HamwiseError:
            pass


def export_file(data: bytes) -> None:
    """The checksum is put right, or no changed line would get as far as the journal."""
    lines = b"".join(line.strip() + b"\n" for line in data.split(b"\n") if line.strip())
    end = b'{"kind": "end", "sha256": "%b"}\n' % sha256(lines).hexdigest().encode()
    for content in (data, lines + end):
        with Filter.scratch(Settings(model="cgp")) as filter:
            try:
                export.restore(filter.journal, io.BytesIO(content), "input")
            except HamwiseError:
                continue
            assert isfinite(filter.classify(b"Subject: hello\n\nworld").score)


def _stretched(data: bytes) -> bytes:
    """What lies between two `~~` comes 600 times, numbered at `~`: so short inputs reach limits."""
    if len(thirds := data.split(b"~~", 2)) < 3:
        return data
    copies = (thirds[1][:500].replace(b"~", b"%d" % number) for number in range(600))
    return b"".join([thirds[0], *copies, thirds[2]])


def _pieces(data: bytes) -> Iterator[bytes]:
    size = 1 + len(data) % 97 + len(data) // 500
    return (data[at : at + size] for at in range(0, len(data), size))


def _read(letter: Letter) -> list[str]:
    """Decoding is a check too: an excerpt is UTF-8."""
    read = excerpt_of(letter)
    texts = [read.header, read.subject, read.text, read.markup, read.whole()]
    return [text.decode() for text in texts] + [repr(read.sender), repr(read.recipients)]


def _judge(spec: str, letter: Letter) -> None:
    filter = _taught(spec)
    verdict = filter.classify(letter)
    assert isfinite(verdict.score) and 0 <= verdict.probability <= 1
    if len(letter.header) % 8 == 0:  # seldom, since it is slow
        assert filter.explain(letter).verdict == verdict


@functools.cache
def _taught(spec: str) -> Filter:
    filter = Filter.scratch(Settings(model=spec))
    paths = sorted(EXAMPLES.glob("*am/*.eml"), key=lambda path: path.name)
    filter.learn_many((path.read_bytes(), path.parent.name) for path in paths)
    return filter


@functools.cache
def _folder() -> "tempfile.TemporaryDirectory[str]":
    folder = tempfile.TemporaryDirectory()
    for name in ("a", "b c"):
        Path(folder.name, name).touch()
    return folder


def _events(kind: Callable[[], Any], pieces: Iterator[bytes] | list[bytes]) -> list[object] | None:
    """What a parser makes of a stream, with a message's pieces joined; None if it refuses."""
    parser, events = kind(), []
    try:
        for piece in pieces:
            events += parser.feed(piece)
        events += parser.feed_eof()
    except ProtocolError:
        return None
    joined: list[object] = []
    for is_piece, run in groupby(filter(None, events), lambda event: isinstance(event, bytes)):
        same = list(run)
        joined += [b"".join(same)] if is_piece else same
    return joined


TARGETS: dict[str, Callable[[bytes], None]] = {
    "reader": reader,
    "html": html,
    "css": css,
    "attachment": attachment,
    "text": text,
    "packed": packed_file,
    "letter": letter,
    "models": models,
    "mbox": mailbox,
    "spamd": spamd_request,
    "milter": milter_session,
    "http": http_request,
    "index": index,
    "export": export_file,
}
