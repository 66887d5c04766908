from hamwise.mail.html.tokens cimport Token

# A colour is 0xAARRGGBB, with an alpha from 0 to 127, or one of these.
cdef enum:
    UNKNOWN = -1
    CURRENT = -2
    INHERITED = -3
    NO_COLOUR = -4

cdef enum:
    TRANSPARENT = 0
    BLACK = 0x7F000000
    WHITE = 0x7FFFFFFF

cdef int colour_of(Token *token) noexcept nogil
cdef int blended(int colour, int background) noexcept nogil
cdef int contrast(int colour, int background) noexcept nogil
