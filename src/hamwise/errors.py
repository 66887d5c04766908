"""Failures that users can act on. Each message is one sentence that names the cause."""


class HamwiseError(Exception):
    """The job could not be done."""


class UsageError(HamwiseError, ValueError):
    """The call or a setting is wrong."""


class TemporaryError(HamwiseError):
    """The journal cannot be reached now; the same call may work later."""


class MissingExtraError(HamwiseError):
    """An optional library is not installed."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(
            f"{feature} needs the '{extra}' extra: in your clone of hamwise, "
            f"run pipx install --force '.[all]' or pip install '.[{extra}]'."
        )


def describe(error: BaseException) -> str:
    """Any failure as one line."""
    if isinstance(error, HamwiseError):
        text = str(error)
    elif isinstance(error, OSError) and error.strerror:
        text = f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    else:
        text = f"Unexpected {type(error).__name__}: {error}"
    return " ".join(text.split())
