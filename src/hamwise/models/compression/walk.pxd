cdef struct Node:
    unsigned long long key
    unsigned int symbols
    float odds

cdef struct Visit:
    double chance
    unsigned int position
    unsigned int context
    unsigned int later
    unsigned int known_at
    unsigned short known
    unsigned char symbol
    unsigned char found

cdef struct Context:
    unsigned long long key
    Node *node
    double odds
    unsigned int symbols
    unsigned int first

ctypedef Node *p_Node
ctypedef Visit *p_Visit
ctypedef Context *p_Context

cdef class Walk:
    cdef bytes text
    cdef const unsigned char *symbols
    cdef unsigned int length
    cdef unsigned long long *pasts
    cdef Visit *visits
    cdef unsigned int visit_count
    cdef Context *contexts
    cdef unsigned int context_count
    cdef unsigned int *index
    cdef unsigned int *served
    cdef unsigned int served_count
    cdef unsigned char *alphabets
    cdef size_t alphabets_used
    cdef size_t alphabets_size

    cdef void start(self) noexcept nogil
    cdef void group(self, unsigned int order) noexcept nogil
    cdef int widen(self) except -1 nogil
