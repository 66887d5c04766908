# What CSS says of an element, and how its text then looks.

# The properties that can hide text.
cdef enum:
    COLOUR, BACKGROUND, PICTURE, SIZE, INVISIBLE, NO_DISPLAY, CLEAR, FLAT, CLIPPED, PLACED, FAR,
    OUTSIDE, PROPERTIES

# A colour is 0xRRGGBB or one of these.
cdef enum:
    UNKNOWN = -1
    TRANSPARENT = -2
    INHERITED = -3

cdef enum:
    USUAL_SIZE = 1600

cdef struct Style:
    int declared           # a bit for each property
    int values[PROPERTIES] # a size is in hundredths of a pixel or, below 0, in percent
    int ranks[PROPERTIES]  # of two declarations the one of higher rank holds, else the later

cdef struct Look:
    int colour
    int background
    int size
    bint gone              # with all that is inside it
    bint invisible

# A style sheet's declarations for one tag, class or id.
cdef struct Rule:
    unsigned long long key
    Style sure
    Style possible         # on some screens, or for some of the elements

cdef struct Sheet:
    int count
    int order
    unsigned short places[1024]  # a hash table of places in `rules`, counted from 1
    Rule rules[512]

cdef void declare(Style *style, int what, int value, int rank) noexcept nogil
cdef void restyle(Look *look, Style *style) noexcept nogil
cdef bint is_seen(Look *look) noexcept nogil
