"""Which text of a page a reader sees."""

import pytest

from fuzz import seeds
from hamwise.mail.html import split_html
from hamwise.text.tidy import tidy


def visible(page):
    return tidy(split_html(page.encode())[0]).decode()


@pytest.mark.parametrize(
    "page",
    [
        '<div style="display:none">word</div>',
        '<div style="DISPLAY : None !important; display: block"><p style="display:block">word',
        '<div style="/* a */ visibility:hidden">word',
        '<div style="opacity:0">word',
        '<div style="font-size:0"><b style="font-size:2em">word',
        '<div style="font-size:1pt">word',
        '<div style="font:0/0 a">word',
        '<div style="max-height:0;overflow:hidden">word',
        '<div style="position:absolute;left:-9999px">word',
        '<div style="text-indent:-999em">word',
        '<div style="color:transparent">word',
        '<div style="color:rgb(254, 254, 254)">word',
        '<font color="#FFF">word',
        '<div style="opacity:0;animation:none">word',
        '<div style="float:left;margin-left:-9999px">word',
        '<div style="color:hwb(0 100% 0%)">word<p style="color:oklch(.5 .1 20 / 0)">word',
        '<div style="color:lab(100 0 0)">word<p style="color:color(srgb 1 1 1)">word',
        '<div style="color:#fff;background:initial;text-shadow:initial">word',
        '<div style="color:#fff;background-color:initial;-webkit-text-stroke-width:0px">word',
        '<div style="max-block-size:0;overflow:overlay">word',
        '<div style="margin-inline-start:-9999px">word',
        '<div style="transform:rotateY(1.5708rad)">word',
        '<div style="display:table-column">word',
        "<table bgcolor=black><tr><td>word",
        "<p hidden>word",
        "<style>/* a */ .a, #b {display:none}</style><p class='x a'>word<p id=b>word",
        "<style><!-- @import url(a); p {color:white} --></style><p>word",
        "<style>@font-face {font-family: a} p.a {display:none}</style><p class=a>word",
        "<style>@media print {.b {color:red}} .a {display:none}</style><p class=a>word",
        "<style>.a {display:none !important}</style><p class=a style='display:block'>word",
        "<style>.a {display:none} td .a {color:red}</style><p class=a>word",
        "<p class=a>word</p><style>.a {display:none}</style>",
        "<title>word</title><script>word</script><!-- word > word -->",
        "<div hidden><table><tr><td></div>word",
        '<div style="display&#58;none">word',
        "<body text=ivory bgcolor=fffff0>word",
        "<style>table > tbody > tr > td {display:none}</style><table><td>word",
        "<style>body > p:first-child {display:none}</style><p>word",
        "<style>.a{display:none} @media print {.a{display:block}} .a:hover{display:block}</style>"
        "<p class=a>word",
        "<style>@media (max-width:600px){p{display:none}} @media (min-width:601px){p{opacity:0}}"
        "</style><p>word",
        "<style>@supports (display:block) {p {display:none}}</style><p>word",
        "<style>"
        + "".join(f".b{n}{{color:red}}" for n in range(9000))
        + ".a{display:none}</style><p class=a>word",
    ],
)
def test_hidden_text_is_dropped(page):
    assert visible(page) == ""


@pytest.mark.parametrize(
    "page",
    [
        '<div style="display:none;display:block">word',
        '<div style="display:block!important;display:none">word',
        '<div style="display:nonesuch">word',
        '<style>p{animation:a 1s forwards}</style><p style="opacity:0">word',
        '<div style="display:flex"><p style="width:0;flex:1;min-width:0;overflow:hidden">word',
        '<div style="position:relative;height:0;padding-top:50%;overflow:hidden">'
        '<p style="position:absolute;top:0">word',
        '<div style="float:left;width:200px;margin-left:-100%">word',
        '<div style="color:#fff"><mark>word',
        '<div style="color:transparent;-webkit-text-stroke:1px red">word',
        '<div style="color:#fff;text-shadow:0 0 2px #000">word',
        '<div style="color:oklch(.5 .1 20)">word',
        '<div style="/*;display:none;*/">word',
        "<div style=\"font-family:'a;display:none;'\">word",
        '<div style="" style="display:none">word',
        '<div hidden style="display:block">word',
        '<div style="visibility:hidden"><b style="visibility:visible">word',
        '<div style="font-size:0"><b style="font-size:14px">word',
        '<div style="font-size:1px"><b style="font-size:1500%">word',
        '<div style="font-size:2pc">word',
        '<div style="font-size:0000000000016px">word',
        '<div style="left:-9999px">word',
        '<div style="color:#fff;background:#fff url(a.png)">word',
        "<div color=white>word",
        "<span bgcolor=black>word",
        "<body background=night.png bgcolor=white text=white>word",
        "<body bgcolor=black><p><font color=white><p>word",
        "<body bgcolor=black><a href=a>word",
        "<style>body {background:#000}</style><body><font color=white>word",
        "<style>div td {background:#000}</style><div><table><td style='color:#fff'>word",
        "<style>.a {display:none}</style><p class=a style='display:block'>word",
        "<style>.a {display:none} .b {display:block}</style><p class='b a'>word",
        "<style>#b {display:block} .a {display:none}</style><p class=a id=b>word",
        "<style>span.a, #a, .A, div .a, .a:hover {display:none}</style><p class=a>word",
        "<style>@media (max-width: 9px) {.a {display:none}}</style><p class=a>word",
        "<style>.a {display:none} @media screen {.a {display:block}}</style><p class=a>word",
        "<p class=a style='color:#fff'>word</p><style>.a {background:#000}</style>",
        "<style>.a{display:none}" + "".join(f".b{n}{{color:red}}" for n in range(900))
        + ".c{display:block}</style><p class='a c'>word",
        "<style>@media (max-width:600px) {.a {display:none}}</style><p class=a>word",
        "<style>.a{display:none} @media (prefers-color-scheme:dark){.a{display:block}}</style>"
        "<p class=a>word",
        "<style>.a{display:none} input:checked + .a{display:block}</style><input><p class=a>word",
        "<style media=print>p {display:none}</style><p>word",
        "<style>p, :nosuch {display:none}</style><p>word",
        '<div style="display:none;display:var(--a)">word',
        '<div style="font-family:&quot;a;display:none;&quot;">word',
        '<div style="color:transparent;background:url(a);background-clip:text">word',
        '<div style="margin-left:-9999px"><p style="margin-left:9999px">word',
        '<div style="height:0;overflow:hidden"><p style="position:absolute">word',
        '<div style="color:red;background:red"><p style="position:absolute">word',
        '<div style="color:red;background:red;height:0">word',
        "<table hidden><b>word</b></table>",
        "<p hidden><div>word",
        "<li hidden><b><li>word",
        "<h1 hidden></h2>word",
        "<td hidden>word",
        "<head hidden>word",
        "<table><tr><td><font color=white><td>word",
        "<table><tr hidden><td><tr><td>word",
        "<b style='font-size:0'>" * 300 + "<b style='font-size:16px'>word",
        "<!-- a --!>word",
        "<!-->word",
        "<title>word",
        "<style\x01>word</style>",
        "w<b>o</b><!-- a -->r</div><td>d",
        "w&#111;&#x72&ZeroWidthSpace;&#0000000000000000000000000000000000100;",
    ],
    ids=lambda page: page[-60:],
)  # fmt: skip
def test_shown_text_is_kept(page):
    assert visible(page) == "word"


def test_blocks_part_words_and_plain_signs_stay():
    assert visible("a<br>b<p>c</p>d &amp; e &c f < g &eacute &nosuch; <") == (
        "a b c d & e &c f < g é &nosuch; <"
    )
    assert visible("<xmp><!--</xmp>word") == "<!--word"


@pytest.mark.parametrize(
    "style", [*seeds.seeds("css")[:2], b"background:a\\62;margin:0\\9"], ids=len
)
def test_a_style_may_break_off_anywhere(style):
    for size in range(len(style)):
        page = b'<style>%b</style><p style="%b"></p>' % (style[:size], style[:size])
        assert visible(page.decode()) == "" or b'"' in style[:size]


def test_each_layout_of_responsive_mail_keeps_its_text():
    page = """<style>.narrow {display:none; max-height:0; overflow:hidden}
    @media screen and (max-width:480px) {
      *[class~=wide] {display:none !important}
      table .narrow {display:block !important; max-height:none !important}
    }</style><table><tr><td style="font-size:0;line-height:0">
    <div class=wide style="font:14px/20px a">wide</div>
    <div class=narrow style="font-size:14px">narrow</div>"""
    assert visible(page) == "wide narrow"


@pytest.mark.parametrize("mark", "\u093e\ufb1e\U00011438\U0001da44\U0001e8d2")
def test_marks_of_any_script_are_dropped_from_latin_letters(mark):
    own = "नमस्ते हिन्दी \U0001e922\U0001e944"
    assert visible(f"wo{mark}rd{mark} {own}") == f"word {own}"


def test_links_and_tags_are_kept_beside_the_text():
    page = b'<a href="http://a.example/">b</a><img src=c.png>'
    assert split_html(page) == (b"b\x1c", b"http://a.example/ c.png ", page.replace(b">b<", b"><"))
