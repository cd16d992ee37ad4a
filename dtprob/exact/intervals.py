"""Certified interval arithmetic, from Arb. It is imported on first use, to keep start-up short."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import TYPE_CHECKING, TypeVar

from dtprob.errors import PrecisionError
from dtprob.exact.rationals import Rational

if TYPE_CHECKING:
    from flint import arb

T = TypeVar("T")

MAX_PRECISION = 1 << 16
"""Bits at which a comparison gives up, if it is not known to be between different numbers."""


def ball(x: Rational) -> arb:
    """An interval around `x`, at the working precision."""
    import flint

    return flint.arb(x) if type(x) is int else flint.arb(x.numerator) / x.denominator


def log2_ball(n: int) -> arb:
    """An interval around log2(n), at the working precision."""
    return ball(n).log_base(2)


rough_log2 = lru_cache(maxsize=1 << 16)(log2_ball)
"""An interval around log2(n), at whatever precision was in force when it was first asked for."""


def refine(attempt: Callable[[], T | None], limit: int | None = MAX_PRECISION) -> T:
    """Run `attempt` at doubling precision until it gives an answer."""
    import flint

    precision = 128
    while limit is None or precision <= limit:
        with flint.ctx.workprec(precision):
            answer = attempt()
        if answer is not None:
            return answer
        precision *= 2
    raise PrecisionError(f"two numbers agree to {limit} bits, but could not be shown equal")


def sign(enclose: Callable[[], arb], limit: int | None = MAX_PRECISION) -> int:
    """The sign of a nonzero number, given a function that encloses it."""

    def attempt() -> int | None:
        x = enclose()
        return 1 if x > 0 else -1 if x < 0 else None

    return refine(attempt, limit)


def rounded(
    enclose: Callable[[], arb], rounding: Callable[[Fraction], T], limit: int | None = None
) -> T:
    """A monotone `rounding` of a number off its steps, given a function that encloses it."""

    def end(x: arb) -> Fraction:
        mantissa, exponent = x.man_exp()
        return int(mantissa) * Fraction(2) ** int(exponent)

    def attempt() -> T | None:
        x = enclose()
        if not x.is_finite():
            return None
        low, high = rounding(end(x.lower())), rounding(end(x.upper()))
        return low if low == high else None

    return refine(attempt, limit)
