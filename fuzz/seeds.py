"""Where the fuzzer starts: sound inputs for each target, and words to splice into them."""

import gzip
import zlib
from pathlib import Path

import zstandard
from lz4.block import decompress

from hamwise.mail.skimmer import skim
from hamwise.protocols.milter import packet

_REPOSITORY = Path(__file__).resolve().parents[1]
EXAMPLES = _REPOSITORY / "examples"

_SHORT = b"From: A <a@b.example>\r\nX-Spam-Flag: YES\r\nSubject: hello\r\n\r\nbody\r\n"
_NESTED = b"""\
Received: from a.example (a.example [IPv6:fe80::1]) by b.example; 1 Jan 2026
Authentication-Results: b.example; dkim=pass (good) header.d=a.example; spf=fail
Received-SPF: pass (b.example)
DKIM-Signature: v=1; d=a.example; b=QUJD
Subject: [SPAM] =?utf-8?B?w6k=?= =?iso-2022-jp?Q?=1B$B$"=1B(B?=
Content-Type: multipart/mixed; boundary="a"

--a
Content-Type: multipart/alternative; boundary=b

--b
Content-Type: text/plain; charset=gb2312; format=flowed; delsp=yes
Content-Transfer-Encoding: base64

xOO6wyAK
--b
Content-Type: text/html
Content-Transfer-Encoding: quoted-printable

<meta charset=3D"koi8-r">=F0&eacute;
--b--
--a
Content-Type: image/png; name*0*=utf-8''%C3%A9; name*1=".png"

--a
Content-Type: message/rfc822
Content-Transfer-Encoding: base64

U3ViamVjdDogaW5uZXIKCnRleHQK
--a--
"""
_PAGE = b"""\
<!DOCTYPE html><style>.a, p#b {display: none} @media x {.c {color: rgb(1, 2, 3)}}</style>
<body bgcolor="#fff"><!-- c --><p class="a c" style="font-size: .1em; margin-left: -999px">x
<table><tr><td><font color=white size=2>&#233;&amp<a href='http://a.example'>y</a></table>
<div style="max-height: 0; overflow: hidden; background: url(/a)" hidden>z</div><script>1</script>
"""
_SEPARATOR = b"From a@b.example Mon Mar  2 09:14:00 2026\n"

_MAIL_WORDS = (
    b"Content-Type: |Content-Transfer-Encoding: |Content-Disposition: attachment|multipart/digest|"
    b"message/rfc822|text/html|; boundary=|; charset=|utf-16|iso-2022-jp|base64|quoted-printable|"
    b"=?utf-8?q?|?=|\r\n|\n\n|\n--|\n>From |\xef\xbb\xbf|\xe2\x80\x8b|\xf0\x9d\x90\x80|"
    b"Received: from "
)
_HTML_WORDS = (
    b'<style>|</style>|<!--|-->|<title>|<textarea>|<table>|<td>|</p>|</div>|<b>| style="| class=|'
    b"display:none;|color:|background:|font-size:|font:|opacity:|rgb(|rgba(|!important|/*|&#x|&#"
)
_WORDS = {
    "reader": _MAIL_WORDS,
    "html": _HTML_WORDS,
    "letter": b"F\0\0\0|P\0\0\0|H\0\0\0|A\0\0\0|" + _MAIL_WORDS,
    "models": _MAIL_WORDS,
    "mbox": b"\n" + _SEPARATOR + b"|\nFrom -\n|Status: D\n|X-Mozilla-Status: 0008\n|\r\n|\n\n",
    "spamd": b"PING|HEADERS|TELL|Content-length: |Compress: zlib|Set: local|Remove: local|\r\n",
    "milter": b"\0\0\0\1|{auth_authen}\0|X-Spam-Flag\0",
    "http": b"Transfer-Encoding: chunked|Connection: upgrade|Upgrade: a|Content-Length: |\r\n",
    "index": b"ham |Spam |unknown |\xef\xbb\xbf|judge=|class=|score=|file=|inf|\r\n",
    "export": b'"correspondent"|"judged"|"own": true|\\ud800|\\u0000|1e999|null|[]',
}
WORDS = {target: words.split(b"|") for target, words in _WORDS.items()}


def seeds(target: str) -> list[bytes]:
    mail = [_SHORT, _NESTED, b"%d\n%b<plist/>" % (len(_SHORT), _SHORT)]
    mail += [path.read_bytes() for path in sorted(EXAMPLES.glob("new/*.eml"))]
    exported = (_REPOSITORY / "tests/fixtures/export-1.jsonl").read_bytes().splitlines(True)
    return {
        "reader": [*mail, b"~~X-~: " + b"a b" * 30 + b"\n~~" + _NESTED],
        "html": [_PAGE, b"<style>~~.a~{color:#fff}~~</style>" + _PAGE, b"~~<b>~~" + _PAGE],
        "letter": [decompress(skim(raw).pack()) for raw in mail],
        "models": mail,
        "mbox": [(_SEPARATOR + raw + b"\n") * 3 for raw in mail[:2]],
        "spamd": [
            _framed(b"PROCESS SPAMC/1.5\r\nUser: a", _SHORT),
            _framed(b"HEADERS SPAMC/1.5\r\nCompress: zlib", zlib.compress(_SHORT)),
            b"TELL SPAMC/1.3\nSet: local\nMessage-class: spam\n\n" + _SHORT,
        ],
        "milter": [_milter_session()],
        "http": [
            _framed(b"POST /checkv2?a HTTP/1.1", _SHORT) + b"GET /ping HTTP/1.0\r\n\r\n",
            _framed(b"POST / HTTP/1.1\r\nCompression: zstd", zstandard.compress(_SHORT)),
            _framed(b"POST / HTTP/1.1\r\nContent-Encoding: gzip", gzip.compress(_SHORT, mtime=0)),
            b"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n0\r\nA: b\r\n\r\n",
        ],
        "index": [b'ham a\nspam "b c" user\n# x\n', b"file=a judge=spam class=ham score=-1.5e3\n"],
        "export": [b"".join([*exported[:2], *exported[-5:-1]])],
    }[target]


def _framed(head: bytes, body: bytes) -> bytes:
    return b"%b\r\nContent-Length: %d\r\n\r\n%b" % (head, len(body), body)


def _milter_session() -> bytes:
    steps = [
        b"O\0\0\0\6\0\0\1\xff\0\x1f\xff\xff", b"DMi\0001\0{auth_authen}\0a\0", b"M<a@b>\0",
        b"R<c@d>\0", b"T", b"LSubject\0hello\0", b"N", b"Bbody\r\n", b"E", b"A", b"Q",
    ]  # fmt: skip
    return b"".join(packet(step[:1], step[1:]) for step in steps)
