from hamwise.models.compression.walk cimport Node, Walk

cdef enum:
    LEVELS = 9
    BATCH = 16
    LEAD = 3
    LISTED = 0x40000000

cdef class Tree:
    cdef list levels
    cdef object list_table
    cdef object fill_table
    cdef Node *nodes[LEVELS]
    cdef size_t capacity[LEVELS]
    cdef unsigned int *lists
    cdef size_t list_capacity
    cdef unsigned long long *fill

    cdef int reserve(self, unsigned int order, unsigned int count) except -1 nogil
    cdef void fetch(self, Walk walk, unsigned int order, int batch, bint add) noexcept nogil
    cdef unsigned int allot(self, unsigned int size) except 0 nogil
