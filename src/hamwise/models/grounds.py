"""What a verdict rests on, and how that is said."""

from __future__ import annotations

import cython
from cython.cimports.hamwise.excerpt import Excerpt
from cython.cimports.hamwise.models.combiner import Combiner, Opinions

from hamwise.models.combiner import INPUTS
from hamwise.signs import SIGNS

#: What can overrule the combiner's score.
GUARDED = "It is somewhat like spam, but just as much like ordinary good mail."
OPENING = "It opens like spam, whatever follows."
JUNKED = "This sender's last two messages were taught as spam."
SAME_AS_SPAM = "You taught nearly the same text as spam."
SAME_AS_HAM = "You taught nearly the same text as good mail."
ATTACHED = "What is attached to it is like spam."
UNREAD = "It has too little text that can be read to be sure that it is good."

_NO_REASON = "Nothing in it points clearly to spam or to good mail."
# What each input says when it points to ham, and to spam.
_SAID = {
    "bias": ("", ""),
    "model": ("It is like the good mail that was taught.", "It is like the spam that was taught."),
    "starter": ("", "Its wording is like that of common spam."),
    "familiar": ("It is like the good mail that was taught.", ""),
    "verified_ham": (
        "Your server verified the sender, and {domain} has sent good mail before.",
        "",
    ),
    "unverified_ham": ("Good mail has come from {domain} in the same way before.", ""),
    "spam": ("", "Spam has come from {domain} before."),
    "corrected": ("", ""),
}
_SENTENCES = cython.declare(list, [_SAID[name] for name in INPUTS])
# A home's lessons can turn a sign's weight round, and its sentence would then mislead.
_SENTENCES += [(said, "") if weight < 0 else ("", said) for _, weight, said in SIGNS]
_MOST_REASONS = cython.declare(cython.int, 4)
_SLIGHTEST = cython.declare(cython.double, 0.25)
_LONGEST_NAME = 60


@cython.final
@cython.cclass
class Grounds:
    """Called, it gives the reasons. It keeps no more of the message than they need."""

    #: The verdict's score, and the same with the guard's whole effect.
    score = cython.declare(cython.double, visibility="public")
    guarded = cython.declare(cython.double, visibility="public")
    #: The shared model's margin, and what the other evidence was worth to it.
    lean = cython.declare(cython.double, visibility="public")
    margin = cython.declare(cython.double, visibility="public")
    #: The weights of the shared model and of the user's own.
    theirs = cython.declare(cython.double, visibility="readonly")
    ours = cython.declare(cython.double, visibility="readonly")
    #: One of the sentences above, or none.
    rule = cython.declare(str, visibility="public")
    opinions = cython.declare(Opinions, visibility="readonly")
    weighed = cython.declare("double[32]")
    name: bytes
    domain: bytes

    def __init__(
        self,
        excerpt: Excerpt,
        combiner: Combiner,
        opinions: Opinions,
        margin: cython.double,
        lean: cython.double,
        theirs: cython.double,
        ours: cython.double,
    ) -> None:
        self.score = self.guarded = combiner.terms(opinions, self.weighed)
        self.opinions, self.margin, self.lean = opinions, margin, lean
        self.theirs, self.ours = theirs, ours
        self.rule, self.name, self.domain = "", excerpt.name, excerpt.domain

    def terms(self) -> dict[str, float]:
        """What each input and each sign added to the combiner's score."""
        terms = {}
        for at, name in enumerate([*INPUTS, *[name for name, _, _ in SIGNS]]):
            terms[name] = self.weighed[at]
        return terms

    def __call__(self) -> list[str]:
        """The weightiest on the side of the score; for unsure mail, on either."""
        reasons: list[str] = [self.rule] if self.rule else []
        said: cython.longlong = 0
        at: cython.int
        while len(reasons) < _MOST_REASONS:
            best: cython.int = -1
            most: cython.double = _SLIGHTEST
            for at in range(len(_SENTENCES)):
                term: cython.double = self.weighed[at]
                against: cython.bint = self.score > 2 if term < 0 else self.score < -1
                if abs(term) > most and not against and not said >> at & 1:
                    best, most = at, abs(term)
            if best < 0:
                break
            said |= cython.cast(cython.longlong, 1) << best
            sentence: str = _SENTENCES[best][self.weighed[best] > 0]
            if "{" in sentence:
                sentence = self._filled(
                    sentence, best >= len(INPUTS) and best < len(_SENTENCES) - 2
                )
            if sentence and sentence not in reasons:
                reasons.append(sentence)
        return reasons or [_NO_REASON]

    @cython.cfunc
    def _filled(self, sentence: str, of_a_sign: cython.bint) -> str:
        """At a free mail provider, history is that of the address and a sign is of the domain."""
        domain: str = self.domain[-_LONGEST_NAME:].decode("utf-8", "replace")
        domain = domain.rpartition("@")[2] if of_a_sign else domain
        if "{ending}" in sentence:
            sentence = sentence.replace("{ending}", domain[domain.rfind(".") :])
        sentence = sentence.replace("{domain}", domain)
        if "{name}" in sentence:
            sentence = sentence.replace(
                "{name}", self.name.decode("utf-8", "replace")[:_LONGEST_NAME]
            )
        return sentence
