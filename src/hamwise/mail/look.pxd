# How an element's text looks, and a style sheet's rule.

cdef struct Look:
    int colour      # 0xRRGGBB, or -1 where it cannot be told
    int background
    bint gone       # with all that is inside it
    bint tiny
    bint invisible

cdef struct Rule:
    unsigned long long selector
    const unsigned char *declarations
    Py_ssize_t size
