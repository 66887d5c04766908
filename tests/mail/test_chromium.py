"""Hidden text against Chromium's pixels, on generated pages.

Each page is drawn on a phone and on a desktop, once with a word and once with blanks in its place.
The word is seen if the two pictures differ in a patch that is high enough to read.
"""

import html
import os
import random
import subprocess

import needs
import numpy as np
from PIL import Image

from hamwise.mail.html import split_html

PAGES = int(os.environ.get("HAMWISE_CHROMIUM_PAGES", 250))
WIDTHS, HEIGHT, AT_ONCE = (375, 800), 160, 125
WORD = "MWMWMW"

PAINT = """
    color:rgba(0,0,0,0) | color:rgb(0 0 0/0%) | color:hsla(0,0%,0%,.01) | color:#0000 | color:white
    | color:#FFFFFE | color:rgb(100%,100%,100%) | color:hsl(120deg 50% 100%) | color:snow
    | color:transparent | color:#00000001 | color:navy;background:#000080 | color:rgba(0,0,0,1)
    | color:lime;background-color:hsl(120,100%,50%) | color:teal;background:currentColor
    | color:red;background:none rgb(255,0,0) no-repeat | color:white;color:nosuch | color:inherit
    | -webkit-text-fill-color:transparent | color:white;background:black | color:maroon
    | background:rgba(0,0,0,0) | background:gold | color:#fff;background:rgba(0,0,0,.9)
    | color:#fff;background:linear-gradient(#000,#333) | color:#fff;text-shadow:2px 2px #000
    | opacity:0 | opacity:0% | opacity:1% | opacity:1e-3 | opacity:90% | opacity:1 | opacity:-1
    | filter:opacity(0) | filter:grayscale(1) opacity(0%) | filter:opacity(1) | opacity:0px"""
TYPE = r"""
    font:1px monospace | font:bold 0/0 monospace | font:italic 700 .5pt/2 monospace | font:1px
    | font:16px/1.4 monospace | font:large monospace | font-size:0 | font-size:calc(1px)
    | font-size:.01rem | font-size:0vw | font-size:2% | font-size:15px | font-size:1.2em
    | font-size:0;font-size:nosuch | font-size:0;font-size:medium | display:none | display:block
    | DISPLAY:NONE!IMPORTANT | display:/**/none | d\69splay:n\6f ne | display:none;display:nosuch
    | display:none block | display:inline-block | display:inline | visibility:hidden | zoom:0
    | visibility:visible | zoom:.01 | display:none!ie | margin:0 auto | padding:4px"""
BOX = """
    transform:scale(0) | transform:scaleY(0) | transform:scale(1,0.001) | transform:scale(1)
    | transform:matrix(0,0,0,0,0,0) | transform:rotateX(90deg) | transform:rotate(1deg) | scale:0
    | scale:1 0% | transform:translateX(-9999px) | transform:translate(2px,-300em) | transform:none
    | translate:-200vw | clip-path:inset(100%) | clip-path:inset(50%) | clip-path:inset(0)
    | clip-path:circle(0) | clip-path:polygon(0 0,0 0,0 0) | clip-path:ellipse(0 9px at 0 0)
    | position:absolute;clip:rect(0,0,0,0) | position:absolute;clip:rect(1px 1px 1px 1px)
    | clip:rect(0,0,0,0) | position:absolute;clip:rect(0,500px,90px,0) | left:-9999px
    | position:absolute;left:-9999px | position:relative;right:9999px | position:fixed;top:-999em
    | margin:0 0 0 -9999px | text-indent:-9999px | height:0;overflow:hidden | height:0
    | max-height:0;overflow-y:hidden | width:0;overflow:clip | height:0;overflow:hidden;float:left
    | max-height:0;min-height:60px;overflow:hidden | height:0;overflow:hidden;padding-bottom:60px
    | position:absolute;width:1px;height:1px;overflow:hidden | overflow:hidden | max-width:600px"""
SELECTORS = """
    .b | #i | .a .b | .a>.b | div .b | body>.b | body .a * | .c .b | .a.b | .x.b | span.b | p.b
    | [data-k] | [data-k=v-w] | [data-k="v"] | [data-k|=v] | [data-k^='v'] | [data-k$=w]
    | [data-k*="-"] | [class~=b] | [class=b] | [data-k="V-W" i] | i+.b | i~.b | u+.b | .b:hover
    | .b::before | .b:first-child | .b:last-child | .b:nth-child(2) | .b:nth-child(2n+1)
    | .b:only-of-type | .b:not(.c) | .b:not(.x) | :is(.c,.b) | :where(.a) .b | :root .a | .c,.b
    | html .b | tbody .b | td>.b | .a | .\\62 | #i.b"""
MEDIA = """
    screen | all | print | only screen and (min-width:1px) | (max-width:9999px) | not print
    | screen and (max-width:600px) | (min-width:601px) | (max-width:10px) | print,screen
    | (width>=0px) | not all and (min-width:40em) | (min-height:0) and (max-width:30em)"""


def choices(text):
    return [choice.strip() for choice in " ".join(text.split()).split(" | ")]


def generated(number):
    """A word inside two elements, with styles in attributes and in rules."""
    chance = random.Random(number)

    def style():
        return chance.choice(choices(chance.choice([PAINT, TYPE, BOX])))

    def rule():
        plain = f"{chance.choice(choices(SELECTORS))}{{{style()}}}"
        return (
            f"@media {chance.choice(choices(MEDIA))}{{{plain}}}" if chance.random() < 0.4 else plain
        )

    def attribute():
        return f' style="{style()}"' if chance.random() < 0.3 else ""

    tag = chance.choice(["div", "span", "p"])
    inner = f'<{tag} class="x b" id=i data-k=v-w{attribute()}>{WORD}</{tag}>'
    inner = chance.choice(["", "<i></i>"]) + inner + chance.choice(["", "<u></u>"])
    opening, closing = chance.choice([("<div", "</div>")] * 3 + [("<table><tr><td", "</table>")])
    sheet = f"<style>{''.join(rule() for _ in range(chance.randint(1, 2)))}</style>"
    body = f"{opening} class=a{attribute()}>{inner}{closing}"
    page = sheet + body if chance.random() < 0.8 else body + sheet
    return "<style>html{font:16px monospace}</style>" + page


def drawn(pages, folder):
    """For each page, its pixels at both widths."""
    frames = "".join(
        f'<iframe width={width} height={HEIGHT} scrolling=no srcdoc="{html.escape(page)}"></iframe>'
        for page in pages
        for width in WIDTHS
    )
    source, picture, across = folder / "pages.html", folder / "pages.png", 5 * sum(WIDTHS)
    source.write_text(
        f"<!DOCTYPE html><style>iframe{{border:0;float:left}}</style>"
        f"<body style='margin:0;width:{across}px'>{frames}"
    )
    subprocess.run(
        [
            needs.program("chromium"), "--headless", "--no-sandbox", "--disable-gpu",
            "--disable-background-networking", "--disable-component-update", "--no-first-run",
            "--host-resolver-rules=MAP * ~NOTFOUND", "--hide-scrollbars",
            f"--user-data-dir={folder / 'profile'}", f"--screenshot={picture}",
            f"--window-size={across},{HEIGHT * (len(pages) // 5 + 3)}", source.as_uri(),
        ],
        check=True, capture_output=True, timeout=300,
    )  # fmt: skip
    pixels = np.asarray(Image.open(picture).convert("RGB"))
    corners = ((n // 5 * HEIGHT, n % 5 * sum(WIDTHS)) for n in range(len(pages)))
    return [pixels[y : y + HEIGHT, x : x + sum(WIDTHS)].astype(np.int16) for y, x in corners]


def seen_by_chromium(pages, folder):
    blank = [page.replace(WORD, "&nbsp;" * len(WORD)) for page in pages]
    for one, other in zip(drawn(pages, folder), drawn(blank, folder), strict=True):
        differing = np.abs(one - other).max(axis=2) > 12
        halves = differing[:, : WIDTHS[0]], differing[:, WIDTHS[0] :]
        yield any(half.any(axis=1).sum() > 3 and half.any(axis=0).sum() > 3 for half in halves)


def test_text_is_dropped_where_chromium_draws_none(tmp_path):
    pages = [generated(number) for number in range(PAGES)]
    seen = [
        it
        for at in range(0, PAGES, AT_ONCE)
        for it in seen_by_chromium(pages[at:][:AT_ONCE], tmp_path)
    ]
    read = [WORD.encode() in split_html(page.encode())[0] for page in pages]
    lost = [page for page, theirs, ours in zip(pages, seen, read, strict=True) if theirs > ours]
    salt = [page for page, theirs, ours in zip(pages, seen, read, strict=True) if ours > theirs]
    print(f"{sum(seen)} seen, {len(lost)} lost", *lost, f"{len(salt)} read unseen", *salt, sep="\n")
    assert 0.3 < sum(seen) / PAGES < 0.7
    assert lost == []
    assert len(salt) <= 0.02 * (PAGES - sum(seen))  # where in doubt, the reader takes text as seen
