cdef class Tally:
    cdef unsigned long long *keys
    cdef unsigned int *counts
    cdef unsigned long long mask
    cdef double discount

    cdef unsigned int *count(self, unsigned long long key) noexcept nogil
    cdef double bigram(self, unsigned long long a, unsigned long long b) noexcept
    cdef double trigram(self, unsigned long long a, unsigned long long b, unsigned long long c) noexcept
