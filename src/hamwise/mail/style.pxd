from hamwise.mail.look cimport Look, Rule

cdef int colour_of(const unsigned char *text, Py_ssize_t size) noexcept nogil
cdef void restyle(Look *look, const unsigned char *text, Py_ssize_t size) noexcept nogil
cdef bint is_seen(Look *look) noexcept nogil
cdef int read_rules(Rule *rules, int room, const unsigned char *text, Py_ssize_t size) noexcept nogil
