"""The one exception that users are meant to see."""

from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. The message names the cause and the way out."""


def some(values: Iterable[object], limit: int = 8) -> str:
    """Quote the first few values for a message, and count the rest."""
    quoted = [repr(str(value)) for value in values]
    rest = f" and {len(quoted) - limit:,} more" if len(quoted) > limit else ""
    return ", ".join(quoted[:limit]) + rest
