"""Named values that users type, in the settings file or in a model's spec."""

from __future__ import annotations

from hamwise.errors import UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping
    from typing import Any


class Option:
    """A default, and what else is allowed.

    The default's type is the option's. `words` lists the allowed words, and `between` allows
    numbers in a range (whole ones, if its bounds are); an option may have both.
    """

    def __init__(
        self,
        default: object,
        *,
        words: tuple[str, ...] = (),
        between: tuple[float, float] | None = None,
    ) -> None:
        self.default = default
        self.words = words
        self.between = between

    def check(self, name: str, value: object) -> object:
        """The value in its proper type; a word may stand for a number or a truth value."""
        word = value.strip().lower() if isinstance(value, str) else None
        if isinstance(self.default, bool):
            if isinstance(value, bool) or word in ("true", "false"):
                return value is True or word == "true"
        elif self.words or self.between:
            if word in self.words:
                return word
            if (number := self._number(value)) is not None:
                return number
        elif isinstance(value, type(self.default)) and _holds_only_text(value):
            return value
        # Free text may be a password, and a delivery's complaints end up in the mail log.
        given = (
            f", not {value!r}"
            if self.words or self.between or isinstance(self.default, bool)
            else ""
        )
        raise UsageError(f"'{name}' must be {self._allowed()}{given}.")

    def _number(self, value: object) -> float | None:
        if self.between is None:
            return None
        low, high = self.between
        try:
            number = type(low)(str(value))
        except ValueError:
            return None
        return number if low <= number <= high else None

    def _allowed(self) -> str:
        if isinstance(self.default, bool):
            return "true or false"
        choices = list(self.words)
        if self.between:
            low, high = self.between
            kind = "a whole number" if isinstance(low, int) else "a number"
            choices.insert(0, f"{kind} from {low:,} to {high:,}")
        kinds = {"str": "text in quotes", "list": "a list of texts", "dict": "a table of texts"}
        return " or ".join(choices) or kinds[type(self.default).__name__]


def _holds_only_text(value: object) -> bool:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return all(isinstance(item, str) for item in items)


def resolve(options: Mapping[str, Option], given: Mapping[str, object]) -> dict[str, Any]:
    """Every option's value: the given one, checked, or its default."""
    values = {name: option.default for name, option in options.items()}
    for typed, value in given.items():
        name = typed.strip().lower()
        if name not in options:
            raise unknown("setting", typed, options)
        values[name] = options[name].check(name, value)
    return values


def unknown(kind: str, name: str, valid: Collection[str]) -> UsageError:
    """The refusal of a mistyped name, with the nearest valid one and the others."""
    from difflib import get_close_matches

    nearest = "".join(f" (did you mean '{n}'?)" for n in get_close_matches(name.lower(), valid, 1))
    listing = f"the valid ones are {', '.join(valid)}" if valid else "there are none"
    return UsageError(f"There is no {kind} {name!r}{nearest}; {listing}.")
