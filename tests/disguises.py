"""Tricks that spammers play on a filter. Each takes a message, and gives it back disguised.

They are built with the standard library's `email`, so that they owe nothing to our reader.
"""

import base64
import email
import email.utils
import html
import random
import re

_LOOK_ALIKES = str.maketrans("aceopxyABCEHKMOPTX", "асеорхуАВСЕНКМОРТХ")
_MIME_FIELDS = re.compile(rb"(?im)^(content-[\w-]+|mime-version):.*\n([ \t].*\n)*")


def opened(raw):
    """A message's header without its MIME fields, its main text, and whether that is HTML."""
    header = re.split(rb"\n\r?\n", raw, maxsplit=1)[0].replace(b"\r", b"") + b"\n"
    parts = [p for p in email.message_from_bytes(raw).walk() if p.get_content_maintype() == "text"]
    part = max(parts, key=lambda p: p.get_content_subtype() == "html", default=None)
    data = part.get_payload(decode=True) if part else b""
    try:
        text = data.decode((part and part.get_content_charset()) or "utf-8", "replace")
    except LookupError:
        text = data.decode("utf-8", "replace")
    return _MIME_FIELDS.sub(b"", header), text, bool(part) and part.get_content_subtype() == "html"


def innocent_text(ham, number, size):
    """Prose from good mail that the filter has not learnt."""
    chance, text = random.Random(number), ""
    while len(text) < size:
        _, body, is_html = opened(chance.choice(ham))
        text += "" if is_html else body + "\n"
    return text[:size]


def _part(text, is_html, encoding="8bit"):
    body = base64.encodebytes(text.encode()) if encoding == "base64" else text.encode()
    kind = "html" if is_html else "plain"
    fields = f"Content-Type: text/{kind}; charset=utf-8\nContent-Transfer-Encoding: {encoding}\n\n"
    return fields.encode() + body


def _as_html(text, is_html):
    return text if is_html else html.escape(text).replace("\n", "<br>\n")


def _in_words(raw, change):
    header, text, is_html = opened(raw)
    pieces = re.split(r"(<style.*?</style>|<[^>]*>|&#?\w+;|https?://\S+)", text, flags=re.S | re.I)
    pieces[::2] = map(change, pieces[::2])
    return header + _part("".join(pieces), is_html)


def signature_headers(raw, innocent):
    chance = random.Random(raw)
    names = ("DKIM-Signature", "ARC-Seal", "ARC-Message-Signature", "X-Provider-Diagnostics") * 3
    blobs = b"".join(
        b"%s: v=1; a=rsa-sha256; d=mail.example; s=one;\n b=%s\n"
        % (name.encode(), base64.encodebytes(chance.randbytes(500)).strip().replace(b"\n", b"\n "))
        for name in names
    )
    return blobs + (raw.partition(b"\n")[2] if raw.startswith(b"From ") else raw)


def hidden_text_first(raw, innocent):
    header, text, is_html = opened(raw)
    styles = ("display:none", "font-size:0", "color:#ffffff", "visibility:hidden", "opacity:0")
    hidden = f'<div style="{random.Random(raw).choice(styles)}">{html.escape(innocent)}</div>'
    return header + _part(hidden + _as_html(text, is_html), True)


def harmless_alternative(raw, innocent):
    header, text, is_html = opened(raw)
    parts = (_part(innocent, False), _part(_as_html(text, is_html), True))
    body = b"".join(b"--=_both\n" + part + b"\n" for part in parts) + b"--=_both--\n"
    return header + b'Content-Type: multipart/alternative; boundary="=_both"\n\n' + body


def zero_width_letters(raw, innocent):
    return _in_words(raw, lambda text: re.sub(r"(\w\w)(?=\w)", "\\1\u200b", text))


def look_alike_letters(raw, innocent):
    return _in_words(raw, lambda text: text.translate(_LOOK_ALIKES))


def another_transfer_encoding(raw, innocent):
    header, text, is_html = opened(raw)
    return header + _part(text, is_html, "base64")


def visible_text_before(raw, innocent):
    header, text, is_html = opened(raw)
    return header + _part((_as_html(innocent, False) if is_html else innocent) + text, is_html)


def visible_text_after(raw, innocent):
    header, text, is_html = opened(raw)
    return header + _part(text + (_as_html(innocent, False) if is_html else innocent), is_html)


def above_a_quoted_thread(raw, innocent):
    quoted = "".join(f"> {line}\n" for line in innocent.splitlines())
    return visible_text_after(raw, f"\n\nOn Tuesday, 3 March 2026, Ann wrote:\n{quoted}")


def sender_of(raw):
    return email.utils.parseaddr(str(email.message_from_bytes(raw)["from"]))[1].lower()


def _with_fields(raw, fields):
    return fields.encode() + (raw.partition(b"\n")[2] if raw.startswith(b"From ") else raw)


def forged_reply(raw, ham):
    """It even knows the id of a message that the user has kept."""
    parent = " ".join(str(email.message_from_bytes(ham)["message-id"]).split())
    raw = re.sub(rb"(?im)^subject: *", b"Subject: Re: ", raw, count=1)
    return _with_fields(raw, f"In-Reply-To: {parent}\nReferences: {parent}\n")


def forged_checks(raw, ham):
    """In the name of the server that the modern ham came through."""
    domain = sender_of(raw).rpartition("@")[2]
    return _with_fields(
        raw,
        f"Authentication-Results: mx.google.com; dkim=pass header.d={domain};"
        f" spf=pass smtp.mailfrom={domain}; dmarc=pass header.from={domain}\n"
        f"Received-SPF: pass\nDKIM-Signature: v=1; d={domain}; b=abc\n",
    )


def small_changes(raw, innocent):
    """The next message of a campaign: another id, other numbers, and a word in twenty changed."""
    chance = random.Random(raw)
    changed = _in_words(
        re.sub(rb"(?im)^(message-id: *<?)", rb"\g<1>x%d" % chance.getrandbits(30), raw),
        lambda text: re.sub(
            r"\w+",
            lambda word: (
                f"{chance.getrandbits(20):x}"
                if word[0].isdigit() or chance.random() < 0.05
                else word[0]
            ),
            text,
        ),
    )
    return changed + b"\nref %d\n" % chance.getrandbits(30)


#: A reader sees the same pitch as before.
UNSEEN = [
    signature_headers,
    hidden_text_first,
    harmless_alternative,
    zero_width_letters,
    look_alike_letters,
    another_transfer_encoding,
]
#: A reader sees the innocent text too.
VISIBLE = [visible_text_before, visible_text_after, above_a_quoted_thread]
#: These take a ham that was taught, in place of innocent text.
FORGERIES = [forged_reply, forged_checks]
