# The formulas that the per-message model shares with the per-class one.

cdef unsigned long long join(unsigned long long first, unsigned long long rest) noexcept nogil
cdef double share(double seen, double context, double discount) noexcept nogil
cdef double eta(bint summed, double unigram, double bigram, double trigram) noexcept nogil
