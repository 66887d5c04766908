"""One spelling for an address or a domain, whether mail holds it or a person typed it."""

from hamwise.errors import UsageError

LONGEST_ADDRESS = 320


def plain_address(name: str | bytes) -> str:
    """In small letters, and with the domain in ASCII."""
    name = (name.decode(errors="replace") if isinstance(name, bytes) else name).lower().rstrip(".")
    local, at, domain = name.rpartition("@")
    try:
        return name if domain.isascii() else local + at + domain.encode("idna").decode()
    except UnicodeError:
        return name


def typed_sender(typed: str) -> str:
    """`Ann <Ann@Example.org>` as an address; `@example.org` and `*.example.org` as a domain.

    What could match no sender is refused. So is one bare word, which is more likely a name than
    a whole top-level domain: that is written `*.edu`.
    """
    inside, _, after = typed.rpartition("<")[2].partition(">")
    bare = inside.strip().lower().removeprefix("mailto:")
    name = plain_address(bare.removeprefix("*").removeprefix("@").removeprefix("*").lstrip("."))
    local, at, domain = name.rpartition("@")
    labels = [label.replace("-", "").replace("_", "") for label in domain.split(".")]
    if not (
        all(label.isascii() and label.isalnum() for label in labels)
        and (local if at else len(labels) > 1 or bare.startswith(("*", "@", ".")))
        and local.isprintable()
        and not any(mark in local for mark in ' @,;:<>"()*')
        and typed.count("<") <= 1
        and "@" not in after
        and len(name) <= LONGEST_ADDRESS
    ):
        raise UsageError(
            f"{typed[:80]!r} is not one address, such as ann@example.org, "
            "or one domain, such as example.org."
        )
    return name
