from hamwise.models.compression.tree cimport Tree
from hamwise.models.compression.walk cimport Walk

cdef struct Counts:
    unsigned int of[256]
    unsigned int owner[256]
    unsigned char *alphabet
    unsigned int context
    unsigned int size
    unsigned int total

ctypedef Counts *p_Counts

cdef class Side:
    cdef Tree tree
    cdef bint adapt
    cdef bint learn
    cdef double *chances
    cdef unsigned int length

    cdef int estimate(self, Walk walk, unsigned int order, bint exclude) except -1 nogil
