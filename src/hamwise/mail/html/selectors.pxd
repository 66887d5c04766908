from hamwise.mail.html.tree cimport Span, Tree

cdef enum:
    # What a step tests,
    TAG, CLASS, ID, ATTRIBUTE, NTH, IS, NOT, ALTERNATIVE, CONSTANT,
    # or where it leads.
    ANCESTOR, PARENT, EARLIER, PREVIOUS

cdef enum:
    # The variants of NTH, as bits.
    FROM_END = 1
    OF_TYPE = 2
    # And of ATTRIBUTE, beside the sign of its operator.
    ANY_CASE = 256

# A selector is a chain of steps, from its right end to its left.
cdef struct Step:
    int kind
    int then                   # the next step, or NOWHERE
    int variant                # a constant's truth; the first step inside IS, NOT or ALTERNATIVE
    int period                 # NTH is `period * n + offset`
    int offset
    unsigned long long key
    unsigned long long needs   # the bits of the keys that the element must have
    Span value

cdef struct Selector:
    int first
    int specificity
    unsigned long long key     # of an id, class or tag that it needs, or 0
    bint doubtful              # a browser may find it invalid, and drop its rule

cdef struct Steps:
    Step *steps
    int count
    int capacity
    bint look_ahead            # some step asks for what follows an element
    long long budget           # the work that matching may still take

cdef void compile_selector(Steps *steps, const unsigned char *text, const unsigned char *end, Selector *selector, int depth) noexcept nogil
