cpdef bytes registered(bytes host)
cpdef bint is_free_mail(bytes domain)
