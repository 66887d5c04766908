cdef enum:
    # The places of the two elements that every page has, and of none.
    NOWHERE = -1
    ROOT = 0
    BODY_NODE = 1

# Some bytes of the page.
cdef struct Span:
    const unsigned char *start
    const unsigned char *end

cdef struct Attribute:
    unsigned long long name
    Span value

# An element, as selectors see it.
cdef struct Node:
    unsigned long long name
    unsigned long long own_keys    # a bit for its tag, each class, its id and each attribute's name
    unsigned long long outer_keys  # and those of all elements around it
    Span attributes
    Span classes
    Span id
    int parent
    int previous
    int following                  # known only when the page is read a second time
    int last_child

cdef struct Tree:
    Node *nodes
    int count
    int capacity
    int known                      # how many nodes an earlier reading made

cdef const unsigned char *read_attribute(const unsigned char *text, const unsigned char *end, Attribute *attribute) noexcept nogil
cdef const unsigned char *name_end(const unsigned char *text, const unsigned char *end) noexcept nogil
cdef const unsigned char *read_word(const unsigned char *text, const unsigned char *end, Span *word) noexcept nogil
cdef int add_node(Tree *tree, unsigned long long name, int parent) noexcept nogil
cdef unsigned long long key_of(int mark, const unsigned char *name, const unsigned char *end) noexcept nogil
cdef unsigned long long bit_of(unsigned long long key) noexcept nogil
cdef void *with_room(void *items, int count, int *capacity, size_t size) noexcept nogil
