cimport cython

@cython.final
cdef class Heading:
    cdef readonly bytes sender, to, cc, subject, reply_to, message_id, in_reply_to, references
    cdef readonly bytes list_id, mailing_list, priority, spf
    # The Authentication-Results fields, from the top.
    cdef readonly list results
    # Whether the first of them was written by the server that took the message in.
    cdef readonly bint at_border
