cimport cython

@cython.final
cdef class Table:
    cdef readonly size_t address
    cdef readonly Py_ssize_t size
    cdef readonly object memory
