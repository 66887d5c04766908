"""Small made-up mail for tests that need no corpus."""

import random

HAM_WORDS = (
    "meeting agenda minutes garden choir rehearsal library tomorrow thanks draft review lunch "
    "train timetable kitchen recipe weekend project budget notes chapter bicycle repair"
)
SPAM_WORDS = (
    "winner prize casino bonus cheap pills offer claim urgent million transfer lottery free "
    "discount click unsubscribe guaranteed investment bitcoin luxury watches exclusive"
)


def message(label, number, text=None, sender=None, headers=""):
    """The same message for the same label and number; each number gives another."""
    chance = random.Random(f"{label}{number}")
    words = (SPAM_WORDS if label == "spam" else HAM_WORDS).split()
    domain = "offers.example" if label == "spam" else "friends.example"
    return (
        f"From: {sender or f'{chance.choice(words)}@{domain}'}\n"
        "To: robin@home.example\n"
        f"Subject: {' '.join(chance.choices(words, k=4))}\n"
        f"Date: Mon, 02 Mar 2026 {number // 3600 % 24:02}:{number // 60 % 60:02}:{number % 60:02}"
        " +0000\n"
        f"Message-ID: <{chance.getrandbits(48):x}@{domain}>\n"
        f"{headers}\n"
        f"{text or ' '.join(chance.choices(words, k=60))}\n"
    ).encode()


def lessons(each=30, start=0):
    """Ham and spam in turn, as (message, label)."""
    numbers = range(start, start + each)
    return [(message(label, number), label) for number in numbers for label in ("ham", "spam")]


def mbox(messages):
    return b"".join(
        b"From a@b.example Mon Mar  2 09:14:00 2026\n" + raw + b"\n" for raw in messages
    )
