cimport cython
from hamwise.models.tables cimport Table

@cython.final
cdef class Grams:
    cdef int *hashes
    cdef int parts
    cdef int[8] ends
    cdef float[8] values
    cdef double[8] sizes

    cpdef double dot(self, Table table, int parts=*)
    cpdef add_to(self, Table table, float step, int parts=*)
    cpdef double size(self, int parts=*)
