# What `scale.py` keeps of a model's past performance.

cdef struct Figures:
    double ham
    double spam
    double judged
    # Shares of the last lessons.
    double known
    double unsure_ham
    double relief
    double more_slope
    double bias
    # The curvature of the likelihood, summed over the lessons.
    double of_slope
    double of_both
    double of_bias
