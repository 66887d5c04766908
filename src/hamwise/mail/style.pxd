from hamwise.mail.look cimport Style

cdef int colour_of(const unsigned char *text, Py_ssize_t size) noexcept nogil
cdef void read_style(Style *style, const unsigned char *text, const unsigned char *end, int rank) noexcept nogil
cdef const unsigned char *find_outside(const unsigned char *text, const unsigned char *end, int byte) noexcept nogil
cdef const unsigned char *skip_blank(const unsigned char *text, const unsigned char *end) noexcept nogil
