from hamwise.mail.look cimport Look, Sheet, Style

cdef void read_sheet(Sheet *sheet, const unsigned char *text, const unsigned char *end) noexcept nogil
cdef void gather(Sheet *sheet, unsigned long long tag, int mark, const unsigned char *names, Py_ssize_t size, Style *sure, Style *possible) noexcept nogil
cdef void reveal(Look *look, Look *parent, Style *sure, Style *possible) noexcept nogil
