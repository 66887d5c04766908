cpdef double ln(double x) noexcept nogil
cdef double exp(double x) noexcept nogil
