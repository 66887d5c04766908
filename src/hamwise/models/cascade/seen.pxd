# What the message being read has itself shown of a string. Kept apart from the model's table,
# so that reading changes nothing.

cdef struct Seen:
    unsigned short check
    unsigned short count
    unsigned short ham_kinds
    unsigned short spam_kinds
