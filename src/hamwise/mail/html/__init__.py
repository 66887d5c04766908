"""The text that a reader sees of an HTML page, with as much CSS as bears on that.

`page` walks the tags, and `elements` keeps track of which are open. For each element, `hints` gives
its own style, `sheet` finds the rules whose `selectors` and `media` apply, `declarations` reads
them, and `computed` says whether the text can be seen. Where that is in doubt, it can.
"""

from hamwise.mail.html.page import split_html

__all__ = ["split_html"]
