"""Faults that the user can mend."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(Exception):
    """Bad input. The message names the file and the remedy, and commands print it without a traceback."""


def did_you_mean(typed: str, known: Iterable[str]) -> str:
    """A sentence to add to an error, or nothing if no known name is near."""
    nearest = get_close_matches(typed, list(known))
    return f" Did you mean {' or '.join(nearest)}?" if nearest else ""
