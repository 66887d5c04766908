"""Text from mail, made safe to show."""

# Persian, Hebrew and emoji are spelt with joiners and direction marks, which can hide nothing.
_SPELLING = "\u200c\u200d\u200e\u200f"


def printable(text: str) -> str:
    """Text from mail or from a file's name, with nothing left that a terminal or a page obeys."""
    if text.isprintable():
        return text
    return "".join(
        c if c.isprintable() or c in _SPELLING else " " if c.isspace() else "?" for c in text
    )
