cimport cython
from hamwise.excerpt cimport Excerpt
from hamwise.models.calibration cimport Calibration
from hamwise.models.combiner cimport Combiner, Opinions
from hamwise.models.senders cimport Senders

@cython.final
cdef class Classifier:
    cdef readonly object model, guard, starter, servers
    cdef readonly Senders senders
    cdef readonly Calibration calibration
    cdef readonly Combiner combiner

    cpdef Opinions of_sender(self, Excerpt excerpt, tuple checked)
    cpdef add_text(self, Opinions opinions, Excerpt excerpt, double margin)
    cpdef double guarded(self, double margin, Opinions opinions)
