from hamwise.mail.html.computed cimport ComputedStyle, Style
from hamwise.mail.html.tree cimport Attribute

cdef void apply_defaults(int kind, Style *style, ComputedStyle *computed) noexcept nogil
cdef void apply_attribute(int meaning, Attribute *attribute, Style *style) noexcept nogil
