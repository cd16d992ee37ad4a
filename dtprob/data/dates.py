"""Dates as exact seconds since 1970-01-01, in UTC if they have a zone; times, since midnight."""

from datetime import UTC, date, datetime, time, timedelta
from fractions import Fraction

import numpy as np

from dtprob.data.column import Kind
from dtprob.exact import Rational, rational, rational_text

_EPOCH = datetime(1970, 1, 1)


def to_seconds(moment: date | time | np.datetime64) -> Rational:
    """
    >>> to_seconds(date(1970, 1, 2))
    86400
    """
    if isinstance(moment, np.datetime64):
        whole = moment.astype("datetime64[s]")
        nanoseconds = int((moment - whole).astype("timedelta64[ns]").astype(np.int64))
        return rational(int(whole.astype(np.int64)) + Fraction(nanoseconds, 10**9))
    if isinstance(moment, time):
        return to_seconds(datetime.combine(_EPOCH, moment)) % 86400
    if not isinstance(moment, datetime):
        return (moment - _EPOCH.date()).days * 86400
    epoch = _EPOCH if moment.utcoffset() is None else _EPOCH.replace(tzinfo=UTC)
    microseconds = datetime.__sub__(moment, epoch) // timedelta(microseconds=1)
    nanoseconds = 1000 * microseconds + getattr(moment, "nanosecond", 0)  # pandas keeps these
    return rational(Fraction(nanoseconds, 10**9))


def date_text(seconds: Rational) -> str:
    """The moment in ISO form, with no rounding. Midnight is written as the date alone.

    >>> date_text(86400), date_text(Fraction(1, 2))
    ('1970-01-02', '1970-01-01 00:00:00.5')
    """
    whole, part = divmod(seconds, 1)
    text = str(np.datetime64(int(whole), "s")).replace("T", " ")
    if part:
        return text + rational_text(1 + part)[1:]
    return text.removesuffix(" 00:00:00")


def time_text(seconds: Rational) -> str:
    """
    >>> time_text(0), time_text(30600)
    ('00:00:00', '08:30:00')
    """
    return date_text(seconds)[11:] or "00:00:00"


TEXT_OF = {Kind.DATE: date_text, Kind.TIME: time_text}
"""How to write the kinds whose values are seconds."""
