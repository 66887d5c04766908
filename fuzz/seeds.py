"""Where the fuzzer starts: sound inputs for each target, and words to splice into them."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from pathlib import Path

import zstandard
from lz4.block import compress, decompress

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
_STYLED = b"""\
<html class=h><svg><text opacity="0"><![CDATA[a]]></text><rect/></svg><bdo dir=rtl>ab<br>c</bdo>
<style media="print">p:last-child{color:#0000}</style><p style="color:&#114;ed">d<tbody><td>e
"""
_SHEET = rb"""div > .a[title|="d" i] ~ p:not(#c, :nth-last-of-type(-2n + 1)), .\62::before {
font: bold 1e0px/0 a !important; background: none hsla(1turn 5% 9% / .5); margin: -9em 0 }
@media only screen and (max-width: 40em), not (width >= 9px) { @supports (display: flex) {
* + :is(i, td) { transform: matrix(0,0,0,0,1,1) translate(-9vw, 2%); filter: opacity(0);
clip-path: polygon(0 0, 1px 0, 0 9%); height: calc(0px); overflow: hidden; color: snow } } }"""
_INVITATION = b"""BEGIN:VCALENDAR\r
SUMMARY;ALTREP="a:b";ENCODING=QUOTED-PRINTABLE:=C3=\r\n=A9\r
DESCRIPTION:<b>a\\, b</b>\r\n \\n\r\nBEGIN:VALARM\r\nEND:VALARM\r\n"""
_WRAPPER = (
    b"""\
Received: from a ([192.0.2.1])
Content-Type: multipart/mixed; boundary=w

--w

Spam: pts rule name
--w
Content-Type: message/rfc822; x-spam-type=original

%b--w--
"""
    % _NESTED
)
_DISGUISED = "Name: \u202eab\u202dאב\u202c(c\u202c e\u0301\u0652 ọ\u0300 🅰 กั\n".encode()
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
_CSS_WORDS = (
    b"{|}|;|:|,|(|)|[|]|\\|'|/*|*/|!important|@media |@layer |:not(|:nth-child(|:only-child|*=|"
    b"display:none|color:|rgb(|font:|inset:|padding:|scale(|rotateX(|rect(|inset(|circle(|calc(|e9|%"
)
_WORDS = {
    "css": _CSS_WORDS,
    "attachment": b"\nSUMMARY:|\nBEGIN:|\n |\\|=\n|<svg>|<text|/>|<![CDATA[|]]>",
    "text": "\u202e|\u202d|\u202c|\u2067|\u0301|\u0652|\u200b|\n|: |From ".encode(),
    "packed": b"\xff\xfe|PK\3\4|ustar\0|/cur/|Junk|.emlx|\nX-Gmail-Labels: |\n" + _SEPARATOR,
    "reader": _MAIL_WORDS,
    "html": _HTML_WORDS,
    "letter": b"T\0\0\0|W\0\0\0|D\0\0\0|F\0\0\0|P\0\0\0|H\0\0\0|A\0\0\0|" + _MAIL_WORDS,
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
    mail = [
        _SHORT,
        _NESTED,
        _WRAPPER,
        b"A banner\n" + _NESTED,
        b"%d\n%b<plist/>" % (len(_SHORT), _SHORT),
    ]
    mail += [path.read_bytes() for path in sorted(EXAMPLES.glob("new/*.eml"))]
    exported = (_REPOSITORY / "tests/fixtures/export-1.jsonl").read_bytes().splitlines(True)
    return {
        "reader": [*mail, b"~~X-~: " + b"a b" * 30 + b"\n~~" + _NESTED],
        "css": [
            *(_SHEET, b"color:#fff;font:0/0 a", b"~~div ~~p{color:red}", b"~~:not(~~"),
            b"color:\\ ;color:\\\0;margin:0\\20 ",
        ],
        "attachment": [_INVITATION, _STYLED],
        "text": [_DISGUISED, b"~~" + _DISGUISED + b"~~"],
        "packed": _packed(),
        "html": [_PAGE, _STYLED, b"<style>~~.a~{color:#fff}~~</style>" + _PAGE, b"~~<b>~~" + _PAGE],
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
            b"CHECK RSPAMC/1.3\r\nContent-length: 1\r\n\r\nx",
            _framed(b"POST /checkv2?a HTTP/1.1", _SHORT) + b"GET /ping HTTP/1.0\r\n\r\n",
            _framed(b"POST / HTTP/1.1\r\nCompression: zstd", zstandard.compress(_SHORT)),
            _framed(b"POST / HTTP/1.1\r\nContent-Encoding: gzip", gzip.compress(_SHORT, mtime=0)),
            b"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n0\r\nA: b\r\n\r\n",
        ],
        "index": [b'ham a\nspam "b c" user\n# x\n', b"file=a judge=spam class=ham score=-1.5e3\n"],
        "export": [b"".join([*exported[:2], *exported[-5:-1]])],
    }[target]


def _packed() -> list[bytes]:
    box = (_SEPARATOR + b"X-Gmail-Labels: Spam\n" + _SHORT) * 2
    zipped, tarred = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr(zipfile.ZipInfo("Junk/a.mbox"), box, zipfile.ZIP_DEFLATED)
    with tarfile.open(fileobj=tarred, mode="w") as tar:
        member = tarfile.TarInfo("cur/1773738700.é:2,S")
        member.size = len(_SHORT)
        tar.addfile(member, io.BytesIO(_SHORT))
    block = compress(_SHORT, store_size=False)
    dovecot = b"Dovecot-LZ4\x0d\x2a\x9b\xc5\0\1\0\0" + len(block).to_bytes(4, "big") + block
    packed = [pack(box) for pack in (bz2.compress, lzma.compress, zstandard.compress)]
    return [
        *packed,
        zipped.getvalue(),
        tarred.getvalue()[:3072],
        dovecot,
        box.decode().encode("utf-16"),
    ]


def _framed(head: bytes, body: bytes) -> bytes:
    return b"%b\r\nContent-Length: %d\r\n\r\n%b" % (head, len(body), body)


def _milter_session() -> bytes:
    steps = [
        b"O\0\0\0\6\0\0\1\xff\0\x1f\xff\xff", b"DMi\0001\0{auth_authen}\0a\0", b"M<a@b>\0",
        b"R<c@d>\0", b"T", b"LSubject\0hello\0", b"N", b"Bbody\r\n", b"E", b"A", b"Q",
    ]  # fmt: skip
    return b"".join(packet(step[:1], step[1:]) for step in steps)
