cimport cython

@cython.final
cdef class Excerpt:
    cdef public bytes header, subject, text, markup, sender, recipients, name, domain, route
    cdef public bint by_list
    cdef public long long signs
    cdef public object checks, border_server, whole, features
    cdef public bytes attached
    cdef public str unread
