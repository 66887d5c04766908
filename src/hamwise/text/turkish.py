"""Turkish words: their special letters restored, and their roots and affixes."""

from __future__ import annotations

import re
from functools import cache, lru_cache
from importlib.util import find_spec

from hamwise.errors import MissingExtraError
from hamwise.text.fold import Fold, lower

_PLAIN = str.maketrans("çğıöşü", "cgiosu")
_VOWELS = "aeıioöuüâîû"
#: The vowel that four-way harmony asks for after each of those.
_HARMONY = dict(zip(_VOWELS, "ıiıiuüuüıiu", strict=True))
# In an ending, with the letter in question in brackets: the i of -abil and -ki, which defies
# harmony; and ğ between vowels, ç after a voiceless sound, and the ş of -miş, -laş and -iş.
_UNCHANGING = re.compile(r"ab\[i\]l|(?:da|ta|n)k\[i\]")
_SPECIAL = re.compile(
    rf"[{_VOWELS}]\[g\][{_VOWELS}]|[çfhkpsşt]\[c\]"
    r"|m[ıiuü]\[s\]|l[ae]\[s\](?![iu]$)|[ıiuü]\[s\](?![iuaen])"
)
_LONGEST_WORD = 40

# A capital I stands for ı, or for İ typed without its dot. As i it is left for `restore` to decide.
_small = Fold(str.lower)

# Affixes are written in capitals, so that none is taken for a word, and in one spelling for all
# that harmony and voicing make of them: -ler and -lar are LAR, -tı and -dü are DI.
_ONE_SPELLING = str.maketrans("eıuüâîûtçğ", "aiiiaiidck")
_AFFIX = re.compile(
    "y?(?:acak|abil|arak|inca|ip(?=$)|kan|la(?!r))|i?yor|i?[mn]iz|siniz|mak|mali|miş|lar|dan|dir"
    "|dik|lik|siz|sin|n?in|[dms]a|[dlcks]i|[ai]r|y?i?m|y?[ai]|."
)


class Forms:
    """Rewrites one word at a time, in small letters. Anything else stays as it is."""

    def __init__(self, forms: str, turkish_only: bool) -> None:
        if not (find_spec("simplemma") and find_spec("wordfreq")):
            setting = "language=tr" if turkish_only else f"forms={forms}"
            raise MissingExtraError(f"The setting {setting}", "turkish")
        self.forms = forms
        self.turkish_only = turkish_only

    def __call__(self, word: bytes) -> bytes:
        """The word's form; with affixes, several words with spaces between them."""
        if len(word) > 2 * _LONGEST_WORD:
            return lower(word)
        return _rewrite(word, self.forms, self.turkish_only)


@lru_cache(maxsize=1 << 16)
def _rewrite(raw: bytes, forms: str, turkish_only: bool) -> bytes:
    word = _small(raw).decode(errors="replace")
    if not word.isalpha():
        return lower(raw)
    if turkish_only:
        word = restore(word)
    if forms != "surface":
        stem = root(word, ("tr",) if turkish_only else ("tr", "en"))
        word = " ".join([stem, *affixes(word, stem)]) if forms == "affixes" else stem
    return word.encode() if turkish_only else word.replace("ı", "i").encode()


def restore(word: str) -> str:
    """The most common word that a small-letter word could be, if typed without ç ğ ı ö ş ü.

    For a word that is not listed, its longest listed beginning decides, and harmony the rest.
    """
    spellings = _spellings()
    plain = word.translate(_PLAIN)
    for end in range(len(word), min(len(word) - 1, 2), -1):
        for known in spellings.get(plain[:end], ()):
            if all(typed in (k, p) for typed, k, p in zip(word, known, plain, strict=False)):
                return _harmonise(known, word[end:])
    return word


def root(word: str, languages: tuple[str, ...] = ("tr",)) -> str:
    """A small-letter word's root, or the word itself if it cannot be analysed."""
    from simplemma import lemmatize

    found = _small(lemmatize(word, languages, low_memory=True).encode()).decode()
    return found if found.isalpha() else word


def affixes(word: str, stem: str) -> list[str]:
    """What a word adds to its root: `evlerinden` gives LAR, IN and DAN."""
    shared = max(end for end in range(len(stem) + 1) if word.startswith(stem[:end]))
    if shared == len(stem) - 1 and stem[-1] not in _VOWELS:  # softened: kitap, kitabı
        shared += 1
    ending = word[shared:].translate(_ONE_SPELLING)
    return [affix.upper() for affix in _AFFIX.findall(ending)][:7]


def _harmonise(word: str, ending: str) -> str:
    """Spell an ending as the sounds before it demand."""
    for at, letter in enumerate(ending):
        around = f"{word[-3:]}[{letter}]{ending[at + 1 : at + 2]}"
        if letter in "iu" and not _UNCHANGING.search(around):
            fitting = _HARMONY[next((v for v in reversed(word) if v in _VOWELS), "e")]
            letter = fitting if fitting.translate(_PLAIN) == letter else letter
        elif _SPECIAL.search(around):
            letter = {"c": "ç", "g": "ğ", "s": "ş"}[letter]
        word += letter
    return word


@cache
def _spellings() -> dict[str, list[str]]:
    """The listed words by their plain spelling, the most common first."""
    from wordfreq import iter_wordlist

    spellings: dict[str, list[str]] = {}
    for word in iter_wordlist("tr"):
        spellings.setdefault(word.translate(_PLAIN), []).append(word)
    return spellings
