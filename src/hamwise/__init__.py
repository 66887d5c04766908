"""A learning spam filter.

with hamwise.Filter(home) as filter:
    filter.learn(raw, "spam")
    filter.classify(raw).label
"""

from __future__ import annotations

from hamwise.errors import HamwiseError
from hamwise.verdict import Verdict

# Importing `typing` would cost a delivery a third of its time, so the modules that it loads define
# this name themselves. tests/cli/test_delivery.py lists them.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from hamwise.filter import Filter

__all__ = ["Filter", "HamwiseError", "Verdict", "__version__"]
__version__ = "0.2.0"


def __getattr__(name: str) -> object:
    """Load the filter on first use, so that `hamwise filter` can pass mail on if that fails."""
    if name == "Filter":
        from hamwise.filter import Filter

        return Filter
    raise AttributeError(f"module 'hamwise' has no attribute {name!r}")
