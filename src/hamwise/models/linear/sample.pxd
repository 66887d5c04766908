cimport cython
from hamwise.excerpt cimport Excerpt

@cython.final
cdef class Sample:
    cdef tuple plan
    cdef object fold

    cpdef bytes of(self, Excerpt excerpt)
    cdef bytes _unfolded(self, Excerpt excerpt)
