from hamwise.mail.html.computed cimport ComputedStyle

cdef enum:
    # What a tag's name means to us, as bits.
    BREAKS = 1  # parts the words on its two sides
    VOID = 1 << 1  # has no end tag
    RAW = 1 << 2  # holds no text to show
    LITERAL = 1 << 3  # holds no tags
    ENDS_ITS_LIKE = 1 << 4  # its end tag may be left out
    ANCHOR = 1 << 5
    PARAGRAPH = 1 << 6
    TABLE = 1 << 7
    ROW = 1 << 8
    CELL = 1 << 9
    BODY = 1 << 10
    FONT = 1 << 11
    HEADING = 1 << 12
    INLINE_BOX = 1 << 13  # breaks words, but not its paragraph
    SECTION = 1 << 14  # of a table
    OF_HEAD = 1 << 15
    UNSHOWN = 1 << 16  # unless a style says otherwise
    CONTROL = 1 << 17  # has colours and a font of its own
    SVG = 1 << 18
    BDO = 1 << 19
    HTML = 1 << 20
    TABULAR = TABLE | SECTION | ROW | CELL

cdef enum:
    # And an attribute's.
    HAS_STYLE = 1
    HAS_CLASS = 1 << 1
    HAS_ID = 1 << 2
    HAS_LINK = 1 << 3
    HAS_COLOR = 1 << 4
    HAS_TEXT = 1 << 5
    HAS_BGCOLOR = 1 << 6
    HAS_BACKGROUND = 1 << 7
    HAS_HIDDEN = 1 << 8
    HAS_SIZE = 1 << 9
    HAS_DIR = 1 << 10
    HAS_MEDIA = 1 << 11
    HAS_PROPERTY = 1 << 12  # in SVG, it stands for the CSS property of its name

# An open element, with the depths of some around it, or 0.
cdef struct Element:
    unsigned long long name
    int meaning
    int table
    int scope              # a cell or a table, which most end tags cannot reach out of
    int paragraph
    int node
    ComputedStyle style

cdef enum:
    DEEPEST = 256

cdef struct Stack:
    int depth
    Element elements[DEEPEST + 1]

cdef int meaning_of(unsigned long long name) noexcept nogil
cdef int attribute_meaning(unsigned long long name) noexcept nogil
cdef Element *parent_for(Stack *stack, int meaning) noexcept nogil
cdef void clear(Stack *stack) noexcept nogil
cdef int close_before(Stack *stack, unsigned long long name, int meaning) noexcept nogil
cdef void push(Stack *stack, unsigned long long name, int meaning, int node, ComputedStyle *style) noexcept nogil
cdef bint close(Stack *stack, unsigned long long name) noexcept nogil
