"""Which parts of a message the linear models read."""

from __future__ import annotations

import cython
from cython.cimports.hamwise.excerpt import Excerpt
from cython.cimports.hamwise.models.linear.grams import Grams
from cython.cimports.hamwise.models.linear.sample import Sample

from hamwise.text.fold import skeleton, unmask

TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.models.base import Reading
    from hamwise.models.tables import Table

#: The subject and the text, as the cascade's word model reads them too.
PROSE = Sample(("subject", 200, 0), ("text", 1500, 1200), fold=skeleton)
_HEADER = cython.declare(Sample, Sample(("header", 1200, 0)))
_MARKUP = cython.declare(Sample, Sample(("markup", 800, 0)))
# The subject again, with its capitals.
SUBJECT = Sample(("subject", 200, 0), fold=unmask)
_SHARES = (1.0, 1.0, 0.5, 0.15)
# A header of a few fields, or a few tags, must not weigh as much as whole ones.
_FEWEST = (50, 300, 200, 50)

#: Sets of those four parts, a bit each.
ALL_PARTS, WORDS_ONLY = 0b1111, 0b1001


@cython.ccall
def features_of(excerpt: Excerpt) -> tuple[bytes, Grams]:
    """The folded prose and the grams. They are kept with the excerpt, for the next model."""
    features: tuple[bytes, Grams] | None = excerpt.features
    if features is None:
        prose = PROSE.of(excerpt)
        parts = (prose, _HEADER.of(excerpt), _MARKUP.of(excerpt), SUBJECT.of(excerpt))
        features = excerpt.features = prose, Grams(parts, _SHARES, _FEWEST)
    return features


@cython.ccall
def has_header(grams: Grams) -> cython.bint:
    """Whether there is more of a header than the few fields that bare text may have."""
    return bool(grams.size(0b0010) > 0.5)


def readings(
    excerpt: Excerpt, table: Table, factor: float, parts: int = ALL_PARTS
) -> list[Reading]:
    """Each byte's share of the dot product with a table of weights, times a factor."""
    grams, found = features_of(excerpt)[1], []
    for part, sample in enumerate((PROSE, _HEADER, _MARKUP, SUBJECT)):
        if parts >> part & 1:
            shares = grams.shares_of_dot(table, part, sample.of(excerpt))
            found += sample.readings(excerpt, [factor * share for share in shares])
    return found
