# What compiled modules ask of the C compiler itself.

cdef extern from * nogil:
    void prefetch "__builtin_prefetch" (const void *address)
