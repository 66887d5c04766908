"""Mail that is huge, or made to be slow. Each takes the number of bytes to aim for."""

HEADER = b"From: a@b.example\nSubject: odd\n"
HTML = HEADER + b"Content-Type: text/html\n\n"
MULTIPART = HEADER + b"Content-Type: multipart/mixed; boundary=b\n\n"
BASE64 = b"Content-Transfer-Encoding: base64\n\n"


def repeated(start, piece):
    return lambda size: start + piece * (size // len(piece))


def _nested(size):
    level = b"Content-Type: multipart/mixed; boundary=b%d\n\n--b%d\n"
    return HEADER + b"".join(level % (n, n) for n in range(10_000)) + b"\ntext\n"


def _sheet(size):
    rules = b".a {" + b"color:red;" * 40 + b"}"
    return (
        HTML + b"<style>" + rules * 128 + b"</style>" + (b"<p class='" + b"a " * 99 + b"'>") * 999
    )


ODD = {
    "empty": lambda size: b"",
    "NUL bytes": repeated(HEADER + b"\n", b"\0"),
    "text": repeated(
        HEADER + b"\n", b"a line of ordinary text, as long as most lines of mail are\n"
    ),
    "one line": repeated(HEADER + b"\n", b"a"),
    "attachment": repeated(MULTIPART + b"--b\nContent-Type: a/b\n" + BASE64, b"QUJD" * 19 + b"\n"),
    "100,000 parts": lambda size: MULTIPART + b"--b\n\ntext\n" * 100_000,
    "nested MIME": _nested,
    "nested messages": lambda size: (
        HEADER + b"Content-Type: message/rfc822\n\n" * 10_000 + b"\ntext"
    ),
    "nested HTML": lambda size: HTML + b"<div><b>" * 10_000 + b"text" + b"</i>" * 10_000,
    "one header line": lambda size: HEADER + b"X-Long: " + b"a" * (size // 2) + b"\n\ntext\n",
    "endless header": repeated(HEADER, b"X-Field: a value that is as long as most values are\n"),
    "endless folding": repeated(HEADER, b" a\n"),
    "blank lines": repeated(b"", b"\n"),
    "boundaries": repeated(MULTIPART, b"--b\n"),
    "near boundaries": repeated(MULTIPART, b"--c d\n"),
    "padding": repeated(HEADER + BASE64, b"A=" * 38 + b"\n"),
    "accents": repeated(HEADER + b"\na", "\u0301\u0316".encode()),
    "accents in HTML": repeated(HTML + b"a", "\u0301\u0316".encode()),
    "references": repeated(HTML, b"&ab"),
    "style sheet": _sheet,
    "backtracking selectors": repeated(
        HTML + b"<style>" + (b"i~i " + b"b " * 25 + b"{color:red}") * 999 + b"</style><i>", b"<b>"
    ),
    "siblings": repeated(HTML + b"<style>:nth-last-child(2n),[a*=b]~*{opacity:0}</style>", b"<br>"),
    "overrides": repeated(HEADER + b"\n", "\u202ea\u202db".encode()),
    "invitation": repeated(
        HEADER + b"Content-Type: text/calendar\n\nBEGIN:VCALENDAR", b'\nURL;a"b;=\nSUMMARY:='
    ),
    "attached pages": repeated(
        MULTIPART, b"--b\nContent-Type: image/svg+xml\n\n" + b"<text>a</text>\n" * 9999
    ),
    "at-rules": repeated(HTML + b"<style>" + b"@a;/*/(" * 30_000 + b"</style>", b"<style>"),
    "separators": repeated(b"From a\n" + HEADER + b"\n", b"From " + b"@" * 60_000 + b" a\n"),
}
