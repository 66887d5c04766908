"""The settings that decide a verdict."""

from hamwise.options import Option
from hamwise.verdict import HAM_COST

OPTIONS = {
    #: Which model judges mail, with its settings: see [Models](models.md).
    "model": Option("cascade"),
    #: How many missed spam are as bad as one misfiled ham. Mail is filed when the odds of spam
    #: are higher than this.
    "ham_cost": Option(HAM_COST, between=(0.01, 10**9)),
    #: With `false` the model judges alone, as in the lab: no guard, starter mail, signs or history.
    "guard": Option(True),
    #: Your own server's name in `Authentication-Results`, or several with spaces between.
    #: By default it is learnt from the ham.
    "authserv_id": Option(""),
    #: With `"own"` it writes only `X-Hamwise`, and leaves another filter's `X-Spam-*` fields alone.
    "headers": Option("all", words=("all", "own")),
}
