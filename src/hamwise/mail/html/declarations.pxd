from hamwise.mail.html.computed cimport Style

cdef enum:
    # A rank is `!important`, then a `style` attribute, then specificity, then a rule's order.
    IMPORTANT = 1 << 30
    IN_ATTRIBUTE = 1 << 29

cdef void read_style(Style *style, const unsigned char *text, const unsigned char *end, int rank) noexcept nogil
cdef void read_declaration(Style *style, unsigned long long name, const unsigned char *text, const unsigned char *end, int rank) noexcept nogil
