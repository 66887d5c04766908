# The records hold offsets, never pointers, so that they can be saved.

cdef struct Term:
    unsigned long long key
    unsigned int start
    unsigned int length

cdef struct Posting:
    unsigned int message
    float gain

cdef class Index:
    cdef object term_table, posting_table
    cdef Term *terms
    cdef Posting *postings
    cdef unsigned long long mask

    cdef void expect(self, unsigned long long key) noexcept nogil
    cdef Term *find(self, unsigned long long key) noexcept nogil
    cdef void credit(self, Term *term, double times, double *sums) noexcept nogil
    cdef void credit_larger(self, Term *one, Term *other, double times, double *sums) noexcept nogil
    cdef void post(self, unsigned long long key, unsigned int message, float gain)
    cdef unsigned int _reserve(self, unsigned int room)
