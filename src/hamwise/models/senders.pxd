cimport cython
from hamwise.excerpt cimport Excerpt

@cython.final
cdef class Senders:
    cdef object memory
    cdef unsigned long long *slots
    cdef unsigned int *numbers
    cdef unsigned long long mask

    cpdef tuple of_domain(self, Excerpt excerpt, bint verified)
    cpdef bint is_from_a_new_list(self, Excerpt excerpt)
    cpdef int spam_in_a_row(self, Excerpt excerpt, bint verified)
    cpdef learn(self, lesson, bint verified)
    cdef int _note(self, unsigned long long key, lesson, bint counted)
    cdef int _find(self, unsigned long long key) noexcept
    cdef int _claim(self, unsigned long long key) noexcept
