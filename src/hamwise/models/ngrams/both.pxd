# How often an n-gram was seen in each class, or its probability in each.

cdef struct Both:
    double ham
    double spam
