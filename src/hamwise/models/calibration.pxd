cimport cython

@cython.final
cdef class Calibration:
    cdef readonly long long ham, spam
    # What a margin toward ham counts for, from 0 to 1. The starter opinion has the rest.
    cdef readonly double say
    # Whether the user teaches only mistakes and unsure mail, ham included.
    cdef readonly bint only_corrected
    cdef double zero, accusing, maturity, guard_zero
    cdef double *figures
    cdef float *scores
    cdef unsigned char *labels
    cdef object memory

    cpdef double of_model(self, double margin) noexcept
    cpdef double of_guard(self, double level) noexcept
    cpdef double slope(self, double margin) noexcept
    cpdef count(self, int spam)
    cpdef bint is_fair(self, double score, bint spam)
    cdef int _derive(self)
