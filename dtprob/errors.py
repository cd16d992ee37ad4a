"""Every error that dtprob raises on purpose."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from typing import Any


class DtprobError(Exception):
    """The base class of dtprob's errors."""


class DataError(DtprobError, ValueError):
    """Bad input. The message is one line, and names the file, row and column where it can."""


class UndefinedError(DtprobError, ZeroDivisionError):
    """A measure has no value here, such as the gain ratio of a constant feature."""


class PrecisionError(DtprobError, ArithmeticError):
    """Two numbers could be shown neither equal nor different within the stated precision."""


class LimitError(DtprobError):
    """The job is past a stated limit of size or work."""


def unknown(what: str, name: object, choices: Iterable[str]) -> DataError:
    """The error for a name that is not among `choices`, with the nearest one if any is near.

    >>> unknown("column", "outlok", ["outlook", "windy"])
    DataError("unknown column 'outlok'; did you mean 'outlook'?")
    """
    folded = {choice.casefold(): choice for choice in choices}
    if near := get_close_matches(str(name).casefold(), folded, n=1):
        return DataError(f"unknown {what} {name!r}; did you mean {folded[near[0]]!r}?")
    shown = ", ".join(map(repr, list(folded.values())[:12])) + (", ..." * (len(folded) > 12))
    return DataError(f"unknown {what} {name!r}; choose from {shown}")


def checked_name(what: str, name: Any, choices: Collection[str]) -> str:
    """`name`, which must be among `choices`."""
    if not isinstance(name, str) or name not in choices:
        raise unknown(what, name, choices)
    return name
