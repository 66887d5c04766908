from hamwise.mail.html.selectors cimport Steps
from hamwise.mail.html.tree cimport Tree

cdef int matches(Steps *steps, int place, Tree *tree, int node) noexcept nogil
