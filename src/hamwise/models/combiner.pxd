cimport cython

@cython.final
cdef class Opinions:
    # How much say the models of the lessons have, from 0 to 1. The starter opinion has the rest.
    cdef public double say
    # Those models' margin, times their say.
    cdef public double model
    # The starter opinion's margin.
    cdef public double starter
    # How far the message is like the taught ham. It is known before there is any spam.
    cdef public double familiar
    # 1 if the models are taught only their mistakes and unsure mail.
    cdef public double corrected
    # The lessons from the sender's domain, and whether the sender is verified.
    cdef public int ham, spam
    cdef public bint verified
    cdef public long long signs

@cython.final
cdef class Combiner:
    cdef object memory
    # Both hold the differences from the prior, so that a table of zeros is a new combiner.
    cdef float *means
    cdef float *covariances

    cpdef double score(self, Opinions opinions) noexcept
    cdef double terms(self, Opinions opinions, double *terms) noexcept
    cdef double _variance(self, double *inputs, double *gains) noexcept
