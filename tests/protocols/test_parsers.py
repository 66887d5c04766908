import gzip
import io
import itertools
import json
import struct
import zlib

import pytest
import zstandard
from daemon.running import NEGOTIATION, milter_message, packet, packets
from hypothesis import given
from hypothesis import strategies as st
from letters import message

from hamwise.mail.marking import ERROR_MARKS, Marks, marked
from hamwise.protocols import http, milter, spamd, unpacking
from hamwise.protocols.requests import END, HEAD_LIMIT, ProtocolError, Request

RAW = message("spam", 1, headers="X-Spam-Flag: a\nx-spam-flag: b\n\tfolded\n")
MARKS = Marks([("X-Hamwise", "spam"), ("X-Spam-Flag", "YES")], ("X-Hamwise", "X-Spam-Flag"))


def framed(request, body):
    return b"%b\r\nContent-Length: %d\r\n\r\n%b" % (request, len(body), body)


CHUNKED = b"POST /checkv2 HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
UPGRADE = b"POST /checkv2 HTTP/1.1\r\nConnection: Upgrade\r\nUpgrade: h2c"
IN_CHUNKS = b"\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n0\r\n\r\n" % (len(RAW), RAW)
WHOLE = [
    (http.RequestParser, framed(UPGRADE, RAW)),
    (http.RequestParser, UPGRADE + IN_CHUNKS),
    (spamd.RequestParser, framed(b"CHECK SPAMC/1.5\r\nUser: robin", RAW)),
    (spamd.RequestParser, b"HEADERS SPAMC/1.4\nUser: default\n\n" + RAW),
    (spamd.RequestParser, framed(b"PROCESS SPAMC/1.5\r\nCompress: zlib", zlib.compress(RAW))),
    (http.RequestParser, framed(b"POST /checkv2 HTTP/1.0", RAW)),
    (http.RequestParser, framed(b"CHECK RSPAMC/1.3\r\nRcpt: <a@b.example>", RAW)),
    (http.RequestParser, framed(b"POST / HTTP/1.1\r\nCompression: zstd", zstandard.compress(RAW))),
    (http.RequestParser, framed(b"POST / HTTP/1.1\r\nContent-Encoding: gzip", gzip.compress(RAW))),
    (http.RequestParser, CHUNKED + b"%x\r\n%b\r\n0\r\nPassword: x\r\n\r\n" % (len(RAW), RAW)),
]
TWO_MESSAGES = NEGOTIATION + milter_message(RAW) + packet(b"A") + milter_message(RAW, login="robin")
SESSION = b"".join(
    [
        packet(b"D", b"Cj\0mx.home.example\0v\0Postfix 3.7\0_\0far.example [192.0.2.7]\0"),
        packet(b"H", b"far\r\nX-Smuggled: yes\0"),
    ]
)
STREAMS = [
    (milter.Conversation, NEGOTIATION + SESSION + milter_message(RAW)),
    *WHOLE,
    (
        http.RequestParser,
        framed(b"POST /checkv2 HTTP/1.1", RAW) * 2 + b"GET /ping HTTP/1.1\r\n\r\n",
    ),
    (http.RequestParser, framed(UPGRADE, RAW) + (UPGRADE + b"\r\n\r\n") * 2),
    (spamd.RequestParser, b"PING SPAMC/1.2\r\n\r\n"),
    (milter.Conversation, TWO_MESSAGES + packet(b"Q")),
]


def parsed(kind, stream, cuts=()):
    """The events, with neighbouring pieces joined; or the error's status."""
    parser, events = kind(), []
    places = [0, *sorted({cut % len(stream) for cut in cuts}), len(stream)]
    try:
        for start, end in itertools.pairwise(places):
            events += parser.feed(stream[start:end])
        events += parser.feed_eof()
    except ProtocolError as error:
        return error.status
    joined = []
    for is_piece, run in itertools.groupby(events, lambda event: isinstance(event, bytes)):
        same = list(run)
        joined += [b"".join(same)] if is_piece else same
    return joined


@pytest.mark.parametrize(("kind", "stream"), WHOLE)
def test_a_request_is_a_head_the_message_and_an_end(kind, stream):
    request, raw, end = parsed(kind, stream)
    assert (raw, end) == (RAW, END)
    assert b"password" not in request.fields


@pytest.mark.parametrize(("kind", "stream"), STREAMS)
def test_byte_by_byte_is_the_same(kind, stream):
    assert parsed(kind, stream, range(len(stream))) == parsed(kind, stream) != 400


@given(
    st.sampled_from(STREAMS),
    st.lists(st.integers(0, 5000), max_size=8),
    st.integers(0, 150),
    st.binary(max_size=3),
)
def test_any_split_is_the_same_even_of_damaged_input(example, cuts, place, damage):
    kind, stream = example
    stream = stream[:place] + damage + stream[place + len(damage) :]
    assert parsed(kind, stream, cuts) == parsed(kind, stream)


@pytest.mark.parametrize(
    ("kind", "stream", "status"),
    [
        (spamd.RequestParser, b"POST / HTTP/1.1\r\n\r\n", 400),
        (spamd.RequestParser, b"CHECK SPAMC/1.5\r\nno colon\r\n\r\n", 400),
        (spamd.RequestParser, b"CHECK SPAMC/1.5\r\nContent-length: -1\r\n\r\n", 400),
        (spamd.RequestParser, framed(b"CHECK SPAMC/1.5", RAW)[:-1], 400),
        (spamd.RequestParser, b"CHECK SPAMC/1.5\nCompress: zlib\n\n" + zlib.compress(RAW)[:9], 400),
        (spamd.RequestParser, b"CHECK SPAMC/1.5\r\nUser: " + b"x" * HEAD_LIMIT, 431),
        (http.RequestParser, b"CHECK SPAMC/1.5\r\n\r\n", 400),
        (http.RequestParser, b"CHECK RSP", 400),
        (http.RequestParser, framed(b"POST / HTTP/1.1", RAW)[:-1], 400),
        (http.RequestParser, framed(b"POST / HTTP/1.1\r\nCompression: zstd", RAW), 400),
        (http.RequestParser, framed(b"POST / HTTP/1.1\r\nContent-Encoding: br", RAW), 415),
        (http.RequestParser, b"GET / HTTP/1.1\r\n" + b"A: b\r\n" * 20_000 + b"\r\n", 431),
        (http.RequestParser, b"GET / HTTP/1.1\r\nA: " + b"b" * 3 * HEAD_LIMIT, 431),
        (milter.Conversation, packet(b"E"), 400),
        (milter.Conversation, NEGOTIATION + packet(b"?"), 400),
        (milter.Conversation, NEGOTIATION + b"\x7f\xff\xff\xffB", 400),
    ],
    ids=itertools.count(),
)  # fmt: skip
def test_malformed_input_is_refused(kind, stream, status):
    assert parsed(kind, stream) == parsed(kind, stream, range(0, len(stream), 13)) == status


@pytest.mark.parametrize(
    ("coding", "pack"), [(b"zlib", zlib.compress), (b"zstd", zstandard.compress)]
)
def test_unpacking_goes_in_small_steps_and_stops_at_the_limit(coding, pack, monkeypatch):
    monkeypatch.setattr(unpacking, "UNPACKED_LIMIT", 12 << 20)
    sizes = []
    with pytest.raises(ProtocolError, match="over 12 MB"):
        for piece in unpacking.Unpacker(coding).feed(pack(bytes(20 << 20))):
            sizes.append(len(piece))
    assert max(sizes) < 5 << 20


def test_only_newer_spamd_clients_are_told_the_length():
    exim, spamc = (Request(b"REPORT", version, {}) for version in ("1.2", "1.5"))
    assert (
        spamd.judged(exim, False, 4.9, 3) == b"SPAMD/1.1 0 EX_OK\r\nSpam: False ; 4.9 / 5.0\r\n\r\n"
    )
    assert b"\r\nContent-length: 3\r\n" in spamd.judged(spamc, False, 4.9, 3)


@given(st.lists(st.sampled_from([b"A: b", b"X-Spam-Flag: c", b" ", b"From x", b"\n", b"\r\n"])))
def test_the_header_and_spamcs_own_body_make_the_whole_message(words):
    raw = b"".join(words)
    ends = [raw.find(blank) + len(blank) for blank in (b"\n\n", b"\r\n\r\n") if blank in raw]
    for verb, kept in ((b"PROCESS", b""), (b"HEADERS", raw[min(ends, default=len(raw)) :])):
        length, pieces = spamd.echoed(Request(verb, "1.5", {}), io.BytesIO(raw), MARKS)
        reply = b"".join(pieces)
        assert len(reply) == length
        assert reply + kept == b"".join(marked(io.BytesIO(raw), MARKS))


def test_the_check_reply_is_json():
    reply = json.loads(http.checked("no action", -1.5, "HAMWISE_ERROR", ERROR_MARKS))
    assert reply["symbols"] == {"HAMWISE_ERROR": {"name": "HAMWISE_ERROR", "score": -1.5}}
    assert reply["milter"] == {
        "add_headers": {"X-Hamwise": "error"},
        "remove_headers": {"X-Hamwise": 0},
    }


def test_the_milter_deletes_from_the_last_field_and_then_adds():
    conversation = milter.Conversation()
    first, second = (e for e in conversation.feed(TWO_MESSAGES) if isinstance(e, milter.Envelope))
    assert (first.login, second.login, second.recipients) == ("", "robin", ["robin@home.example"])
    assert packets(conversation.marking(first, MARKS)) == [
        (b"m", b"\0\0\0\2X-Spam-Flag\0\0"),
        (b"m", b"\0\0\0\1X-Spam-Flag\0\0"),
        (b"h", b"X-Hamwise\0spam\0"),
        (b"h", b"X-Spam-Flag\0YES\0"),
        (b"c", b""),
    ]


def test_each_message_of_a_session_gets_the_trace_fields_that_the_server_hides():
    stream = NEGOTIATION + SESSION + milter_message(RAW) + milter_message(RAW, ["a@b", "c@d"])
    first, second = (
        event.trace_fields(0).splitlines()
        for event in parsed(milter.Conversation, stream)
        if isinstance(event, milter.Arrival)
    )
    received = (
        b"Received: from far X-Smuggled: yes (far.example [192.0.2.7]) "
        b"by mx.home.example (Postfix) with ESMTP id QUEUE1"
    )
    for lines, ending in ((first, b" for <robin@home.example>"), (second, b"")):
        assert [line.partition(b";")[0] for line in lines] == [
            b"Return-Path: <a@b.example>",
            received + ending,
        ]


def test_an_old_mail_server_gets_a_reply_to_every_step():
    steps = [packet(bytes([command]), b"x\0y\0") for command in b"CHDMRLNBA"]
    stream = packet(b"O", struct.pack(">III", 2, 0x3F, 0)) + b"".join(steps)
    replies = [e.data for e in parsed(milter.Conversation, stream) if isinstance(e, milter.Reply)]
    assert replies == [packet(b"O", struct.pack(">III", 2, 0x11, 0))] + [milter.CONTINUE] * 7
