"""The one step from a message to its verdict, which every interface takes.

1. The opinions are gathered: the model's, the starter mail's, the sender's history and its signs.
   A user's own lessons have their share in each.
2. The combiner makes log-odds of them.
3. If those are above even, it does so again with the guard in the model's place. The lower counts.
4. A long text that is not spam as a whole is judged again by its opening, if that is like spam.
5. What the user has said twice of a sender, or once of nearly the same text, settles it.
"""

from __future__ import annotations

import cython
from cython.cimports.hamwise.excerpt import Excerpt
from cython.cimports.hamwise.models.classifier import Classifier
from cython.cimports.hamwise.models.combiner import Combiner, Opinions
from cython.cimports.libc.math import log

from hamwise.models.grounds import (
    ATTACHED,
    GUARDED,
    JUNKED,
    OPENING,
    SAME_AS_HAM,
    SAME_AS_SPAM,
    UNREAD,
    Grounds,
)
from hamwise.models.servers import outcome
from hamwise.signs import BITS
from hamwise.verdict import HAM, HAM_COST, LESSONS_NEEDED, SPAM, SURELY_HAM, UNSURE, Verdict

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.models.personal import Personal
    from hamwise.models.servers import Outcome

# The guard lowers a score no further than this, so that spam which it holds back still ranks above
# ham. Whether mail is filed goes by the guard's whole score.
_HELD_BACK = cython.declare(cython.double, 1.6)
# Any long text has some start that looks a little like spam, so an opening has to be far surer than
# a whole message; less so if the header, which no cut changes, has a say. It is never very sure.
_OPENING_PENALTY, _BARE_OPENING_PENALTY = 3.3, 4.8
_OPENING_AT_LEAST, _OPENING_AT_MOST = 2.0, 3.0
_SHORTEST_WITH_AN_OPENING = 400
# After this much ham and no spam, a sender's history would outweigh any opening.
_WELL_KNOWN = 5
_TIMES_JUNKED = 2
# A model that has seen mailing lists mostly in spam takes their fields and footers for spam. So
# mail from a list that has brought no ham must be surer by this; by half of it after so much ham.
_NEW_LIST, _FEW_HAM = 3.0, 50.0
# The sender spares the close reading of a glance that falls short by its log-odds divided by this.
_A_UNIT_OF_MARGIN = 8.0
# The least score of mail that the user's word settles. A few lessons in a hundred are wrong, so it
# is not very sure. Such mail is still filed with any `ham_cost` up to e to the power of the second.
_SETTLED, _SETTLED_FOR_FILING = 3.0, 9.0
# What is left of the shared model's say when a user's own has all of its, and for how many of the
# shared lessons on a sender one of the user's own counts.
_SHARED_KEEPS, _OWN_LESSON = 0.7, 4
# A user's own model has no second one to check it, so it is its own guard with this much less.
_OWN_GUARD = 0.1


def decide(
    excerpt: Excerpt, shared: Classifier, own: Classifier | None, ham_cost: cython.double
) -> Verdict:
    ham: cython.longlong = shared.calibration.ham
    spam: cython.longlong = shared.calibration.spam
    servers = shared.servers.own
    if own is not None:
        ham, spam = ham + own.calibration.ham, spam + own.calibration.spam
        servers = servers | own.servers.own
    checked = outcome(excerpt.checks, servers)
    ready: cython.bint = (ham if shared.guard else min(ham, spam)) >= LESSONS_NEEDED
    threshold: cython.double = log(ham_cost)
    if not ham + spam:
        verdict = Verdict(UNSURE, 0.0, threshold, 0.0, False)
    else:
        grounds: Grounds = _weigh(excerpt, shared, own, checked, min(threshold, _HELD_BACK))
        if shared.guard:
            grounds = _by_opening(excerpt, shared, own, checked, grounds)
            if excerpt.attached and grounds.score < SURELY_HAM and not grounds.opinions.ham:
                _by_attachment(excerpt, shared, own, checked, grounds)
            _by_the_users_word(excerpt, shared, own, grounds)
        label = (
            SPAM if grounds.guarded > threshold else HAM if grounds.score < SURELY_HAM else UNSURE
        )
        verdict = Verdict(
            label if ready else UNSURE, grounds.score, threshold, grounds.margin, ready
        )
        verdict.why = grounds
    verdict.verified, verdict.failed_check, _ = checked
    return verdict


@cython.cfunc
def _weigh(
    excerpt: Excerpt,
    shared: Classifier,
    own: Classifier | None,
    checked: Outcome,
    least: cython.double,
) -> Grounds:
    """The guard is asked only about scores above `least`."""
    opinions: Opinions = shared.of_sender(excerpt, checked)
    combiner: Combiner = shared.combiner
    lean: cython.double = (
        combiner.score(opinions) / _A_UNIT_OF_MARGIN if opinions.signs or opinions.ham else 0
    )
    margin: cython.double = shared.model.margin_given(excerpt, lean)
    shared.add_text(opinions, excerpt, margin)
    theirs: cython.double = 1
    ours: cython.double = 0
    own_model: cython.double = 0
    if own is not None:
        mine: Opinions = own.of_sender(excerpt, checked)
        own.add_text(mine, excerpt, own.model.margin(excerpt))
        ours = _share_of(own, opinions.say)
        theirs, own_model = 1 - ours * (1 - _SHARED_KEEPS), ours * mine.model
        combiner = own.combiner if mine.say > opinions.say else combiner
        opinions.model = theirs * opinions.model + own_model
        opinions.say += (1 - opinions.say) * ours * mine.say
        opinions.familiar = max(opinions.familiar, mine.familiar)
        opinions.ham += _OWN_LESSON * mine.ham
        opinions.signs &= mine.signs
        opinions.spam += _OWN_LESSON * mine.spam
    grounds = Grounds(excerpt, combiner, opinions, margin, lean, theirs, ours)
    score: cython.double = grounds.score
    if score > least and shared.guard is not None:
        model: cython.double = opinions.model
        opinions.model = theirs * shared.guarded(shared.guard.margin(excerpt), opinions)
        opinions.model += own_model - _OWN_GUARD * ours
        guarded: cython.double = combiner.score(opinions)
        if shared.senders.is_from_a_new_list(excerpt):
            guarded = min(guarded, score) - _NEW_LIST / (1 + shared.calibration.ham / _FEW_HAM)
        if guarded < score:
            grounds.guarded = guarded
            grounds.score = min(score, max(guarded, _HELD_BACK + (score - _HELD_BACK) / 50))
            grounds.rule = GUARDED if score - grounds.score > 1 and guarded < log(HAM_COST) else ""
        opinions.model = model
    return grounds


@cython.cfunc
def _share_of(own: Classifier, shared_say: cython.double) -> cython.double:
    """The weight of a user's own model. Taught mostly spam, it takes their address for spam."""
    spam: cython.double = own.calibration.spam
    fewer: cython.double = min(own.calibration.ham, spam)
    worth: cython.double = fewer * fewer / spam if fewer else 0
    return worth / (worth + shared_say) if worth else 0


@cython.cfunc
def _by_opening(
    excerpt: Excerpt, shared: Classifier, own: Classifier | None, checked: Outcome, whole: Grounds
) -> Grounds:
    """Innocent text or a quoted thread after a pitch would otherwise water it down."""
    if len(excerpt.text) <= _SHORTEST_WITH_AN_OPENING or whole.score >= _OPENING_AT_MOST:
        return whole
    opinions: Opinions = whole.opinions
    if opinions.ham >= _WELL_KNOWN and not opinions.spam:
        return whole
    assert shared.guard
    size = shared.guard.spam_like_opening(excerpt)
    if own is not None and not size:
        personal: Personal = own.model
        size = personal.guard.spam_like_opening(excerpt)
    if not size:
        return whole
    opening: Excerpt = excerpt.with_text(excerpt.text[:size].decode(errors="ignore").encode())
    opening.signs &= ~BITS["long_text"]
    grounds = _weigh(opening, shared, own, checked, _HELD_BACK)
    penalty = _OPENING_PENALTY if shared.guard.judges_header(excerpt) else _BARE_OPENING_PENALTY
    score = min(grounds.guarded - penalty, _OPENING_AT_MOST)
    if score <= _OPENING_AT_LEAST:
        # It is not enough to file the message, but enough not to call it ham.
        score = SURELY_HAM if grounds.guarded > _OPENING_AT_MOST else whole.score
    if score <= whole.score:
        return whole
    grounds.score = grounds.guarded = score
    grounds.margin, grounds.lean, grounds.rule = whole.margin, whole.lean, OPENING
    return grounds


@cython.cfunc
def _by_attachment(
    excerpt: Excerpt, shared: Classifier, own: Classifier | None, checked: Outcome, grounds: Grounds
) -> cython.int:
    """A stranger's polite note does not vouch for a pitch, nor does an attachment condemn it."""
    alone: Excerpt = excerpt.with_text(excerpt.attached)
    if _weigh(alone, shared, own, checked, _HELD_BACK).guarded > log(HAM_COST):
        grounds.score, grounds.rule = SURELY_HAM, ATTACHED
    return 0


@cython.cfunc
def _by_the_users_word(
    excerpt: Excerpt, shared: Classifier, own: Classifier | None, grounds: Grounds
) -> cython.int:
    opinions: Opinions = grounds.opinions
    junked = shared.senders.spam_in_a_row(excerpt, opinions.verified) if opinions.spam else 0
    if own is not None:
        ham, spam = own.senders.of_domain(excerpt, opinions.verified)
        junked = own.senders.spam_in_a_row(excerpt, opinions.verified) if ham + spam else junked
        personal: Personal = own.model
        same = personal.same_text(excerpt)
        # Phishing copies good mail word for word, so the text alone must not decide for either.
        if same > 0 and (junked or not (opinions.ham or opinions.verified)):
            return _settle(grounds, 1, SAME_AS_SPAM)
        if same < 0 and not junked and (ham or not excerpt.sender):
            return _settle(grounds, -1, SAME_AS_HAM)
    if junked >= _TIMES_JUNKED:
        return _settle(grounds, 1, JUNKED)
    # A body that could not be read is no evidence for a stranger's mail.
    if excerpt.unread and not opinions.ham and grounds.score < SURELY_HAM:
        grounds.score, grounds.rule = SURELY_HAM, UNREAD
    return 0


@cython.cfunc
def _settle(grounds: Grounds, sign: cython.int, rule: str) -> cython.int:
    """To one side, with a trace of the score so that such messages still rank."""
    score: cython.double = sign * grounds.score
    grounds.score = sign * max(score + _SETTLED / 2, _SETTLED + max(score, 0) / 50)
    grounds.guarded = sign * max(score, _SETTLED_FOR_FILING)
    grounds.rule = rule
    return 0
