# What is known of the string that ends at one place of the text being read. What the text has
# itself shown is kept here, apart from the model's table, so that reading changes nothing.

cdef struct Seen:
    unsigned long long slot
    int first           # the place where the same string first ended
    int again           # how often it has come before this place
    int count           # at its first place only: how often it has come so far,
    short ham_kinds     # and how many bytes have followed it that are new to each class
    short spam_kinds
