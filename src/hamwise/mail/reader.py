"""A message as the `Excerpt` that models read. This step is free to change between versions."""

from __future__ import annotations

import cython
from cython.cimports.hamwise.excerpt import Excerpt
from cython.cimports.hamwise.mail.domains import is_free_mail, registered
from cython.cimports.hamwise.mail.fields import readable
from cython.cimports.hamwise.mail.heading import Heading

from hamwise.mail.authentication import checks_in
from hamwise.mail.body import Body
from hamwise.mail.fields import addresses, subject_text
from hamwise.mail.header import telling_header, whole_header
from hamwise.mail.letter import Letter
from hamwise.mail.signs import signs_of
from hamwise.mail.skimmer import skim
from hamwise.text.tidy import tidy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.excerpt import Check


def read(raw: bytes) -> Excerpt:
    """Any bytes as an excerpt. It never raises."""
    return excerpt_of(skim(raw))


def excerpt_of(letter: Letter) -> Excerpt:
    heading: Heading = Heading(letter.header)
    body, subject = Body(letter), subject_text(heading.subject)
    senders = addresses(heading.sender)
    sender: bytes = senders[-1] if senders else b""
    name = domain = b""
    signs = 0
    if sender:
        name, domain = _display_name(heading.sender), registered(sender.rpartition(b"@")[2])
        signs = signs_of(heading, name, sender, subject, body.text, body.links, _html_only(letter))
    list_id: bytes = _first_id(heading.list_id) or heading.mailing_list.partition(b";")[0]
    checks = _checks(heading, domain if len(senders) == 1 else b"")
    return Excerpt(
        telling_header(letter.header),
        subject,
        body.text,
        body.markup,
        sender,
        b" ".join(addresses(heading.to + b"," + heading.cc)),
        name,
        sender if is_free_mail(domain) else domain,
        list_id or _domain_of(_first_id(heading.message_id)),
        bool(list_id),
        signs,
        checks,
        # Microsoft's servers do not name themselves, and pass mail on among them.
        checks[0][0]
        if checks and heading.results and (heading.at_border or not checks[0][0])
        else None,
        body.unread,
        body.attached,
        lambda: _whole(letter),
    )


@cython.cfunc
def _checks(heading: Heading, domain: bytes) -> list[Check]:
    checks: list[Check] = []
    for field in heading.results:
        checks += checks_in(field, domain)
    # Received-SPF does not name its writer reliably, so only a failure in it counts.
    if heading.spf and heading.spf.partition(b" ")[0].partition(b"(")[0].lower().endswith(b"fail"):
        checks.append((b" ", b"spf", b"fail"))
    return checks


@cython.cfunc
def _display_name(field: bytes) -> bytes:
    name: bytes = field.rpartition(b"<")[0] or field.partition(b"(")[2]
    shown: bytes = readable(name.strip(b" \"')"))
    return shown


@cython.cfunc
def _first_id(field: bytes) -> bytes:
    """What stands in the first angle brackets."""
    return field.partition(b"<")[2].partition(b">")[0]


@cython.cfunc
def _domain_of(message_id: bytes) -> bytes:
    """Without digits or a bare machine's name, since a sender may have many machines."""
    host: bytes = message_id.rpartition(b"@")[2]
    return registered(host).translate(None, b"0123456789") if ord(".") in host else b""


@cython.cfunc
def _html_only(letter: Letter) -> cython.bint:
    for part in letter.parts:
        if not part.html:
            return False
    return bool(letter.parts)


def _whole(letter: Letter) -> bytes:
    """Section 3.1 of the compression paper: line breaks are kept in the header only."""
    body = b" ".join([text for _, text in letter.texts(alternatives=True)])
    return whole_header(letter.header) + b"\n\n" + tidy(body)
