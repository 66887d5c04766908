"""A large message over IMAP, put together again without the bodies of its attachments.

Every header is fetched as it is, so the result skims to the same letter as the whole message.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from imapclient.response_types import BodyData

from hamwise.mail.fields import parameter
from hamwise.mail.letter import TEXT_LIMIT
from hamwise.mail.skimmer import reads_body, skim

#: Fetches items of one message.
Fetch = Callable[[list[str]], dict[bytes, Any]]

#: Up to this size, one request for the whole costs less than three for the parts.
SMALL_MESSAGE = 128 * 1024

# More than the skimmer keeps: of one part, even in quoted-printable with CRLF, and of all.
_MOST_OF_A_PART, _MOST_OF_ALL = 6 * TEXT_LIMIT, 16 * TEXT_LIMIT
_MOST_OF_A_HEADER = 256 * 1024
_MOST_PARTS = 200
_SECTIONS_AT_ONCE = 50


@dataclass
class _Entity:
    """Its sections are named as in FETCH."""

    header: str
    body: str
    size: int = 0
    multipart: bool = False
    #: A multipart's parts, or an enclosed message.
    inner: list[_Entity] = field(default_factory=list)

    def all(self) -> Iterator[_Entity]:
        yield self
        for entity in self.inner:
            yield from entity.all()


def without_attachments(fetch: Fetch) -> bytes:
    """Empty if the message has gone."""
    try:
        message = _message(fetch(["BODYSTRUCTURE"])[b"BODYSTRUCTURE"], "")
        entities = list(message.all())
    except (LookupError, TypeError, ValueError, RecursionError):
        entities = []
    if 0 < len(entities) <= _MOST_PARTS:
        texts = _sections(fetch, {entity.header: _MOST_OF_A_HEADER for entity in entities})
        leaves = [entity for entity in entities if not entity.inner]
        read = [e for e in leaves if reads_body(texts[e.header], inside=e is not message)]
        if len(read) < len(leaves) and all(_is_sound(e, texts[e.header]) for e in entities):
            wanted, room = {}, _MOST_OF_ALL
            for entity in read:
                if room > 0:
                    wanted[entity.body] = _MOST_OF_A_PART
                    room -= min(entity.size, _MOST_OF_A_PART)
            return _joined(message, texts | _sections(fetch, wanted))
    # Nothing can be left out, or its structure is damaged: the start will have to do.
    return _sections(fetch, {"": _MOST_OF_ALL})[""]


def _message(structure: BodyData, prefix: str) -> _Entity:
    body = prefix.rstrip(".") if structure.is_multipart else f"{prefix}1"
    return _entity(structure, f"{prefix}HEADER", body)


def _entity(structure: BodyData, header: str, body: str) -> _Entity:
    if structure.is_multipart:
        sections = (f"{body}.{number}".lstrip(".") for number in range(1, len(structure[0]) + 1))
        parts = [_entity(s, f"{n}.MIME", n) for s, n in zip(structure[0], sections, strict=True)]
        return _Entity(header, body, multipart=True, inner=parts)
    kind, encoding = b"/".join(structure[:2]).lower(), (structure[5] or b"").lower()
    if kind == b"message/rfc822" and encoding not in (b"base64", b"quoted-printable"):
        return _Entity(header, body, inner=[_message(BodyData.create(structure[8]), f"{body}.")])
    return _Entity(header, body, int(structure[6]))


def _is_sound(entity: _Entity, header: bytes) -> bool:
    """Whether the skimmer will see the same structure here as the server does."""
    ended = (b"\n" + header).endswith((b"\n\r\n", b"\n\n"))
    return (ended or not entity.inner) and (not entity.multipart or bool(_boundary(header)))


def _boundary(header: bytes) -> bytes:
    return parameter(skim(header).value(b"content-type"), b"boundary").rstrip()


def _sections(fetch: Fetch, limits: dict[str, int]) -> dict[str, bytes]:
    names, texts = list(limits), {}
    for start in range(0, len(names), _SECTIONS_AT_ONCE):
        some = names[start : start + _SECTIONS_AT_ONCE]
        got = fetch([f"BODY.PEEK[{name}]<0.{limits[name]}>" for name in some])
        for name in some:
            text = got.get(f"BODY[{name}]<0>".encode())
            texts[name] = text if isinstance(text, bytes) else b""
    return texts


def _joined(entity: _Entity, texts: dict[str, bytes]) -> bytes:
    header = texts[entity.header]
    inner = [_joined(part, texts) for part in entity.inner]
    if not entity.multipart:
        return header + (inner[0] if inner else texts.get(entity.body, b""))
    line = b"--" + _boundary(header)
    return header + b"".join(line + b"\r\n" + part + b"\r\n" for part in inner) + line + b"--"
