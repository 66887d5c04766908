"""SpamAssassin's `report_safe` wrapper: a report, and then the message that it was made of."""

import re

from hamwise.mail.letter import Letter

_FROM_ANOTHER_MACHINE = re.compile(rb"\[(?!127\.|(?:IPv6:)?::1\])[\w.:]+\]")


def unwrapped(wrapper: Letter, original: Letter) -> Letter:
    """The original, unless the wrapper may be a sender's trick.

    Anyone can send mail of this shape, with a pitch for a report and a friend's header inside. So
    a wrapper that came from another machine keeps its own header, and must open as a report does.
    """
    checked = wrapper.value(b"authentication-results") or wrapper.value(b"received-spf")
    if not checked and not any(map(_FROM_ANOTHER_MACHINE.search, wrapper.values(b"received"))):
        return original
    report = wrapper.parts[0].text()
    if b"spam" not in report[:80].lower() or not re.search(rb"pts +rule name", report):
        return wrapper
    return Letter(wrapper.header, original.parts, original.attachments, original.attached)
