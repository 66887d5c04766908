cdef unsigned long long name_key(const unsigned char *text, Py_ssize_t size) noexcept nogil
cpdef bytes readable(bytes value)
cpdef bytes main_value(bytes value)
cpdef bytes parameter(bytes value, bytes name)
