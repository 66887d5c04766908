cdef enum:
    PHONE, DESKTOP, SCREENS

cdef int media_apply(const unsigned char *text, const unsigned char *end, int screen) noexcept nogil
cdef int is_supported(const unsigned char *text, const unsigned char *end) noexcept nogil
