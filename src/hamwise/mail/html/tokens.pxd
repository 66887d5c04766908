cdef enum:
    # Kinds of token. A parenthesis with no name before it is a function too.
    END, WORD, FUNCTION, NUMBER, HASH, SIGN

cdef enum:
    # Units. A length that needs no layout is given in pixels.
    PLAIN, PIXELS, EMS, PERCENT, DEGREES, OTHER_UNIT

cdef enum:
    # Whether a selector or a media query applies.
    NO, MAYBE, YES

# The current token of some CSS, and the place from which the next is read.
cdef struct Token:
    int kind
    char word[32]                # a word, a function's name or a sign, in small letters
    double number
    int unit
    const unsigned char *start
    const unsigned char *inside  # a function's arguments
    const unsigned char *inside_end
    const unsigned char *at
    const unsigned char *end

cdef int first(Token *token, const unsigned char *text, const unsigned char *end) noexcept nogil
cdef int advance(Token *token) noexcept nogil
cdef bint is_word(Token *token, const char *word) noexcept nogil
cdef bint is_among(Token *token, const char *words) noexcept nogil
cdef double pixels(Token *token, double whole) noexcept nogil
cdef int hex_digit(int byte) noexcept nogil
cdef const unsigned char *read_name(const unsigned char *text, const unsigned char *end, char *name, int room) noexcept nogil
cdef const unsigned char *find_outside(const unsigned char *text, const unsigned char *end, int byte, int other) noexcept nogil
cdef const unsigned char *skip_blank(const unsigned char *text, const unsigned char *end) noexcept nogil
