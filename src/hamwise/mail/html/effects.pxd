from hamwise.mail.html.computed cimport Style
from hamwise.mail.html.tokens cimport Token

cdef int fraction(Token *token) noexcept nogil
cdef int shift_of(Token *token, bint vertical) noexcept nogil
cdef int filter_opacity(Token *token) noexcept nogil
cdef bint is_empty_shape(Token *token) noexcept nogil
cdef void read_transform(Style *style, Token *token, int rank) noexcept nogil
