# The properties that bear on whether text can be seen. Lengths are in pixels.
cdef enum:
    COLOUR, FILL, BACKGROUND, PICTURE, SIZE, FLAT_LINES, DISPLAY,
    # These have a value for each of the two directions, and so two places.
    EXTENT, _HEIGHT, MAX_EXTENT, _MAX_HEIGHT, MIN_EXTENT, _MIN_HEIGHT, PADDING, _PADDING_BOTTOM,
    MARGIN, _MARGIN_TOP, OVERFLOW, _OVERFLOW_Y, OFFSET, _TOP, BACK_OFFSET, _BOTTOM,
    SHIFT, _SHIFT_Y, TRANSLATE, _TRANSLATE_Y,
    POSITION, FLOAT, INDENT, CLIP, CLIP_PATH, NO_CONTENT,
    # In thousandths.
    OPACITY, FILTER, TRANSFORM, SCALE, ZOOM,
    INVISIBLE, SHADOW, TEXT_BACKGROUND, RIGHT_TO_LEFT, OVERRIDE,
    PROPERTIES

cdef enum:
    # Values of DISPLAY. A container is a flex or grid box; a table's parts fit their content.
    NONE, INLINE, BLOCK, CONTAINER, TABLE_PART, NO_BOX

cdef enum:
    # Values of POSITION.
    STATIC, RELATIVE, ABSOLUTE

cdef enum:
    USUAL_SIZE = 1600
    WHOLE = 1000
    AUTO = 1000000

# What has been declared for one element.
cdef struct Style:
    unsigned long long declared  # a bit for each property
    int values[PROPERTIES]       # a size is in hundredths of a pixel or, below 0, in percent
    int ranks[PROPERTIES]        # of two declarations the one of higher rank holds, else the later

# What follows from that for the element's text, and is handed on to its children.
cdef struct ComputedStyle:
    int colour
    int fill
    int background
    int size
    int scale
    int opacity
    int offset[2]                # from where it would stand, to the right and down
    int indent
    unsigned char gone           # with all that is inside it
    unsigned char cut_off        # by a box that only positioned children can leave
    unsigned char squashed       # lines of no height in a box that clips them
    unsigned char invisible
    unsigned char outlined       # a shadow or a background draws the letters, whatever their colour
    unsigned char container
    unsigned char right_to_left
    unsigned char reversed
    unsigned char in_svg

cdef void declare(Style *style, int what, int value, int rank) noexcept nogil
cdef void make_plain(ComputedStyle *computed, int background) noexcept nogil
cdef void compute(ComputedStyle *computed, Style *style, int display) noexcept nogil
cdef void widen(ComputedStyle *computed, ComputedStyle *other) noexcept nogil
cdef bint is_seen(ComputedStyle *computed) noexcept nogil
