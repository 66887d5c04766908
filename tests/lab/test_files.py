"""Indexes, results files and mailboxes, as people have them."""

import letters
import pytest

from hamwise.errors import HamwiseError
from hamwise.lab import results
from hamwise.lab.corpus import Index, Item
from hamwise.lab.mailboxes import Mailboxes
from hamwise.mail.mailboxes.messages import messages

SAVED = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "BOM": lambda text: "\ufeff" + text,
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "comment": lambda text: "# made by a script\n" + text,
    "tabs": lambda text: text.replace(" ", "\t"),
    "stray spaces": lambda text: " " + text.replace("\n", "  \n  "),
    "no last line end": str.rstrip,
}
RESULTS = "a/1 judge=spam class=spam score=7.25\na/2 judge=ham class=ham score=-1e-05\n"


@pytest.mark.parametrize(
    "saved",
    [
        *SAVED.values(),
        lambda text: text.replace("/", "\\"),
        lambda text: text.replace("\n", " robin personal\n"),
    ],
)
def test_an_index_reads_the_same_however_it_was_saved(corpus, saved):
    index = corpus(letters.lessons(2))
    clean = Index(index).items
    index.write_bytes(saved(index.read_text()).encode())
    assert Index(index).items == clean


def test_trec_spellings_and_a_path_with_spaces(tmp_path):
    (tmp_path / "a b c d").write_bytes(letters.message("ham", 0))
    (tmp_path / "index").write_text("Ham a b c d\nSPAM a b c d robin\nunknown a b c d\n")
    assert Index(tmp_path).items == [
        Item("a b c d", "ham", classified=True, taught=False),
        Item("a b c d", "spam", classified=False, taught=True),
        Item("a b c d", "unknown", classified=True, taught=False),
    ]


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (b"ham ../data/0\n\njunk ../data/1\n", "line 3: .* not 'junk'"),
        (b"ham ../data/0\nspam\n", "line 2: a path must follow"),
        (b"ham ../data/0\r\nspam ../data/lost\r\n", "line 2: there is no file .*lost"),
        (b"ham " + b"x" * 100_000, "line 1: it is longer"),
        (b"\n\n", "lists no messages"),
        (b"HAM ../data/0\nSPAM ../data/1\n", "train only"),
        (b"Ham ../data/0\nSpam ../data/1\n", "classify only"),
        ("ham ../data/0\n".encode("utf-16"), "not text in UTF-8"),
    ],
)
def test_a_bad_index_is_explained(corpus, text, fault):
    index = corpus(letters.lessons(1))
    index.write_bytes(text)
    with pytest.raises(HamwiseError, match=fault):
        Index(index)


@pytest.mark.parametrize(
    "saved",
    [
        *SAVED.values(),
        lambda text: text.replace("a/", "file=a/").replace("\n", " user=all genre=none runid=x\n"),
        lambda text: text.replace("spam", "SPAM").replace("judge", "Judge"),
    ],
)
def test_results_read_the_same_however_they_were_saved(tmp_path, saved):
    (tmp_path / "run").write_bytes(saved(RESULTS).encode())
    assert "".join(results.read(str(tmp_path / "run")).lines()) == RESULTS


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        ("a/3 judge=ham class=ham", "no score="),
        ("a/3 judge=ham class=ham score=nan", "score must be a number"),
        ("a/3 judge=ham class=ham score=0,5", "score must be a number"),
        ("a/3 judge=good class=ham score=1", "judge must be"),
        ("a/3 judge=ham class= score=1", "class must be"),
    ],
)
def test_a_bad_result_is_named_by_its_line(tmp_path, line, fault):
    (tmp_path / "run").write_text(RESULTS + line)
    with pytest.raises(HamwiseError, match=f"line 3: .*{fault}"):
        results.read(str(tmp_path / "run"))


def test_odd_names_and_exact_scores_survive_a_results_file(tmp_path):
    written = results.Results("run")
    for name in ("my mail/1", "#2", "file=3", "4 score=9", "caf\udce9"):
        written.add(name, "ham", False, 0.1 + 0.2)
    written.write(str(tmp_path / "run"))
    read = results.read(str(tmp_path / "run"))
    assert (read.sources, read.scores) == (written.sources, written.scores)


def mailboxes(tmp_path, ham, spam, warnings):
    mail = []
    for label, raws in (("ham", ham), ("spam", spam)):
        (tmp_path / label).write_bytes(letters.mbox(raws))
        mail += [(message, label) for message in messages([str(tmp_path / label)])]
    return Mailboxes("mine", mail, warnings.append)


def test_mail_is_ordered_by_arrival_and_not_by_its_forged_date(tmp_path):
    def arrived(label, number, when):
        return letters.message(label, number, headers=f"Received: by mx; 1 Mar 2026 {when}\n")

    ham = [arrived("ham", 1, "12:00 +0000"), arrived("ham", 2, "12:00 +0300")]
    spam = [letters.message("spam", 0), arrived("spam", 9, "10:00 +0000")]
    with mailboxes(tmp_path, ham, spam, []) as corpus:
        names = [item.source.rpartition("/")[2] for item in corpus.items]
        assert names == ["ham:2", "spam:2", "ham:1", "spam:1"]
        assert b"10:00" in corpus.letter(corpus.items[1].source).value(b"received")


def test_undated_mail_is_mixed(tmp_path):
    ham, spam = ([f"Subject: {label} {n}\n\nx\n".encode() for n in range(3)] for label in "hs")
    with mailboxes(tmp_path, ham, spam, []) as corpus:
        assert [item.label for item in corpus.items] == ["ham", "spam"] * 3


def test_copies_count_once_and_a_message_under_both_labels_not_at_all(tmp_path):
    ham, spam, both = (letters.message("ham", number) for number in range(3))
    warnings = []
    with mailboxes(tmp_path, [ham, ham, both], [both, spam], warnings) as corpus:
        assert [item.label for item in corpus.items] == ["ham", "spam"]
    assert len(warnings) == 1
    assert "both ham and spam" in warnings[0]


def test_old_ham_with_recent_spam_gets_a_warning(tmp_path):
    ham = [letters.message("ham", number) for number in range(60)]
    spam = [letters.message("spam", number) for number in range(100, 120)]
    with mailboxes(tmp_path, ham, spam, []) as corpus:
        assert "oldest 60 of 80 messages hold no spam" in corpus.lopsided()
