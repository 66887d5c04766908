from hamwise.mail.html.computed cimport ComputedStyle, Style
from hamwise.mail.html.media cimport SCREENS
from hamwise.mail.html.selectors cimport Steps
from hamwise.mail.html.tree cimport Tree

cdef struct Declaration:
    int what
    int value
    int rank

# One selector of a rule, with that rule's declarations.
cdef struct Rule:
    unsigned long long key   # as its selector's
    int first_step
    int specificity
    int declarations         # from where to where
    int declarations_end
    int applies[SCREENS]     # by the media that it stands under
    int other                # the next rule in its bucket, counted from 1

cdef enum:
    BUCKETS = 509

cdef struct Sheet:
    Steps steps
    Rule *rules
    int count
    int capacity
    Declaration *declarations
    int declared
    int declarations_capacity
    int order
    int buckets[BUCKETS]     # a hash table of places in `rules`, counted from 1

cdef void read_sheet(Sheet *sheet, const unsigned char *text, const unsigned char *end, const unsigned char *media, const unsigned char *media_end) noexcept nogil
cdef void cascade(Sheet *sheet, Tree *tree, int node, Style *style, ComputedStyle *computed, int display) noexcept nogil
cdef void free_sheet(Sheet *sheet) noexcept nogil
